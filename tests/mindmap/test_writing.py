import io
import random
from uuid import UUID

import pytest

from knowledge.actions.materials import add_material
from knowledge.actions.mindmap import layout, links, maps
from knowledge.actions.mindmap.nodes import Content, update_node
from knowledge.actions.notes import set_state
from knowledge.actions.proposals import accept_proposal
from knowledge.actions.purging import purge
from knowledge.actions.undo import ConfirmRequired, undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.models import Change, Entity, Observation, Relation, State
from knowledge.refusals import Refusal


def test_a_node_comes_back_as_it_was_given(board):
    root = board.add("Seebeck effect")
    made = board(
        "create_node",
        title=" Peltier\neffect ",
        parent_id=root,
        relationship="reverse of",
        direction="to_parent",
        summary="Heat from current.",
        notes="# Long\n\ntext\n",
        tags=["physics", "physics ", " "],
        questions=["How large?"],
        status="exploring",
    )
    assert (made["edge"]["from"], made["edge"]["to"], made["edge"]["label"]) == (made["node"]["id"], root, "reverse of")
    assert made["node"] | {"id": ""} == {
        "id": "",
        "title": "Peltier effect",
        "summary": "Heat from current.",
        "tags": ["physics"],
        "status": "exploring",
        "provenance": "ai",
        "open_questions": ["How large?"],
        "has_notes": True,
    }
    assert board.node(made["node"]["id"])["notes"] == "# Long\n\ntext\n"
    assert [one["title"] for one in board("get_node", node_id=root)["parents"]] == ["Peltier effect"]


@pytest.mark.parametrize(
    ("first", "second", "is_duplicate"),
    [
        ("Grain boundary", "grain boundaries", True),
        ("Thermal conductivity", "Thermal conductivty", True),
        ("焼結温度", "焼結温度", True),
        ("焼結温度", "結晶成長", False),
        ("Sintering 873 K", "Sintering 973 K", False),
    ],
)
def test_near_duplicates_are_refused_with_candidates(board, first, second, is_duplicate):
    existing = board.add(first)
    if is_duplicate:
        refusal = board.refusal("create_node", map=board.id, title=second)
        assert (refusal["code"], refusal["details"]["candidates"][0]["id"]) == ("possible_duplicate", existing)
        elsewhere = board("create_map", title="Other")["map"]["id"]
        assert "similar_nodes" not in board("create_node", map=elsewhere, title=second)
    assert board("create_node", map=board.id, title=second, allow_duplicate=is_duplicate)["created"]


def test_errors_have_living_mindmaps_codes(board):
    node, other_map = board.add("A"), board("create_map", title="Thermal paste")["map"]["id"]
    elsewhere = board("create_node", map=other_map, title="B")["node"]["id"]
    cases = [
        ("not_found", "get_map", {"map": "optics"}),
        ("ambiguous", "get_map", {"map": "therm"}),
        ("not_found", "get_node", {"node_id": "n_0123456789"}),
        ("not_found", "get_node", {"node_id": board.id}),
        ("not_found", "delete_edge", {"edge_id": "e_1"}),
        ("invalid", "create_node", {"title": "No map"}),
        ("invalid", "create_node", {"title": "x" * 301, "map": board.id}),
        ("invalid", "create_node", {"title": "C", "map": other_map, "parent_id": node}),
        ("invalid", "create_node", {"title": "C", "map": board.id, "colour": "red"}),
        ("invalid", "create_edge", {"source_node_id": node, "target_node_id": node}),
        ("invalid", "create_edge", {"source_node_id": node, "target_node_id": elsewhere}),
        ("invalid", "add_source", {"node_id": node, "url": "javascript:alert(1)"}),
        ("invalid", "get_ai_context", {}),
        ("possible_duplicate", "create_map", {"title": "THERMAL paste"}),
    ]
    for code, tool, arguments in cases:
        refusal = board.refusal(tool, **arguments)
        assert (refusal["code"], sorted(refusal)) == (code, ["code", "details", "error"]), (tool, arguments)
    assert len(board.refusal("get_map", map="therm")["details"]["candidates"]) == 2


def test_an_assistant_enriches_a_persons_node_and_may_take_back_only_its_own(board):
    node = board.persons("Kiln", notes="Mine.", tags=["lab"])
    additions = {"append_notes": "More.", "add_tags": ["lab", "hot"], "add_questions": ["Why?"], "summary": "An oven."}
    enriched = board("update_node", node_id=node, status="understood", **additions)["node"]
    assert (enriched["notes"], enriched["tags"], enriched["provenance"]) == ("Mine.\n\nMore.", ["lab", "hot"], "user")
    replaced = board("update_node", node_id=node, notes="Mine.\n\nBetter.", tags=["lab"], summary="A furnace.")["node"]
    assert (replaced["notes"], replaced["tags"], replaced["summary"]) == ("Mine.\n\nBetter.", ["lab"], "A furnace.")


