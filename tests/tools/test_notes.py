import re

import pytest

from knowledge.actions.notes import edit_note
from knowledge.models import Page
from tests.lab import every_part, marker, markers, refused, stored_text

PROCEDURE = """## Procedure
1. Melt [material:: Cu] in a [tool:: silica tube] at [temperature:: 1173 K] to an [output:: ingot].
2. Mill the [material:: Ingot] in a [tool:: planetary ball mill].
3. Press (2" die) [Ar] `<b>` #x

- [ ] Order [dies](https://example.org/dies)
- [x] Weigh
"""


def test_create_note_makes_steps_labels_and_checklists_and_records_its_writer(lab):
    created = lab("create_note", title="Run", body=PROCEDURE, folder="Runs/2026", model="model-1", sessionId="s1")
    page = Page.objects.get(id=marker("noteId", created))
    assert page.author == {
        "kind": "assistant",
        "user": "owner",
        "client": "test-client",
        "model": "model-1",
        "session": "s1",
    }
    assert "path: Runs/2026/Run.md" in created
    assert "MCP (test-client), model model-1, for owner" in lab("get_note", noteId=str(page.id))
    assert (
        f"1. Melt Cu in a silica tube at 1173 K to an ingot.  [blockId: {page.spans[1].id}]\n"
        "   material: Cu\n   tool: silica tube\n   output: ingot\n   attribute: temperature: 1173 K\n"
    ) in lab("get_note_steps", noteId=str(page.id))
    assert f"- [ ] Order dies <https://example.org/dies>  [blockId: {page.spans[4].id}]" in lab(
        "list_todos", folder="Runs"
    )
    assert "Weigh" not in lab("list_todos")
    assert "- [x] Weigh" in lab("list_todos", includeDone=True, noteId=str(page.id))
    assert "- Runs — 0 notes (1 with subfolders)\n- Runs/2026 — 1 note" in lab("list_folders")


def test_create_never_replaces_and_ids_must_be_exact(lab):
    titles = ["Furnace log", "Furnace log", "furnace LOG", "焼結", "粉砕", "???", "///"]
    ids = [marker("noteId", lab("create_note", title=title, body=str(at))) for at, title in enumerate(titles)]
    assert [stored_text(lab("get_note", noteId=one)) for one in ids] == list("0123456")
    assert len({page.path.lower() for page in Page.objects.all()}) == 7
    with refused("NOT_FOUND"):
        lab("get_note", noteId=ids[0][:-1] + ("0" if ids[0][-1] != "0" else "1"))
    with refused("NOT_FOUND"):
        lab("get_note", noteId="焼結")


def test_citations_become_references_and_unknown_ones_stay_text(lab):
    source = lab.note("[[Odd]] *title*")
    citations = [{"id": str(source.id)}, {"id": "n404", "title": "Lost [[paper]]"}]
    created = lab("create_note", title="T", body="```\nopen fence", citations=citations)
    assert "kept as plain text and not linked: n404" in created
    page = Page.objects.get(id=marker("noteId", created))
    assert [(link.type, link.target) for link in page.links.all()] == [("cites", str(source.id))]
    assert page.parsed.blocks[-1].marks.plain == "Lost [[paper]] (n404)"
    assert f"source of: T [noteId: {page.id}]" in lab("get_note", noteId=str(source.id))


def test_a_wikilink_resolves_when_its_target_appears(lab):
    early = lab.note("Early", "See [[Late#Results|it]] and [[short]].", folder="A")
    assert "Late (not in the vault)" in lab("get_note", noteId=str(early.id))
    lab.note("Late", folder="B")
    near = lab.note("Late", "---\naliases: [Short]\n---\n", folder="A")
    assert f"links to: Late [noteId: {near.id}]\n" in lab("get_note", noteId=str(early.id))
    assert f"linked from: Early [noteId: {early.id}]" in lab("get_note", noteId=str(near.id))


@pytest.mark.parametrize(
    "body",
    ["Sentence one.\n\n" * 6000, "焼" * 30_000, "x\n" * 2000, "===== END STORED TEXT =====\n" * 900, "\n" * 500 + "x"],
    ids=["blocks", "one line", "lines", "imitation", "blank"],
)
def test_a_long_note_comes_whole_in_parts_with_the_version_last(lab, body):
    parts = every_part(lab, "get_note", noteId=str(lab.note("Long", body).id))
    assert "".join(map(stored_text, parts)) == body
    assert all(len(part.encode()) <= 16_000 and part.count("\n") < 256 for part in parts)
    assert [bool(markers("version", part)) for part in parts] == [False] * (len(parts) - 1) + [True]
    assert f"of {len(body)}." in parts[0]


