import copy
import json
import shutil

import pytest

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.knowledge import revise_topic
from knowledge.actions.materials import edit_material
from knowledge.actions.notes import edit_note, set_state
from knowledge.actions.proposals import accept_proposal, reject_proposals
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import ensure_vault
from knowledge.models import Material, Operation, Page, Proposal, State
from knowledge.queries.knowledge import references_of
from knowledge.queries.links import links_from
from knowledge.refusals import Refusal
from tests.graphium_app.samples import (
    CLAIM,
    INSIGHT,
    MELT,
    PAPER,
    PRESS,
    TOPIC,
    block,
    document,
    edited_by_person,
    melt,
    take,
    topic,
    vault_files,
    wiki,
    write,
)

MELT_FILE = f"notes/{MELT}.json"


def page(page_id):
    return Page.objects.get(id=page_id)


def changes(results):
    return {path: str(result.status) for path, result in results.items() if result.status != "unchanged"}


def files_in(folder):
    return {one: (one.stat().st_mtime_ns, one.is_file() and one.read_bytes()) for one in (folder, *folder.rglob("*"))}


def edit(lab, page_id, old, new, **fields):
    note = page(page_id)
    fields = {"title": note.title, "folder": note.folder, "body": note.body.replace(old, new)} | fields
    edit_note(lab.person, page_id, expected_version=note.version, **fields)


def test_a_vault_comes_in_with_its_ids_links_and_knowledge(lab):
    assert set(changes(take(lab, vault_files())).values()) == {"added"}
    note = page(MELT)
    assert (note.path, note.date.isoformat()) == ("Runs/Tellurides/Melt 1.md", "2026-03-02T09:00:00+00:00")
    assert {"m-first", "m-step", "m-body", "m-last"} < set(note.block_ids)
    assert "blockId: m-step" in lab("get_note_steps", noteId=MELT)
    assert "Press 1" in lab("find_notes_using", text="temperature: 823 K")
    assert {(one.link.type, str(one.target.id)) for one in links_from(lab.person, [page(PRESS)])} == {
        *(("mentions", MELT), ("derived_from", MELT), ("embeds", PAPER))
    }
    assert page(TOPIC).block_ids == ["t-head", "t-one", "t-two"]
    assert [str(one.target.id) for one in links_from(lab.person, [page(TOPIC)], ["mentions"])] == [INSIGHT]
    assert (page(INSIGHT).kind, page(INSIGHT).source_ids) == ("insight", [CLAIM])
    assert page(CLAIM).body == "It was weighed.\n"
    assert all(said in lab("get_note", noteId=CLAIM) for said in ("located", "small-model", "verdict: supported"))
    assert '"value_number": 12' in json.loads(lab("export_asterism_claims"))["files"]["observation_terms.json"]
    assert not any(one.has_changed for it in Page.objects.all() for one in references_of(lab.person, it))
    assert Material.objects.get(id=PAPER).folder == "Papers"
    assert lab.titles_found("2020") == ["Details of materials"]


def test_the_command_counts_and_only_reads(lab):
    memos = {"captures": [{"id": "m1", "text": "Buy #argon"}]}
    write(lab, vault_files() | {"appdata/captures.json": memos, "todo.md": "mine"})
    before = files_in(lab.folder)
    done = lab.run("import_notes", lab.folder)
    assert done.returncode == 0, done.stderr
    for line in ("Pages: 7 added", "4 notes, 1 claim, 1 insight, 1 topic", "memo (now a note): 1", "skipped: todo.md"):
        assert line in done.stdout
    assert files_in(lab.folder) == before


def test_a_second_import_changes_nothing_even_from_a_copy_or_a_bundle(lab):
    files = vault_files()
    take(lab, files)
    operations = Operation.objects.count()
    assert not changes(take(lab))
    shutil.copytree(lab.folder, lab.scratch / "backup")
    assert "is taken for" in import_folder(lab.person, lab.scratch / "backup").remark
    assert Operation.objects.count() == operations
    bundle = {"format": "graphium-demo-bundle", "notes": [{"id": MELT, "doc": files[MELT_FILE]}]}
    (lab.scratch / "demo.json").write_text(json.dumps(bundle))
    results = import_folder(lab.person, lab.scratch / "demo.json").results
    assert {str(one.status) for one in results} == {"unchanged", "missing"}


