import re
from dataclasses import replace

import pytest
from django.urls import reverse

from knowledge.actions.notes import edit_note
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import ensure_vault, set_switches
from knowledge.models import Material, Operation, Page
from knowledge.queries.links import links_to
from mcpbridge.registry import tools_of
from mcpbridge.resources import list_resources, resources_of
from tests.lab import every_part, marker, markers, refused, stored_text
from tests.vault.helpers import accept_all, let_assistants_edit, listed, pending, texts

CHANGES = [
    ("write_note", {"path": "In/a.md", "content": "new"}, {"In/a.md": "new"}),
    ("append_to_note", {"path": "In/a.md", "content": "more"}, {"In/a.md": "mine\nmore"}),
    ("rename_note", {"old_path": "In/a.md", "new_path": "b"}, {"b.md": "mine"}),
    ("delete_note", {"path": "In/a.md"}, {}),
    ("delete_folder", {"path": "In"}, {}),
]
each_change = pytest.mark.parametrize(("tool", "arguments", "after"), CHANGES)


def test_the_toolset_is_complete():
    assert len(tools_of("vault")) == 22 + 2


@each_change
def test_a_change_to_a_persons_note_waits_for_a_curator(lab, tool, arguments, after):
    lab.import_files({"In/a.md": "mine"})
    reply = lab(tool, **arguments)
    assert reply.startswith("NOT APPLIED")
    assert marker("proposalId", lab(tool, **arguments)) == marker("proposalId", reply)
    assert texts() == {"In/a.md": "mine"}
    accept_all(lab)
    assert texts() == after
    assert (lab.folder / "In/a.md").read_text() == "mine"


@each_change
@pytest.mark.parametrize("is_own", [True, False])
def test_own_notes_and_with_the_switch_all_notes_change_at_once(lab, tool, arguments, after, is_own):
    if is_own:
        lab("write_note", path="In/a.md", content="mine")
    else:
        lab.import_files({"In/a.md": "mine"})
        let_assistants_edit(lab)
    reply = lab(tool, **arguments)
    assert (texts(), pending()) == (after, [])
    lab("undo_operation", operationId=marker("operationId", reply))
    assert texts() == {"In/a.md": "mine"}


def test_a_note_becomes_a_persons_when_they_edit_it(lab):
    note_id = marker("noteId", lab("write_note", path="a", content="draft"))
    edit_note(lab.person, note_id, body="draft, checked")
    assert lab("write_note", path="A.MD", content="new").startswith("NOT APPLIED")
    assert "a person's note" in lab("read_note", path="a")


def test_waiting_appends_are_accepted_together(lab):
    lab.import_files({"a.md": "mine\n"})
    for line in ("one", "two"):
        lab("append_to_note", path="a.md", content=line)
    assert len(pending()) == 1
    accept_all(lab)
    assert texts() == {"a.md": "mine\none\ntwo"}


def test_the_title_follows_the_text_and_the_name(lab):
    lab("write_note", path="a.md", content="plain")
    lab("rename_note", old_path="a.md", new_path="b.md")
    assert Page.objects.get().title == "b"
    lab("write_note", path="b.md", content="# Heading")
    lab("rename_note", old_path="b.md", new_path="Folder/")
    assert Page.objects.values_list("title", "path").get() == ("Heading", "Folder/b.md")


def test_a_long_note_is_replaced_only_by_one_who_read_it_all(lab):
    text = "A line of the log.\n\n" * 1500
    lab("write_note", path="a.md", content=text)
    with refused("VERSION_REQUIRED"):
        lab("write_note", path="a.md", content="short")
    parts = every_part(lab, "read_note", path="a.md")
    assert "".join(map(stored_text, parts)) == text
    lab("append_to_note", path="a.md", content="late")
    with refused("VERSION_CONFLICT"):
        lab("write_note", path="a.md", content="short", expectedVersion=marker("version", parts[-1]))
    lab("write_note", path="a.md", content="short", expectedVersion=2)
    assert texts() == {"a.md": "short"}


@pytest.mark.parametrize(
    "path", ["../a.md", "a/../../b", "..\\a", "C:\\a.md", "~/a", ".obsidian/a", "a/", "/", "a\x07"]
)
def test_a_path_is_a_plain_name_inside_the_vault(lab, path):
    with refused("INVALID_ARGUMENT"):
        lab("write_note", path=path, content="text")


