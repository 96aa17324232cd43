"""Checks on real notes and labelled sets. They need GRAPHIUM_TEST_DATA."""

import json

import pytest

from knowledge.actions.importing.folder import import_folder
from knowledge.models import Page
from tests.lab import marker, stored_text


def test_every_step_and_label_of_the_lab_vault(lab, shared_data):
    assert lab.run("import_notes", shared_data / "lab-vault/vault").returncode == 0
    found = {}
    for page in Page.objects.prefetch_related("steps", "labels"):
        steps = [[] for _ in page.steps.all()]
        for label in sorted(page.labels.all(), key=lambda label: label.position):
            steps[label.step].append([label.name or label.role, label.value])
        found[page.path] = {"title": page.title, "steps": steps}
    expected = json.loads((shared_data / "lab-vault/expected.json").read_text(encoding="utf-8"))
    assert found == {path: note | {"title": note["title"] or path[:-3]} for path, note in expected.items()}


@pytest.mark.parametrize("name", ["vault-foam", "vault-kepano"])
def test_real_vaults_import_whole(lab, shared_data, name):
    folder = shared_data / name / "vault"
    assert not [result for result in import_folder(lab.person, folder).results if result.status == "failed"]
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*.md")}
    expected = {path: file.read_text(encoding="utf-8") for path, file in files.items() if "/." not in f"/{path}"}
    assert dict(Page.objects.filter(path__endswith=".md").values_list("path", "body")) == expected
    assert len(expected) == len(files)


def test_commonmark_examples_are_read_back_unchanged(lab, shared_data):
    examples = json.loads((shared_data / "commonmark/examples.json").read_text(encoding="utf-8"))
    with lab.connect() as call:
        for example in examples:
            created = call("create_note", title=f"Example {example['example']}", body=example["markdown"])
            assert stored_text(call("get_note", noteId=marker("noteId", created))) == example["markdown"]