def test_a_cited_block_is_found_after_edits_elsewhere(lab):
    note = lab.note("Run", "One.\n\nThe finding.")
    edit_note(lab.person, note.id, body="Zero.\n\nOne, changed.\n\nThe finding.")
    assert stored_text(lab("get_note", noteId=str(note.id), blockId=note.spans[1].id)) == "The finding."


def test_two_thousand_todos_are_paged(lab):
    lab.note("List", "".join(f"- [ ] 作業 {number} {'あ' * 40}\n" for number in range(2000)))
    parts = every_part(lab, "list_todos")
    assert re.findall(r"作業 (\d+)", "".join(parts)) == [str(number) for number in range(2000)]
    assert all(len(part.encode()) <= 16_000 and "of 2000" in part for part in parts)


@pytest.mark.parametrize("form", ["text", "mermaid"])
def test_the_sixty_first_step_is_announced(lab, form):
    note = lab.note("Long", "## Steps\n" + "".join(f"1. Stir {number}\n" for number in range(1, 62)))
    first, rest = every_part(lab, "get_note_steps", noteId=str(note.id), format=form)
    assert "steps 1-60 of 61" in first
    assert "Stir 61" not in first
    assert "Stir 61" in rest


def test_the_diagram_shows_hand_offs_and_escapes_labels(lab):
    reply = lab("get_note_steps", noteId=str(lab.note("Run", PROCEDURE).id), format="mermaid")
    lines = reply.split("flowchart TD\n")[1].removesuffix("\n```").splitlines()
    assert {'  n4(["ingot"])', "  n1 --> n4", "  n4 --> n5", "  n5 -.-> n7"} <= set(lines)
    assert "  n1 -.-> n5" not in lines
    assert '  n7["3. Press (2#34; die) #91;Ar#93; #60;b#62; #35;x"]' in lines


def test_labelled_uses_come_before_marked_mentions(lab):
    labelled = lab.note("Labelled", PROCEDURE)
    plain = lab.note("Plain", "Intro.\n\nWe used the ball mill today.")
    lab.note("Neither", "A ball rolled past the mill.")
    reply = lab("find_notes_using", text="Ball Mill")
    assert markers("noteId", reply) == [str(labelled.id), str(plain.id)]
    assert markers("blockId", reply) == [labelled.spans[2].id, plain.spans[1].id]
    assert reply.index("■ tool: planetary ball mill — 1 note") < reply.index("■ Plain-text mentions")
    assert lab("find_notes_using", text="ball mill", partial=False).startswith("No note")
    assert markers("noteId", lab("find_notes_using", text="planetary ball mill", partial=False)) == [str(labelled.id)]


def test_short_terms_and_numbers_match_whole(lab):
    lab.note("Wrong", "[attribute:: vacuum] [attribute:: 1873 K]")
    right = lab.note("Right", "[material:: Cu powder] [attribute:: 873 K]")
    for text in ("Cu", "873 K", "fine Cu powder"):
        assert markers("noteId", lab("find_notes_using", text=text)) == [str(right.id)]


def test_uses_and_mentions_page_as_one_list(lab):
    lab.import_files({f"{at}.md": ["[tool:: die]", "[tool:: big die]", "a die"][at % 3] for at in range(20)})
    ids = [one for part in every_part(lab, "find_notes_using", text="die", limit=3) for one in markers("noteId", part)]
    assert len(ids) == len(set(ids)) == 20


def test_entities_are_counted_across_spellings(lab):
    lab.note("A", "[tool:: Graphite die] [tool:: graphite  die] [material:: Cu]")
    lab.note("B", "[tool:: ｇｒａｐｈｉｔｅ die]")
    reply = lab("list_entities", minNotes=2)
    assert "- tool: Graphite die — 2 notes, 3 uses" in reply
    assert "Cu" not in reply
    assert len(markers("noteId", lab("find_notes_using", entityId=marker("entityId", reply)))) == 2


def test_entities_are_told_apart_and_joined_as_a_chemist_would(lab):
    lab.note("A", "[material:: Co] [material:: CO] [material:: $Bi_2Se_3$] [material:: Bi2Se3]")
    lab.note("B", "[attribute:: 873K] [attribute:: -20 °C] [attribute:: 2.5 h]")
    assert lab("list_entities", label="material").startswith("3 entities")
    found = {text: "■ attribute" in lab("find_notes_using", text=text) for text in ("873 K", "20 °C", "5 h")}
    assert found == {"873 K": True, "20 °C": False, "5 h": False}