@pytest.mark.parametrize("change", [{"title": "Oven"}, {"summary": "Cold."}, {"notes": "Mine. Or not."}, {"tags": []}])
def test_replacing_a_persons_text_is_a_proposal(board, change):
    node = board.persons("Kiln", summary="Hot.", notes="Mine.", tags=["lab"])
    before = board.node(node)
    reply = board("update_node", node_id=node, **change)
    assert (reply["status"], board.node(node)) == ("proposed", before)
    accept_proposal(board.lab.person, UUID(reply["proposalId"]))
    assert change.items() <= board.node(node).items()


def test_deleting_previews_and_spares_children(board):
    root = board.add("Root")
    child = board.add("Child", root)
    board("add_source", node_id=root, url="https://a.invalid/")
    preview = board("delete_node", node_id=root)
    assert (preview["deleted"], preview["preview"]["edges_removed"], preview["preview"]["sources_removed"]) == (
        False,
        1,
        1,
    )
    whole = board("get_map", map=board.id)
    deleted = board("delete_node", node_id=root, confirm=True)
    left = board("get_map", map=board.id)
    assert ([one["id"] for one in left["nodes"]], left["edges"]) == ([child], [])
    undo_operation(board.lab.person, deleted["operationId"])
    assert [board("get_map", map=board.id)[key] for key in ("nodes", "edges")] == [whole["nodes"], whole["edges"]]


def test_an_assistants_node_that_a_person_added_to_is_protected_but_one_only_moved_is_not(board):
    person = board.lab.person
    moved, annotated, connected = board.add("Moved"), board.add("Annotated"), board.add("Connected")
    layout.move_nodes(person, {Entity.objects.get(id=moved).id: (500, 500)})
    update_node(person, annotated, Content(append_notes="Mine."))
    edge = links.create_edge(person, annotated, connected).edge.relation
    assert board("delete_node", node_id=moved, confirm=True)["deleted"]
    assert [board("delete_node", node_id=one, confirm=True)["status"] for one in (annotated, connected)] == [
        "proposed"
    ] * 2
    assert board("delete_edge", edge_id=str(edge.id))["status"] == "proposed"


def test_undoing_a_map_does_not_take_a_persons_words_with_it(board):
    made = board("create_map", title="Other")
    node = board("create_node", map="Other", title="Idea")["node"]["id"]
    update_node(board.lab.person, node, Content(append_notes="Mine."))
    assert "NOT APPLIED" in board.lab("undo_operation", operationId=made["operationId"], confirm=True)
    assert board.node(node)["notes"] == "Mine."


def test_undoing_a_move_leaves_a_later_status(board):
    node = board.add("Idea")
    move = layout.move_nodes(board.lab.person, {Entity.objects.get(id=node).id: (40, 50)})
    board("update_node", node_id=node, status="understood")
    undo_operation(board.lab.person, move.operation.id)
    assert [board.node(node)[key] for key in ("x", "y", "status")] == [0, 0, "understood"]


def test_an_edge_exists_once_whichever_way_it_leads(board):
    one, other = board.add("One"), board.add("Other")
    first = board("create_edge", source_node_id=one, target_node_id=other, label="causes")
    again = board("create_edge", source_node_id=other, target_node_id=one, label="follows")
    assert (first["created"], again["created"], again["edge"], again["operationId"]) == (
        True,
        False,
        first["edge"],
        None,
    )


def test_a_source_is_an_address_a_note_or_a_material_and_each_counts_once(board):
    lab, node = board.lab, board.add("Idea")
    note = lab.note("Run 1", folder="Private")
    material = add_material(lab.person, io.BytesIO(b"a,b"), "table.csv", folder="Private").material
    given = ["https://a.invalid/x?y=1", "mailto:lab@a.invalid", str(note.id), material.source_id]
    assert [board("add_source", node_id=node, url=one)["created"] for one in given * 2] == [True] * 4 + [False] * 4

    def sources():
        return [(one["kind"], one["title"]) for one in board("get_node", node_id=node)["sources"]]

    assert sources() == [("url", ""), ("url", ""), ("note", "Run 1"), ("material", "table.csv")]
    set_switches(lab.person, {"hidden_folders": "Private"})
    assert sources() == [("url", ""), ("url", "")]
    assert board.refusal("add_source", node_id=node, url=material.source_id)["code"] == "not_found"


def test_purging_a_cited_note_or_a_map_leaves_nothing_of_it(board):
    lab, node = board.lab, board.add("Zorbium", notes="zorbium")
    board.add("Child", node, relationship="zorbium")
    note = lab.note("Run")
    board("add_source", node_id=node, url=str(note.id))
    set_state(lab.person, [note.id], State.TRASHED)
    purge(lab.person, [note.id])
    assert board("get_node", node_id=node)["sources"] == []
    trashed = maps.edit_map(lab.person, board.id, state=State.TRASHED).map
    assert board.refusal("get_node", node_id=node)["code"] == "not_found"
    purge(lab.person, [trashed.id])
    assert [model.objects.count() for model in (Entity, Observation, Relation)] == [0, 0, 0]
    assert "zorbium" not in (str(list(Change.objects.values())) + lab("list_operations")).lower()