def test_a_bundle_brings_its_pages_and_chats(lab):
    chat = {"id": "c1", "title": "Why?", "messages": [{"role": "assistant", "content": "Because of [[moisture]]"}]}
    bundle = {
        "format": "graphium-demo-bundle",
        "notes": [{"id": MELT, "doc": melt()}, {"doc": {}}, {"id": "bad", "doc": 3}],
        "wiki": [{"id": TOPIC, "doc": topic()}],
        "appdata": {"standalone-chat:c1": chat, "standalone-chat-index": {"chats": [{"id": "c1"}]}},
    }
    write(lab, {"demo.json": bundle})
    results = import_folder(lab.person, lab.folder / "demo.json").results
    assert [one.path for one in results if one.status == "failed"] == ["notes, entry 2", "notes/bad.json"]
    assert [one.is_gone for one in references_of(lab.person, page(TOPIC))] == [False, True]
    kept = Page.objects.get(path="Chats/Why.md")
    assert (kept.author["kind"], kept.parsed.links) == ("job", [])


def test_ids_that_are_no_uuids_are_derived_and_citations_follow(lab):
    markdown = "It melts. [[source:note-1|?|was quiet]] [[source:pdf:f1]] [[source:memo:m1]]"
    files = {
        "notes/note-1.json": melt(),
        "wiki/w.json": wiki("answer", "Does it?", topicMarkdown=markdown),
        "media/f1": "a,b\n",
        "media/f1.meta.json": {"id": "f1", "name": "a.csv"},
        "appdata/captures.json": {"captures": [{"id": "m1", "text": "hot"}]},
    }
    take(lab, files)
    answer = Page.objects.get(kind="answer")
    assert [one.title for one in references_of(lab.person, answer)] == ["Melt 1", "a.csv", "hot"]
    assert f"[[source:{Page.objects.get(title='Melt 1').id}|was quiet]]" in answer.body
    assert not changes(take(lab))


def test_a_second_vault_gets_ids_of_its_own(lab):
    take(lab, vault_files())
    lab.enter_vault(ensure_vault("other"))
    take(lab)
    theirs = Page.objects.visible_to(lab.person).get(kind="topic")
    assert str(theirs.id) != TOPIC
    assert [one.is_gone for one in references_of(lab.person, theirs)] == [False, False]
    assert not changes(take(lab))


def test_edits_on_both_sides_are_merged(lab):
    take(lab, vault_files())
    edit(lab, MELT, "was quiet", "was very quiet", folder="Mine")
    results = take(lab, {MELT_FILE: melt(last="Something else entirely.", title="Melt one", folder="Theirs")})
    assert changes(results) == {MELT_FILE: "merged"}
    note = page(MELT)
    assert "very quiet" in note.body
    assert (note.path, note.block_ids[0], note.block_ids[-1]) == ("Mine/Melt one.md", "m-first", "m-last")
    assert [one.has_changed for one in references_of(lab.person, page(TOPIC))] == [True, False]
    assert not changes(take(lab))


@pytest.mark.parametrize("is_accepted", [True, False])
def test_a_clash_waits_as_one_proposal(lab, is_accepted):
    take(lab, vault_files())
    edit(lab, MELT, "12 g", "13 g")
    for _ in range(2):
        assert changes(take(lab, {MELT_FILE: melt(last="The ingot weighs 14 g.")})) == {MELT_FILE: "conflict"}
    assert "13 g" in page(MELT).body
    proposal = Proposal.objects.get()
    accept_proposal(lab.person, proposal.id) if is_accepted else reject_proposals(lab.person, [proposal.id])
    assert not changes(take(lab))
    assert ("14 g" if is_accepted else "13 g") in page(MELT).body


