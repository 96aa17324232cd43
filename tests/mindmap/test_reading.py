import itertools
import random

import networkx

from benchmarks.mindmap import run_task
from knowledge.actions.mindmap import layout, maps
from knowledge.models import State
from knowledge.queries.mindmap.nodes import place_of, whole_map
from knowledge.text.tree_layout import NODE_HEIGHT, NODE_WIDTH, tidy


def titles(reply, key="nodes"):
    return [one["title"] for one in reply[key]]


def overlapping(places):
    pairs = itertools.combinations(places, 2)
    return [(a, b) for a, b in pairs if abs(a[0] - b[0]) < NODE_WIDTH and abs(a[1] - b[1]) < NODE_HEIGHT]


def test_the_sixteen_call_task_runs_ten_times_over_stdio(lab):
    with lab.connect("--tools", "mindmap") as session:
        timed = [run_task(session, f"Round {number}") for number in range(10)]
        result = session.result("get_map", map="nothing")
    assert [len(calls) for calls in timed] == [16] * 10
    assert (result.is_error, result.structured_content["code"]) == (True, "not_found")


def test_search_wants_every_word_and_puts_titles_first(board):
    board.add("Heat treatment", notes="Annealing relieves stress in the grains.")
    board.add("Annealing schedule", tags=["furnace"])
    board.add("Annealing")
    board.add("焼結温度")

    def found(query):
        return titles(board("search_nodes", query=query), "results")

    assert found("annealing") == ["Annealing", "Annealing schedule", "Heat treatment"]
    assert (found("anneal furn"), found("annealed grain"), found("焼結")) == (
        ["Annealing schedule"],
        ["Heat treatment"],
        ["焼結温度"],
    )
    assert found("node") == found("thermoelectrics") == []
    assert "nearest" in board("search_nodes", query="annealing zzz")["remark"]
    [hit] = board("search_nodes", query="stress")["results"]
    assert (hit["matched"], hit["map_title"], "relieves stress" in hit["snippet"]) == (
        ["notes"],
        "Thermoelectrics",
        True,
    )


def test_an_archived_map_is_listed_and_searched_only_when_asked_for(board):
    board.add("Quartz")
    board("create_map", title="Later")
    assert titles(board("list_maps"), "maps") == ["Later", "Thermoelectrics"]
    board.add("Alumina")
    assert [(one["title"], one["node_count"]) for one in board("list_maps")["maps"]] == [
        ("Thermoelectrics", 2),
        ("Later", 0),
    ]
    maps.edit_map(board.lab.person, board.id, state=State.ARCHIVED)
    assert [len(board("list_maps", include_archived=asked)["maps"]) for asked in (False, True)] == [1, 2]
    assert [len(board("search_nodes", query="quartz", map=named)["results"]) for named in ("", "thermo")] == [0, 1]


def test_branches_agree_with_networkx(board):
    rng, graph = random.Random(1), networkx.DiGraph()
    ids = [board.add(f"Idea {number}") for number in range(14)]
    graph.add_nodes_from(ids)
    for source, target in (rng.sample(ids, 2) for _ in range(22)):
        if board("create_edge", source_node_id=source, target_node_id=target)["created"]:
            graph.add_edge(source, target)
    for root in ids:
        expected = [
            ({}, networkx.descendants(graph, root)),
            ({"depth": 2}, networkx.single_source_shortest_path_length(graph, root, 2)),
            ({"direction": "ancestors", "depth": 1}, networkx.ancestors(graph, root)),
        ]
        for options, others in expected:
            branch = board("get_branch", node_id=root, **options)
            assert {one["id"] for one in branch["nodes"]} == {root, *others}
            assert {(one["from"], one["to"]) for one in branch["edges"]} == set(graph.subgraph({root, *others}).edges)


def test_context_tells_who_made_what_and_keeps_notes_from_passing_for_nodes(board):
    root = board.persons("Kiln", notes="## Not a node", questions=["How hot?"])
    child = board.add("Glaze", root, relationship="fires")
    board("add_source", node_id=child, url="https://a.invalid/", title="Glazes")
    context = board("get_ai_context", root_id=root)["context"]
    assert [line for line in context.splitlines() if line.startswith("## ")] == ["## Kiln", "## Glaze"]
    for told in ("by a person", "by an assistant", "How hot?", "Glaze (fires)", "Glazes https://a.invalid/"):
        assert told in context
    assert board("get_ai_context", root_id=root, include_descendants=False)["node_count"] == 1
    assert titles(board("get_ai_context", root_id=root, node_ids=[child], format="json")["context"]) == ["Glaze"]


def test_a_large_map_comes_in_pages_with_nothing_left_out(board):
    root = board.add(
        "Root", notes="\x01" * 9000, summary="語" * 2000, questions=[f"{at} " + "問" * 900 for at in range(12)]
    )
    ids = [root, *(board.add(f"Idea {number}", root, summary="word " * 150) for number in range(45))]
    pages = board.pages("get_map", map=board.id, include_notes=True)
    assert [one["id"] for page in pages for one in page["nodes"]] == ids
    assert (len(pages) > 2, sum(len(page["edges"]) for page in pages)) == (True, 45)
    context = "".join(page["context"] for page in board.pages("get_ai_context", map=board.id))
    assert context.count("\n## ") == len(ids)
    assert sum(len(page["node"]["questions"]) for page in board.pages("get_node", node_id=root)) == 12


def test_new_and_tidied_nodes_never_overlap(board):
    rng, ids = random.Random(2), [board.add("Root")]
    for number in range(25):
        ids.append(
            board.add(f"Idea {number}", rng.choice([None, *ids]), direction=rng.choice(["from_parent", "to_parent"]))
        )

    def places():
        on_map = maps.find_map(board.lab.person, board.id)
        return [place_of(node.entity.layout) for node in whole_map(board.lab.person, on_map).nodes]

    assert overlapping(before := places()) == []
    layout.tidy_map(board.lab.person, board.id)
    assert (overlapping(places()), places() != before) == ([], True)


def test_tidy_takes_rings_and_long_chains():
    for seed in range(30):
        graph = networkx.gnm_random_graph(25, 30, seed=seed, directed=True)
        assert overlapping(tidy(list(graph), graph.edges).values()) == []
    assert len({y for _, y in tidy(range(5000), itertools.pairwise(range(5000))).values()}) == 1
