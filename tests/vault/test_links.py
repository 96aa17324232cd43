import pytest

from knowledge.models import Operation, Page
from knowledge.queries.links import links_from
from tests.lab import cite, marker, refused
from tests.vault.helpers import accept_all, let_assistants_edit, listed, texts

TARGET = "---\naliases: [別名]\n---\n# Top\n\n## Set-up: 2\n\n### Gas\n\n## Results\n\n### Gas\n\nArgon ^ar-1\n"
NAMESAKES = ["Log.md", "a/Log.md", "a/b/Plan.md", "z/Plan.md", "y/x/Plan.md", "résumé.md", "resume.md", "a/Run 1.5.md"]


def leads_to(lab):
    """Where every link leads, by the id of its page and its place there."""
    found = links_from(lab.person, Page.objects.filter(state="live"))
    return {(one.link.page_id, one.link.position): one.target and one.target.id for one in found}


@pytest.mark.parametrize(
    ("source", "link", "target"),
    [
        ("a/s.md", "[[log]]", "Log.md"),
        ("a/s.md", "[[./Log]]", "a/Log.md"),
        ("a/s.md", "[text](Log.md)", "a/Log.md"),
        ("a/s.md", "[text](/Log.md)", "Log.md"),
        ("a/b/s.md", "[[../Log]]", "a/Log.md"),
        ("a/s.md", "[[Plan]]", "a/b/Plan.md"),
        ("s.md", "[[Plan|shown]]", "z/Plan.md"),
        ("s.md", "![[x/Plan]]", "y/x/Plan.md"),
        ("s.md", "[[résumé]]", "résumé.md"),
        ("s.md", "[[Resume]]", "resume.md"),
        ("s.md", "[[Run 1.5]]", "a/Run 1.5.md"),
        ("s.md", "[text](a/Run%201.5.md)", "a/Run 1.5.md"),
        ("s.md", "[[別名]]", "t.md"),
        ("s.md", "![[plot.png|300]]", "img/plot.png"),
    ],
)
def test_links_resolve_as_in_obsidian(lab, source, link, target):
    lab.import_files({path: path for path in NAMESAKES} | {"t.md": TARGET, "img/plot.png": "png", source: link})
    assert f"→ {target}  [" in lab("get_outgoing_links", path=source)


@pytest.mark.parametrize(
    ("anchor", "block"),
    [
        ("set-up 2", 2),
        ("set-up-2", 2),
        ("Gas", 3),
        ("Results#Gas", 5),
        ("^AR-1", 6),
        ("Gas#Results", None),
        ("^x", None),
    ],
)
def test_heading_and_block_links_name_their_block(lab, anchor, block):
    lab.import_files({"t.md": f"{TARGET}\n[[#{anchor}]]", "s.md": f"[[t#{anchor}]]"})
    spans = Page.objects.get(path="t.md").spans
    for path in ("s.md", "t.md"):
        assert (f"blockId: {spans[block].id}" if block else "BROKEN") in lab("get_outgoing_links", path=path)


def test_backlinks_take_every_form_and_no_namesake(lab):
    links = {
        "1.md": "[[F/t#Top|x]]",
        "2.md": "![[別名]]",
        "3.md": "[x](F/t.md)",
        "4.md": "[[G/t]]",
        "5.md": "`[[F/t]]`",
    }
    lab.import_files({"F/t.md": TARGET, "G/t.md": "other", **links})
    lab.topic("Gases", f"Argon. {cite(Page.objects.get(path='F/t.md'))}")
    found = [line.partition("  ")[0] for line in listed(lab("get_backlinks", path="F/t.md"))]
    assert found == ["1.md", "2.md", "3.md", "Gases (topic)"]


def test_a_plain_source_is_no_broken_link_and_a_trashed_note_is(lab):
    lab("write_note", path="a.md", content="---\nsource: [A handbook, 'https://example.org/a']\n---\n[[b]]")
    lab("write_note", path="b.md", content="b")
    assert lab("find_broken_links") == "No link is broken."
    assert "still linked from 1 page: a.md" in lab("delete_note", path="b.md")
    assert "[[b]]: it is in the trash" in lab("find_broken_links")


LINKING = """---
derived_from: '[[{quoted}]]'
---
[[{name}]] ![[{name}#Top]] [[{path}|shown]] [material:: [[{name}]]] [text]({address}#top "title") [ref][1]

`[[Old]]` \\[[Old]] [[Older]]

| a |
|---|
| [[{name}\\|cell]] |

```
[[Old]]
```

[1]: {address}
"""


