import shutil
from pathlib import PureWindowsPath
from threading import Event

import pytest
import yaml
from pathvalidate import is_valid_filename

from knowledge.actions.exporting.folder import export_vault
from knowledge.actions.importing.folder import import_folder
from knowledge.actions.importing.watched import watched_here
from knowledge.actions.materials import register_url
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.vaults import ensure_vault
from knowledge.jobs.following import Follower
from knowledge.models import Material, Operation, Page, State
from knowledge.refusals import Refusal
from tests.lab import cite, marker
from tests.vault.helpers import files_in, let_assistants_edit, pending, texts

FILES = {
    "実験/焼結.md": "# 焼結\r\n\r\n850 ℃で焼結した。\r\n\r\n![[plot.png]]\r\n".encode("cp932"),
    "bom.TXT": "one\n\ntwo\n\nthree".encode("utf-16"),
    "empty.md": b"",
    "img/plot.png": b"\x89PNG same",
    "copy/plot 2.png": b"\x89PNG same",
}


def export(lab, name="out", **options):
    report = export_vault(lab.person, lab.scratch / name, **options)
    assert report.failures == []
    return report.root


def outcomes(lab, folder, **options):
    results = import_folder(lab.person, folder, **options).results
    return {result.path: str(result.status) for result in results if result.status != "unchanged"}


def assert_round_trip(lab, folder):
    import_folder(lab.person, folder, include=["*"])
    out = export(lab, folder.name + "-out")
    assert files_in(out) == files_in(folder)
    operations = Operation.objects.count()
    assert (outcomes(lab, out), Operation.objects.count()) == ({}, operations)
    lab.enter_vault(ensure_vault("fresh"))
    assert set(outcomes(lab, out).values()) == {"added"}
    assert outcomes(lab, out) == {}
    assert files_in(export(lab, "again")) == files_in(folder)


def test_a_folder_goes_in_and_out_unchanged(lab):
    lab.write(FILES)
    assert_round_trip(lab, lab.folder)


@pytest.mark.parametrize("name", ["vault-foam", "vault-kepano", "lab-vault"])
@pytest.mark.one_database
def test_real_vaults_go_in_and_out_unchanged(lab, shared_data, name):
    assert_round_trip(lab, shared_data / name / "vault")


def furnish(lab):
    lab.import_files(FILES)
    run = Page.objects.get(title="焼結")
    lab("add_material", name="raw: 1.csv", bytes_base64="MSwy", folder="Data")
    data, web = Material.objects.get(size=3), register_url(lab.person, "https://example.org/a?b").material
    lab.topic("焼結", f"It sinters. {cite(run, '850 ℃')}\n\nSee. {cite(data)} {cite(web)} `{cite(run)}`")
    lab.topic("Why: heat?", "Because.")
    lab.claims(run, "It is dense")
    lab("create_note", title="Plan A/B", body="[[Why: heat?]]\n\nNext.", citations=[{"id": str(run.id)}])
    lab("create_folder", path="Later")
    return run


def test_knowledge_and_materials_come_out_with_links_that_name_files(lab):
    run = furnish(lab)
    set_state(lab.person, [lab.note("Thrown away").id], State.TRASHED)
    set_state(lab.person, [lab.note("Shelved").id], State.ARCHIVED)
    result = lab.run("export_notes", lab.scratch / "out")
    assert "5 notes (3 exactly as imported), 3 knowledge pages, 4 materials." in result.stdout
    files = files_in(lab.scratch / "out")
    assert files.keys() - FILES.keys() == {
        "Knowledge/Topics/焼結 2.md",
        "Knowledge/Topics/Why heat.md",
        "Knowledge/Claims/It is dense.md",
        "Materials/Data/raw 1.csv",
        "Materials/Web pages/example.org a b.md",
        "Plan A B.md",
        "Shelved.md",
    }
    assert (lab.scratch / "out/Later").is_dir()
    _, head, body = files["Knowledge/Topics/焼結 2.md"].decode().split("---\n")
    assert body == f"It sinters. [[焼結|850 ℃]]\n\nSee. [[raw 1.csv]] [[example.org a b]] `{cite(run)}`"
    assert yaml.safe_load(head)["sources"] == ["[[焼結]]", "[[raw 1.csv]]", "[[example.org a b]]"]
    assert files["Plan A B.md"].decode().startswith("---\ntitle: Plan A/B\n---\n[[Why heat|Why: heat?]]")
    assert "epistemicStatus" in files["Knowledge/Claims/It is dense.md"].decode()
    operations = Operation.objects.count()
    assert (outcomes(lab, lab.scratch / "out"), Operation.objects.count()) == ({}, operations)
    lab.enter_vault(ensure_vault("fresh"))
    import_folder(lab.person, lab.scratch / "out")
    assert lab("find_broken_links") == "No link is broken."
    assert lab.titles_found("next") == ["Plan A/B"]