def test_trash_and_archive_follow_the_app_until_they_are_set_here(lab):
    def index(**flags):
        return {"appdata/note-index.json": {"notes": [{"noteId": one, **flags} for one in (MELT, PRESS)]}}

    take(lab, vault_files() | index(archivedAt="2026-04-01"))
    set_state(lab.person, [PRESS], State.TRASHED)
    assert take(lab, {"appdata/note-index.json": "{"})["appdata/note-index.json"].status == "failed"
    assert page(MELT).state == State.ARCHIVED
    take(lab, index())
    assert (page(MELT).state, page(PRESS).state) == (State.LIVE, State.TRASHED)


def test_a_models_text_may_be_revised_and_a_persons_may_not(lab):
    mine = topic()
    mine["pages"][0]["blocks"].append(block("t-mine", "I doubt this."))
    mine["documentProvenance"] = edited_by_person("t-mine")
    sections = [block("h1", "Mine", kind="heading"), block("a", "A."), block("h2", "Its", kind="heading")]
    by_mcp = document("Made", block("b", "x"), generatedBy={"agent": "graphium-mcp (some-client)", "model": "big"})
    extra = {"wiki/mine.json": mine | {"title": "Mine"}, "notes/mcp.json": by_mcp}
    take(lab, vault_files() | extra | {"wiki/old.json": wiki("concept", "Old", *sections, editedSections=["Mine"])})
    assert not revise_topic(lab.assistant, TOPIC, "All new.").outcome.proposal
    edited = Page.objects.get(title="Mine")
    assert revise_topic(lab.assistant, str(edited.id), "All new.").outcome.proposal
    assert not revise_topic(lab.assistant, str(edited.id), "All new.\n\nI doubt this.").outcome.proposal
    assert [span.by_person for span in Page.objects.get(title="Old", kind="claim").spans] == [True, True, False]
    made = Page.objects.get(title="Made")
    assert (made.belongs_to_person, made.author["client"], made.author["model"]) == (True, "some-client", "big")
    assert page(MELT).author["kind"] == "person"


def test_each_bad_file_has_its_own_outcome_and_cuts_no_link(lab):
    take(lab, vault_files())
    bad = {MELT_FILE: '{"title": ', "notes/a.json": "[]", "notes/b.json": "[" * 500, "notes/c.json": {"title": "c"}}
    (lab.folder / f"media/{PAPER}.csv").unlink()
    results = take(lab, bad | {f"wiki/{PRESS}.json": topic(), "notes/good.json": document("Good")})
    assert {path: results[path].remark.partition(":")[0] for path in changes(results)} == {
        MELT_FILE: "NOT_JSON",
        "notes/a.json": "NOT_A_DOCUMENT",
        "notes/b.json": "TOO_DEEP",
        "notes/c.json": "NOT_A_DOCUMENT",
        f"wiki/{PRESS}.json": "DUPLICATE_ID",
        f"media/{PAPER}": "NO_FILE",
        "notes/good.json": "",
    }


def _places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [one for key, child in children for one in ((*path, key), *_places(child, (*path, key)))]


@pytest.mark.parametrize("odd", [None, 7, "x\0", [["y"]], {"z": []}])
def test_a_value_of_the_wrong_type_stops_nothing(lab, odd):
    files = vault_files()
    for name in (f"notes/{PRESS}.graphium.json", f"wiki/{CLAIM}.json"):
        for *parents, key in _places(files[name]):
            holder = spoiled = copy.deepcopy(files[name])
            for parent in parents:
                holder = holder[parent]
            holder[key] = odd
            files[f"{name.partition('/')[0]}/{len(files)}.json"] = spoiled
    results = take(lab, files)
    assert all(one.status == "added" or one.remark.startswith("NOT_A_DOCUMENT") for one in results.values())
    assert sum(one.status == "added" for one in results.values()) > 150