def test_an_absolute_path_never_reaches_the_disk(lab):
    lab.write({"a.md": "on disk"})
    with refused("NOT_FOUND"):
        lab("read_note", path=str(lab.folder / "a.md"))
    lab("write_note", path=str(lab.folder / "a.md"), content="in the vault")
    assert (lab.folder / "a.md").read_text() == "on disk"


def test_a_near_miss_is_named_and_not_used(lab):
    lab.import_files({"Runs/a.md": "text", "data.csv": "1,2"})
    with refused("NOT_FOUND", "Is it Runs/a.md"):
        lab("append_to_note", path="a.md", content="more")
    with refused("NOT_FOUND", "get_source_text"):
        lab("read_note", path="data.csv")
    with refused("NOT_FOUND", "list_folders"):
        lab("list_notes", folder="Run")


def test_restoring_takes_the_latest_and_replaces_nothing(lab):
    for text in ("first", "second"):
        lab("write_note", path="a.md", content=text)
        lab("delete_note", path="a.md")
    with refused("NOT_FOUND", "restore_note"):
        lab("read_note", path="a.md")
    older = markers("noteId", lab("list_notes", trashed=True))[1]
    lab("restore_note", path="a")
    assert "Another note is at a.md" in lab("restore_note", path=older)
    assert texts() == {"a.md": "second", "a 2.md": "first"}
    with refused("NOT_FOUND"):
        lab("restore_note", path="a.md")


def test_folders_may_be_empty_and_go_to_the_trash_whole(lab):
    lab("create_folder", path="Runs/Empty")
    lab("write_note", path="Runs/2026/a.md", content="a")
    lab("write_note", path="Runs 2/b.md", content="b")
    lab("add_material", name="a.csv", bytes_base64="MSwy", folder="Runs")
    everything = ["Runs", "Runs/2026", "Runs/Empty", "Runs 2"]
    assert listed(lab("list_folders")) == everything
    assert [line.split("  ")[0] for line in listed(lab("list_all_files", folder="runs"))] == [
        "Runs/2026/a.md",
        "Runs/a.csv",
    ]
    assert "operationId" not in lab("create_folder", path="runs")
    reply = lab("delete_folder", path="Runs")
    assert (listed(lab("list_folders")), Material.objects.get().state) == (["Runs 2"], "trashed")
    lab("undo_operation", operationId=marker("operationId", reply))
    assert listed(lab("list_folders")) == everything
    with refused("INVALID_ARGUMENT", "whole vault"):
        lab("delete_folder", path="/")


def test_long_lists_come_in_parts(lab):
    files = {f"{number:03}.md": f"#t{number} [[none]]" for number in range(300)}
    lab.import_files(files)
    assert [line for part in every_part(lab, "list_notes") for line in listed(part)] == list(files)
    assert sum(part.count("[[none]]") for part in every_part(lab, "find_broken_links")) == 300


def test_a_literal_search_gives_lines_and_their_blocks(lab):
    lab.import_files({"a.md": "Ångström\n\n" + "x 5%_ÅN y\n" * 7, "%_ån.md": "none", "c.md": "5 ån"})
    reply = lab("search_notes", query="%_ån", literal=True)
    assert reply.startswith("2 pages")
    assert "Only its name matches" in reply
    assert f"L3: x 5%_ÅN y  [blockId: {Page.objects.get(path='a.md').spans[1].id}]" in reply
    assert "L7:" in reply
    assert "2 more lines" in reply
    assert "No page has exactly" in lab("search_notes", query="%_ån", literal=True, tag="absent")


def test_a_match_far_into_a_line_is_shown(lab):
    lab.note("Long", f"{'a ' * 4000}needle{' b' * 4000}")
    assert "a needle b" in lab("search_notes", query="NEEDLE", literal=True)


def test_tags_are_read_as_obsidian_reads_them(lab):
    text = "#実験/焼結 #ボール・ミル #🌲 #प्रयोग #1984 `#code` https://example.org/#part"
    lab.import_files({"a.md": text, "b.md": "---\ntags: [実験/粉砕]\n---\n"})
    tags = [line.partition(" ")[0] for line in listed(lab("get_tags"))]
    assert tags[0] == "#実験"
    assert set(tags[1:]) == {"#実験/焼結", "#実験/粉砕", "#ボール・ミル", "#🌲", "#प्रयोग"}
    assert sorted(lab.titles_found(tag="実験")) == ["a", "b"]