def test_long_notes_are_read_in_parts_and_replaced_only_once_read(board):
    text = "".join(f"{number} 焼結\n" for number in range(3000))
    node = board.add("Long", notes=text)
    assert "expected_version" in board.refusal("update_node", node_id=node, notes="short")["error"]
    read, part = "", {}
    while "version" not in part:
        part = board("get_node", node_id=node, notes_offset=len(read))["node"]
        read += part["notes"]
    assert read == text
    board("update_node", node_id=node, add_tags=["later"])
    assert (
        "VERSION_CONFLICT"
        in board.refusal("update_node", node_id=node, notes="x", expected_version=part["version"])["error"]
    )
    assert board("update_node", node_id=node, notes="x", expected_version=part["version"] + 1)["node"]["notes"] == "x"


def test_maps_are_no_part_of_memory(board):
    board.add("Quartz")
    board.lab.use("memory")
    assert board("read_graph")["entities"] == []
    board("remember", name="Quartz", entity_type="map")
    board.lab.use("mindmap")
    assert [one["title"] for one in board("list_maps")["maps"]] == ["Thermoelectrics"]
    assert len(board("search_nodes", query="quartz")["results"]) == 1


def test_a_persons_words_stay_protected_wherever_an_edit_moves_them(board):
    person, node = board.lab.person, board.add("Idea", notes="Para one.")
    update_node(person, node, Content(notes="Para one.\n\nI measured 873 K."))
    assert board("update_node", node_id=node, notes="Fixed.\n\nI measured 873 K.\n\nMore.")["updated"]
    moved = board("update_node", node_id=node, notes="I measured 873 K. Fixed.", add_tags=["a"])
    assert board("update_node", node_id=node, notes="I measured 873 K. Fixed.", add_tags=["a"]) == moved
    accept_proposal(person, UUID(moved["proposalId"]))
    assert board("update_node", node_id=node, notes="Gone.")["status"] == "proposed"
    assert "Written by a person:\n> I measured 873 K. Fixed." in board("get_ai_context", root_id=node)["context"]


@pytest.mark.parametrize("field", ["notes", "summary"])
@pytest.mark.parametrize("second", ["900 K", ""])
def test_an_undo_meets_a_later_edit_of_the_same_text(board, field, second):
    person, node = board.lab.person, board.persons("Idea", **{field: "873 K"})
    edits = [update_node(person, node, Content(**{field: text})).outcome.operation for text in (second, "973 K")]
    with pytest.raises(ConfirmRequired):
        undo_operation(person, edits[0].id)
    undo_operation(person, edits[0].id, confirm=True)
    assert board.node(node)[field] == "873 K"


def test_notes_read_back_as_written_after_any_series_of_edits(board):
    rng, node = random.Random(0), board.add("Idea")
    for _ in range(60):
        text = "\n\n".join(rng.choices(["a", "b", "a b", "c\nd", "e"], k=rng.randint(0, 5)))
        assert update_node(board.lab.assistant, node, Content(notes=text)).node.notes == text


def test_the_longest_summary_is_read_whole_and_a_cut_text_is_not_saved(board):
    long = {"summary": "あ" * 2000, "notes": "い" * 2000, "questions": ["う" * 2000]}
    parent = board.add("親" * 300, **long)
    board.add("子" * 300, parent, relationship="線" * 200, tags=[f"{at}" + "札" * 80 for at in range(10)], **long)
    pages = board.pages("get_node", node_id=parent)
    assert (pages[0]["node"]["summary"], [one for page in pages for one in page["node"]["questions"]]) == (
        long["summary"],
        long["questions"],
    )
    cut = board("get_map", map=board.id)["nodes"][0]["summary"]
    assert "not whole" in board.refusal("update_node", node_id=parent, summary=f"{cut} More.")["error"]


def test_what_comes_back_does_not_double_an_edge_or_a_title_unasked(board):
    ends, person = {"source_node_id": board.add("One"), "target_node_id": board.add("Other")}, board.lab.person
    deletion = board("delete_edge", edge_id=board("create_edge", **ends)["edge"]["id"])
    board("create_edge", **ends)
    with pytest.raises(ConfirmRequired):
        undo_operation(person, deletion["operationId"])
    maps.edit_map(person, board.id, state=State.ARCHIVED)
    assert "archived" in board.refusal("create_node", map=board.id, title="Late")["error"]
    board("create_map", title="Thermoelectrics")
    with pytest.raises(Refusal, match="POSSIBLE_DUPLICATE"):
        maps.edit_map(person, board.id, state=State.LIVE)