def test_the_import_is_undone_as_one_and_can_be_made_again(lab):
    write(lab, vault_files())
    undo_operation(lab.person, import_folder(lab.person, lab.folder).operation_id)
    assert {one.state for one in (*Page.objects.all(), *Material.objects.all())} == {State.TRASHED}
    assert set(changes(take(lab, {MELT_FILE: melt(first="Changed since.")})).values()) == {"added"}
    assert {one.state for one in (*Page.objects.all(), *Material.objects.all())} == {State.LIVE}
    assert (Page.objects.count(), page(MELT).body[:14]) == (6, "Changed since.")


def test_an_edit_outlasts_an_undo_and_a_new_import(lab):
    write(lab, vault_files())
    report = import_folder(lab.person, lab.folder)
    edit(lab, MELT, "12 g", "13 g")
    undo_operation(lab.person, report.operation_id, confirm=True)
    set_state(lab.person, [MELT], State.LIVE)
    for _ in range(2):
        assert take(lab)[MELT_FILE].status == "conflict"
    assert "13 g" in page(MELT).body
    accept_proposal(lab.person, Proposal.objects.get().id)
    assert not changes(take(lab))


def test_media_keep_a_folder_chosen_here_and_a_changed_file_is_a_new_material(lab):
    files = vault_files()
    files["appdata/media-index.json"]["media"] += [
        {"fileId": "u1", "type": "url", "url": "https://example.org/a", "name": "A page", "archivedAt": "2026-04-01"},
        {"fileId": "../../outside", "type": "pdf", "name": "x.pdf"},
    ]
    results = take(lab, files | {"media-text/u1.txt": "saved words", "media/twin.csv": files[f"media/{PAPER}.csv"]})
    assert results["media/../../outside"].remark.startswith("NO_FILE")
    assert dict(Material.objects.values_list("name", "state")) == {
        "paper.csv": "live",
        "A page": "archived",
        "A page.txt": "archived",
    }
    take(lab, {"appdata/media-index.json": "{"})
    assert Material.objects.get(id=PAPER).folder == "Papers"
    edit_material(
        lab.person, PAPER, name="paper.csv", folder="Mine", expected_version=Material.objects.get(id=PAPER).version
    )
    files["appdata/media-index.json"]["media"][0] |= {"noteContexts": ["Theirs"], "archivedAt": "2026-05-01"}
    take(lab, files)
    assert Material.objects.values_list("folder", "state").get(id=PAPER) == ("Mine", "archived")
    assert take(lab, {f"media/{PAPER}.csv": "T,S\n300,130\n"})[f"media/{PAPER}"].status == "updated"
    assert Material.objects.filter(name="paper.csv").count() == 2
    assert PAPER not in page(PRESS).body


def test_a_part_of_a_vault_and_watching_are_refused(lab):
    write(lab, vault_files())
    with pytest.raises(Refusal, match="a part of a vault"):
        import_folder(lab.person, lab.folder / "notes")
    with pytest.raises(Refusal, match="not watched"):
        import_folder(lab.person, lab.folder, watch=True)


def test_other_json_is_an_ordinary_file(lab):
    results = take(lab, {"notes/a.json": {"title": "x", "pages": 3}, "notes/b.md": "text"})
    assert changes(results) == {"notes/a.json": "added", "notes/b.md": "added"}


@pytest.mark.parametrize("command", [["doctor"], ["mcp_serve"], ["import_notes", "."]])
def test_a_data_folder_that_is_the_apps_vault_is_left_alone(lab, command):
    write(lab, {MELT_FILE: melt()})
    before = files_in(lab.folder)
    done = lab.run(*command, env={"GRAPHIUM_ROOT": str(lab.folder)}, input="")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.endswith(f"graphium import_notes {lab.folder}\n")
    assert files_in(lab.folder) == before


def test_imported_knowledge_pages_are_exported_under_their_titles(lab):
    take(lab, vault_files())
    assert lab.run("export_notes", lab.scratch / "out").returncode == 0
    assert f"{page(TOPIC).title}.md" in {file.name for file in (lab.scratch / "out").rglob("*")}