def test_statistics_and_a_notes_facts(lab):
    lab.import_files({"F/a.md": "---\nlab: [x, y]\n---\n## It's 焼結 #hot [[b#Top]]", "b.md": "[[a]]", "c.csv": "1"})
    lines = lab("get_note_info", path="F/a.md").splitlines()
    assert {"Words: 8", "Lines: 4", "Tags: #hot", "Links: b#Top", "Backlinks: 1", "  lab: x, y"} <= set(lines)
    counts = "Notes: 2\nWords: 9\nCharacters: 50\nOther files: 1\nFolders: 1\nTags: 1"
    assert lab("get_vault_stats").endswith(counts)


def test_a_daily_note_starts_with_its_date(lab):
    path = marker("path", lab("create_daily_note"))
    assert texts() == {path: f"# {path[6:-3]}\n\n"}
    lab("create_daily_note")
    assert Operation.objects.count() == 1


def test_a_connection_with_a_token_or_without_memory_cannot_switch(lab):
    lab.import_files({"a.md": "a"})
    ensure_vault("other")
    with refused("FORBIDDEN", "This connection is bound"):
        lab("switch_vault", name_or_id="other")
    lab.assistant = replace(lab.assistant, token_id=1)
    for tool, arguments in (("switch_vault", {"name_or_id": "other"}), ("set_vault_path", {"path": str(lab.folder)})):
        with refused("FORBIDDEN", "token's connection is bound to its vault, default"):
            lab(tool, **arguments)
    assert str(lab.folder) not in lab("list_vaults")


def test_a_rename_and_later_writing_keep_out_of_each_others_way(lab):
    lab.import_files({"a.md": "first"})
    lab("rename_note", old_path="a.md", new_path="b.md")
    lab.import_files({"a.md": "second"})
    accept_all(lab)
    accepted = Operation.objects.latest("number")
    lab.import_files({"a.md": "third"})
    assert texts() == {"b.md": "third"}
    undo_operation(lab.person, accepted.id)
    assert texts() == {"a.md": "third"}


def test_nothing_of_a_hidden_folder_shows_or_changes(lab):
    hidden = {
        "Top/Secret/Merger.md": "#takeover [[open]] [[void]]",
        "Top/Secret/copy.csv": "1",
        "Top/Secret/x.csv": "2",
    }
    lab.import_files({"open.md": "text ![[a.csv]]", "A/a.csv": "1", "Top/t.md": "t", **hidden})
    lab("create_folder", path="Top/Secret/Bids")
    set_switches(lab.person, {"hidden_folders": "Top/Secret", "assistants_edit_directly": True})
    lists = ("list_notes", "list_all_files", "list_folders", "get_tags", "find_broken_links")
    replies = [lab(tool) for tool in lists] + [lab("search_notes", query="e", literal=True)]
    replies += [lab(tool, path="open") for tool in ("get_backlinks", "get_outgoing_links", "get_note_info")]
    replies += [repr(list_resources(resources_of(["vault"]), lab.assistant, None))]
    assert not re.search("Secret|Merger|takeover|void|Bids", "".join(replies))
    assert "Notes: 2\n" in lab("get_vault_stats")
    for tool, name, more in (("write_note", "Merger.md", {"content": "x"}), ("create_folder", "Bids", {})):
        for path in (name, "Absent"):
            with refused("FORBIDDEN", "closed"):
                lab(tool, path=f"Top/Secret/{path}", **more)
    lab("rename_note", old_path="open.md", new_path="moved.md")
    lab("delete_folder", path="Top")
    assert texts() == {"moved.md": "text ![[a.csv]]", "Top/Secret/Merger.md": hidden["Top/Secret/Merger.md"]}
    assert len(links_to(lab.person, [Page.objects.get(path="moved.md")])) == 1


def test_the_admin_shows_these_operations_and_proposals(lab, browser):
    lab.import_files({"In/a.md": "first", "b.md": "[[In/a]]", "c.md": "c"}, watch=True)
    edit_note(lab.person, Page.objects.get(path="c.md").id, body="edited")
    (lab.folder / "c.md").unlink()
    lab.import_files()
    lab("create_folder", path="In/Empty")
    lab("rename_note", old_path="In/a.md", new_path="z.md")
    lab("delete_folder", path="In")
    assert len(pending()) == 3
    for row in (*pending(), *Operation.objects.all()):
        assert browser.get(reverse(f"admin:knowledge_{row._meta.model_name}_change", args=[row.id])).status_code == 200
