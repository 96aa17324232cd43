"""What people ask of an assistant with a vault, each over a real server process."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone
from mcp.shared.exceptions import MCPError

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.vaults import ensure_vault
from knowledge.models import Page, Vault
from tests.lab import marker, markers, quick_then_release, refused, stored_text, wait_until
from tests.vault.helpers import accept_all, let_assistants_edit, listed, texts

VAULT = ("--tools", "vault")


def paths_in(reply):
    return re.findall(r"path: (.*?), date", reply)


def test_asking_what_i_wrote_last_week(lab):
    today = timezone.localdate()
    lab.import_files(
        {
            f"{name}.md": f"---\ndate: {today - timedelta(days)}\n---\nReact Server Components {said}."
            for name, days, said in (("Recent", 4, "stream well"), ("Old", 90, "are new"))
        }
        | {"Bread.md": "Sourdough"}
    )
    with lab.connect(*VAULT) as call:
        found = call("search_notes", query="React Server Components", since=str(today - timedelta(7)))
        assert paths_in(found) == ["Recent.md"]
        note = call("read_note", path="Recent.md")
    assert stored_text(note).endswith("stream well.")
    assert marker("blockId", found) in markers("blockId", note)


def test_creating_a_note_in_a_new_folder(lab):
    text = "# Requirements\n\n- [ ] Reach 1200 K\n"
    with lab.connect(*VAULT) as call:
        assert marker("operationId", call("write_note", path="Projects/Furnace.md", content=text))
        assert listed(call("list_folders")) == ["Projects"]
        assert stored_text(call("read_note", path="Projects/Furnace.md")) == text
        assert paths_in(call("search_notes", query="requirements")) == ["Projects/Furnace.md"]


def test_summarising_all_meeting_notes(lab):
    lab.import_files({"Meetings/Mon.md": "- [ ] Order argon", "Meetings/2026/Tue.md": "- [ ] Book XRD", "x.md": "no"})
    with lab.connect(*VAULT) as call:
        paths = listed(call("list_notes", folder="Meetings"))
        lines = [f"{stored_text(call('read_note', path=path))} [[{path[:-3]}]]" for path in paths]
        call("write_note", path="Actions.md", content="\n".join(lines))
        assert listed(call("get_backlinks", path="Meetings/Mon.md"))[0].startswith("Actions.md")
    assert texts()["Actions.md"] == "- [ ] Book XRD [[Meetings/2026/Tue]]\n- [ ] Order argon [[Meetings/Mon]]"


@pytest.mark.parametrize("is_direct", [False, True])
def test_filing_the_notes_tagged_inbox(lab, is_direct):
    files = {"A.md": "#inbox [[B]]", "B.md": "---\ntags: [inbox]\n---\n[[A]]", "C.md": "`#inbox` [[A]]"}
    lab.import_files(files)
    if is_direct:
        let_assistants_edit(lab)
    with lab.connect(*VAULT) as call:
        assert listed(call("get_tags")) == ["#inbox (2 notes): A.md, B.md"]
        for path in paths_in(call("search_notes", tag="inbox")):
            assert (
                call("rename_note", old_path=path, new_path=f"Projects/{path}").startswith("NOT APPLIED") != is_direct
            )
        assert (texts() == files) != is_direct
        accept_all(lab)
        assert listed(call("list_notes")) == ["C.md", "Projects/A.md", "Projects/B.md"]
        assert call("find_broken_links") == "No link is broken."


def test_keeping_a_daily_journal(lab):
    lab.import_files({"Daily/2020-01-02.md": "b", "Daily/2020-01-01.md": "a", "Daily/Template.md": "t"})
    with lab.connect(*VAULT) as call:
        path = marker("path", call("create_daily_note", content="Milled the ingot."))
        again = call("create_daily_note", content="Something else")
        assert ("NOT saved" in again, stored_text(again)) == (True, "Milled the ingot.")
        call("append_to_note", path=path, content="Pressed it.")
        assert listed(call("get_recent_daily_notes", count=2)) == [path, "Daily/2020-01-02.md"]
    note = Page.objects.get(path=path)
    assert (path, note.body) == (f"Daily/{timezone.localdate(note.date)}.md", "Milled the ingot.\nPressed it.")


def test_compiling_a_reading_list(lab):
    lab.import_files({"a.md": "Machine learning for phonons", "b.md": "Machines that learn", "c.md": "Argon"})
    with lab.connect(*VAULT) as call:
        paths = paths_in(call("search_notes", query="machine learning"))
        call("write_note", path="Reading list", content="\n".join(f"- [[{path[:-3]}]]" for path in sorted(paths)))
        links = listed(call("get_outgoing_links", path="Reading list"))
    assert [line.partition("  ")[0] for line in links] == ["[[a]] → a.md", "[[b]] → b.md"]


def test_finding_broken_links(lab):
    lab.import_files({"a.md": "[[b]] [[Gone]] [[b#Lost]] `[[code]]` ![[lost.png]]", "b.md": "# Here"})
    with lab.connect(*VAULT) as call:
        lines = [line.strip().partition("  [")[0] for line in listed(call("find_broken_links"))]
    assert lines == [
        "a.md",
        "[[Gone]]: no such note or file",
        "[[b#Lost]]: no such heading",
        "![[lost.png]]: no such note or file",
    ]


@pytest.mark.parametrize("count", quick_then_release(40, 200))
def test_two_processes_appending_to_one_note_lose_no_line(lab, count):
    lab("write_note", path="Log.md", content="start")

    def append(name):
        with lab.connect(*VAULT, name=name) as call:
            for number in range(count):
                call("append_to_note", path="Log.md", content=f"{name} {number}")

    with ThreadPoolExecutor() as threads:
        list(threads.map(append, "ab"))
    lines = texts()["Log.md"].splitlines()
    assert len(lines) == 2 * count + 1
    for name in "ab":
        assert [line for line in lines if line[0] == name] == [f"{name} {number}" for number in range(count)]


def test_switching_vaults_holds_for_one_connection_and_all_its_tools(lab):
    lab.write({"Other.md": "zirconia"})
    import_folder(replace(lab.person, vault_id=ensure_vault("lab", "Wet Lab").id), lab.folder)
    with lab.connect("--tools", "vault,graphium") as call, lab.connect(*VAULT, "--read-only") as second:
        assert f"- Wet Lab [id: lab] from {lab.folder}" in listed(call("list_vaults"))
        call("switch_vault", name_or_id="WET LAB")
        assert "[id: lab]" in call("get_active_vault")
        assert "[id: default]" in second("get_active_vault")
        assert call.portal.call(call.client.read_resource, "note:///Other.md").contents[0].text == "zirconia"
        call("add_material", name="a.txt", bytes_base64="cXVhcnR6")
        wait_until(lambda: "quartz" in call("search_media", query="quartz").partition("a.txt")[2])
        for path in ("/etc", str(lab.folder.parent)):
            with refused("NOT_FOUND", "import_notes"):
                second("set_vault_path", path=path)
        second("set_vault_path", path=f"{lab.folder}/")
        assert listed(second("list_notes")) == ["Other.md"]
        call("switch_vault", name_or_id="default")
        assert "The vault is empty" in call("list_notes")


def test_a_chosen_vault_is_checked_on_every_call(lab):
    ensure_vault("brief")
    with lab.connect(*VAULT) as call:
        call("switch_vault", name_or_id="brief")
        Vault.objects.filter(slug="brief").delete()
        with refused("FORBIDDEN", "back in vault default"):
            call("write_note", path="a.md", content="text")
        assert "[id: default]" in call("get_active_vault")
    assert not Page.objects.exists()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_every_note_is_a_resource(lab, mode):
    odd = {"実験/50% #1 [a]?+&.md": "odd", "two  spaces.md": "long\n" * 9000}
    files = {f"n/{number}.md": str(number) for number in range(205)} | odd
    lab.import_files(files)
    with lab.connect(*VAULT, mode=mode) as call:
        ask, client = call.portal.call, call.client
        first = ask(client.list_resources)
        second = ask(lambda: client.list_resources(cursor=first.next_cursor))
        found = {one.name: one for one in [*first.resources, *second.resources]}
        assert (len(first.resources), len(second.resources), second.next_cursor) == (200, 7, None)
        assert found.keys() == files.keys()
        for path, text in odd.items():
            [content] = ask(client.read_resource, found[path].uri).contents
            assert (content.text, content.mime_type) == (text, "text/markdown")
        assert ask(client.read_resource, "note:///two  spaces.md").contents[0].text == odd["two  spaces.md"]
        assert [one.uri_template for one in ask(client.list_resource_templates).resource_templates] == [
            "note:///{+path}"
        ]
        for uri in ("note:///absent.md", "note:///%2E%2E/n/1.md", "note:///%00", "other:///n/1.md"):
            with pytest.raises(MCPError, match=r"NOT_FOUND|INVALID_ARGUMENT"):
                ask(client.read_resource, uri)
        with pytest.raises(MCPError, match="cursor"):
            ask(lambda: client.list_resources(cursor="nonsense"))