def test_a_rename_rewrites_each_link_and_nothing_else(lab):
    lab("write_note", path="In/Old.md", content="# Top\n\n[[Old#Top]]")
    lab(
        "write_note",
        path="x/s.md",
        content=LINKING.format(quoted="Old", name="Old", path="In/Old", address="../In/Old.md"),
    )
    before, links = texts(), leads_to(lab)
    reply = lab("rename_note", old_path="In/Old.md", new_path="Out/Jo's (new).md")
    name, address = "Jo's (new)", "../Out/Jo's%20%28new%29.md"
    assert texts() == {
        f"Out/{name}.md": f"# Top\n\n[[{name}#Top]]",
        "x/s.md": LINKING.format(quoted="Jo''s (new)", name=name, path=f"Out/{name}", address=address),
    }
    assert leads_to(lab) == links
    lab("undo_operation", operationId=marker("operationId", reply))
    assert (texts(), leads_to(lab)) == (before, links)


def test_a_persons_link_keeps_working_without_being_touched(lab):
    lab("write_note", path="In/Draft.md", content="draft")
    lab.import_files({"mine.md": "[[Draft]] [x](In/Draft.md)"})
    links = leads_to(lab)
    assert "keep their wording" in lab("rename_note", old_path="In/Draft.md", new_path="Final.md")
    lab("rename_note", old_path="Final.md", new_path="Done/Last.md")
    assert texts() == {"Done/Last.md": "draft", "mine.md": "[[Draft]] [x](In/Draft.md)"}
    assert leads_to(lab) == links


def test_a_rename_that_would_misdirect_a_persons_link_is_a_proposal(lab):
    for path in ("Draft.md", "z/Draft.md"):
        lab("write_note", path=path, content=path)
    lab.import_files({"mine.md": "[[Draft]]"})
    links = leads_to(lab)
    assert lab("rename_note", old_path="Draft.md", new_path="Final.md").startswith("NOT APPLIED")
    assert (leads_to(lab), "Draft.md" in texts()) == (links, True)
    accept_all(lab)
    assert (leads_to(lab), texts()["mine.md"]) == (links, "[[Final]]")


@pytest.mark.parametrize("new_path", ["b/c/Note.md", "Plan.md", "b/Log.md", "a/NOTE.md"])
def test_a_move_keeps_its_own_links_and_captures_no_others(lab, new_path):
    files = {"a/Note.md": "[[Log]] ![](../img/p.png) [x](Log.md)", "a/Log.md": "a", "b/c/Log.md": "b", "img/p.png": "p"}
    lab.import_files(files | {"z/Plan.md": "plan", "b/s.md": "[[Plan]] [[Note]] [[Log]] [x](../a/Note.md)"})
    let_assistants_edit(lab)
    links = leads_to(lab)
    lab("rename_note", old_path="a/Note.md", new_path=new_path)
    assert new_path in texts()
    assert leads_to(lab) == links
    assert None not in links.values()


def test_a_rename_replaces_nothing(lab):
    for path in ("a.md", "b.md"):
        lab("write_note", path=path, content=path)
    with refused("ALREADY_EXISTS"):
        lab("rename_note", old_path="a.md", new_path="B")
    assert "there already" in lab("rename_note", old_path="a.md", new_path="a.md")
    assert (texts(), Operation.objects.count()) == ({"a.md": "a.md", "b.md": "b.md"}, 2)


def test_a_name_that_no_link_can_spell_is_refused_where_a_link_would_break(lab):
    for path, text in (("a.md", "a"), ("z/a.md", "namesake"), ("s.md", "[[a]]")):
        lab("write_note", path=path, content=text)
    with refused("WOULD_BREAK_LINK"):
        lab("rename_note", old_path="a.md", new_path="Run #7.md")


def test_a_move_keeps_markdown_links_relative_although_their_names_would_still_do(lab):
    lab.import_files({"Plan.md": "plan", "plot.png": "png"})
    lab("write_note", path="Idea.md", content="[p](Plan.md) ![](plot.png) [[Plan.md]] ![[plot.png]]")
    lab("write_note", path="Index.md", content="[i](Idea.md) [[Idea]]")
    lab("rename_note", old_path="Idea.md", new_path="a/b/")
    assert texts()["a/b/Idea.md"] == "[p](../../Plan.md) ![](../../plot.png) [[Plan.md]] ![[plot.png]]"
    assert texts()["Index.md"] == "[i](a/b/Idea.md) [[Idea]]"