def test_edits_in_an_export_go_back_to_their_notes(lab):
    furnish(lab)
    lab.folder = export(lab)
    plan, pages = Page.objects.get(title="Plan A/B"), Page.objects.count()
    edit_note(lab.person, Page.objects.get(path="bom.TXT").id, body="ONE\n\ntwo\n\nthree")
    (lab.folder / "実験/焼結.md").rename(lab.folder / "moved.md")
    edited = (lab.folder / "Plan A B.md").read_text(encoding="utf-8").replace("Next.", "Then press.")
    lab.write({"Plan A B.md": edited, "bom.TXT": "one\n\ntwo\n\nTHREE"})
    assert outcomes(lab, lab.folder) == {"Plan A B.md": "merged", "bom.TXT": "merged", "moved.md": "renamed"}
    assert texts()["Plan A B.md"] == plan.body.replace("Next.", "Then press.")
    assert texts()["bom.TXT"] == "ONE\n\ntwo\n\nTHREE"
    assert (outcomes(lab, lab.folder), outcomes(lab, lab.folder / "Knowledge")) == ({}, {})
    assert (Page.objects.count(), pending()) == (pages, [])


def test_an_export_can_become_the_watched_folder(lab):
    furnish(lab)
    lab.folder, pages = export(lab), Page.objects.count()
    assert outcomes(lab, lab.folder, watch=True) == {}
    (lab.folder / "empty.md").unlink()
    lab.write({"bom.TXT": "new"})
    Follower(watched_here().get(), None, Event()).look()
    assert (texts()["bom.TXT"], "empty.md" in texts(), Page.objects.count()) == ("new", False, pages)
    with pytest.raises(Refusal, match="is watched"):
        export_vault(lab.person, lab.folder / "inside")


TITLES = ["CON", "nul.tar", "a/b", "a\\b", "A B", "...", "end. ", "焼" * 300, "🌲" * 90, ".hidden", "x.md"]


def test_every_name_is_safe_on_every_system_and_no_two_collide(lab):
    for title in TITLES:
        lab.note(title, f"note {title}")
        lab.topic(title, f"topic {title}")
    lab.note("n", "in a file's name", folder="a b.md/AUX/.git/end./q?")
    lab("write_note", path="What? <now>.md", content="by path")
    files = files_in(export(lab))
    assert len({path.casefold() for path in files}) == Page.objects.count()
    for path in files:
        assert all(is_valid_filename(part, "universal") and len(part.encode()) < 256 for part in path.split("/")), path
        assert not PureWindowsPath(path).is_reserved()


def test_an_imported_name_stays_unless_portability_is_asked_for(lab):
    lab.import_files({"Why?.md": "why", "s.md": "[[Why?]]", "Why.md": "other", "why.md": "lower"})
    report = export_vault(lab.person, lab.scratch / "kept")
    assert files_in(report.root).keys() == {"Why?.md", "s.md", "Why.md", "why 2.md"}
    assert "--portable" in report.remarks[0]
    report = export_vault(lab.person, lab.scratch / "portable", portable=True)
    assert files_in(report.root) == {"Why 3.md": b"why", "s.md": b"[[Why?]]", "Why.md": b"other", "why 2.md": b"lower"}
    assert "link to Why? misses Why 3.md" in report.remarks[-1]


def test_an_imported_note_gets_its_path_back_from_an_assistants(lab):
    lab("write_note", path="Daily/today.md", content="# Mine")
    lab.import_files({"Daily/today.md": "person"})
    assert files_in(export(lab)) == {"Daily/today.md": b"person", "Daily/today 2.md": b"# Mine"}


def test_an_undone_edit_leaves_the_original_bytes(lab):
    lab.import_files(FILES)
    let_assistants_edit(lab)
    reply = lab("append_to_note", path="bom.TXT", content="four")
    assert files_in(export(lab))["bom.TXT"] == b"one\n\ntwo\n\nthree\nfour"
    lab("undo_operation", operationId=marker("operationId", reply))
    assert files_in(export(lab, "undone")) == FILES


def test_an_export_replaces_nothing_and_names_what_it_could_not_write(lab):
    lab.import_files(FILES)
    result = lab.run("export_notes", lab.folder)
    assert (result.returncode, "ALREADY_EXISTS" in result.stderr, files_in(lab.folder)) == (1, True, FILES)
    shutil.rmtree(lab.root / "files")
    result = lab.run("export_notes", lab.scratch / "out")
    assert (result.returncode, "img/plot.png: FILE_MISSING" in result.stdout) == (1, True)
    assert len(files_in(lab.scratch / "out")) == 3


@pytest.mark.parametrize("content", ["{", "[]", '{"format": 1, "files": {"a.md": {"id": 5}}}'])
def test_a_damaged_list_is_refused_before_notes_are_doubled(lab, content):
    lab.import_files(FILES)
    (export(lab) / ".graphium/export.json").write_text(content)
    with pytest.raises(Refusal, match=r"UNREADABLE.*Remove it"):
        import_folder(lab.person, lab.scratch / "out")


def test_a_folder_spelled_in_two_cases_is_exported_as_one(lab):
    lab.import_files({"Runs/A.md": "a"})
    lab("write_note", path="runs/New/B.md", content="b")
    lab("create_folder", path="RUNS/Empty")
    out = export(lab)
    assert sorted(files_in(out)) == ["Runs/A.md", "Runs/New/B.md"]
    assert sorted(entry.name for entry in out.iterdir()) == [".graphium", "Runs"]
    assert outcomes(lab, out) == {}
