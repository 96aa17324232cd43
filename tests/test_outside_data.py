"""Checks on real notes and labelled sets. They need GRAPHIUM_TEST_DATA."""

import json
import re
import unicodedata

import pytest

from benchmarks.scratch import read_lines
from knowledge.actions.importing.folder import import_folder
from knowledge.models import Material, Page
from tests.lab import every_part, marker, stored_text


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
    assert not [
        result for result in import_folder(lab.person, folder, include=["*"]).results if result.status == "failed"
    ]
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


@pytest.mark.parametrize("kind", ["pdf", "docx"])
@pytest.mark.one_database
def test_every_real_file_gives_its_text_or_a_named_cause(lab, shared_data, kind):
    folder = shared_data / kind
    result = lab.run("import_notes", folder, env={"GRAPHIUM_OCR": "off"})
    assert (result.returncode, result.stderr) == (0, "")
    materials = {path: material for material in Material.objects.all() for path in material.paths}
    for entry in read_lines(folder / "manifest.jsonl"):
        material = materials[unicodedata.normalize("NFC", entry["path"])]
        # The manifest counts a Word file's main text only, and we read its footnotes too.
        if entry.get("password") or (not entry["chars"] and not material.extraction.characters):
            assert material.extraction.cause in ("LOCKED", "IMAGE_ONLY", "EMPTY"), entry["path"]
            continue
        assert stored_text(lab("get_source_text", sourceId=material.source_id)).strip(), entry["path"]
        if kind == "pdf" and (phrase := readable_phrase(entry["starts"])):
            hits = "".join(every_part(lab, "search_media", query=f'"{phrase}"', type="pdf"))
            first_with_text = next(part.page for part in material.parts.order_by("position") if part.text.strip())
            where = re.search(rf"{material.source_id}.*\n\s+(page [^:]*):", hits)
            assert where, (entry["path"], phrase)
            assert re.search(rf"page {first_with_text}\b", where[1]), (entry["path"], phrase, where[1])


def readable_phrase(text):
    """Its first two or three plain words, else its first run of Japanese, else its first word."""
    found = re.match(r"[^\W\d]{1,20}(?:[ ,.]+[A-Za-z0-9]+\b){1,2}", text) or re.search(
        r"[ぁ-ヿ一-鿿]{2,8}|\b[A-Za-z]{4,12}\b", text
    )
    return found and found[0]
