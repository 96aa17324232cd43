import itertools
import json
import math
import random
from datetime import timedelta
from unittest import mock

import networkx
import pytest
from django.utils import timezone

from knowledge.actions.notes import edit_note
from knowledge.actions.reasoning.placing import NewNode, Placer
from knowledge.actions.reasoning.recording import record
from knowledge.models import Entity, Relation
from tests.lab import claim
from tests.mindgraph.mind import drawn

KINDS = ("SUPPORTS", "DEPENDS_ON", "RELEVANT_TO")


def random_graph(mind, seed):
    """Nodes may be joined several times, by different types and in both directions. Weights of 1 cost nothing."""
    rng, graph = random.Random(seed), networkx.MultiDiGraph()

    def write(draft):
        placer = Placer(draft)
        nodes = [placer.add(NewNode("Observation", f"Node {number}")) for number in range(9)]
        graph.add_nodes_from(str(node.id) for node in nodes)
        for _ in range(20):
            (one, other), kind, weight = (
                rng.sample(nodes, 2),
                rng.choice(KINDS),
                rng.choice([1, 0.5, rng.uniform(0.05, 1)]),
            )
            if not graph.has_edge(str(one.id), str(other.id), kind):
                graph.add_edge(str(one.id), str(other.id), kind, cost=-math.log(weight))
                placer.relate(one, other, kind, weight=weight)
        return {}

    record(mind.lab.assistant, "capture", write)
    return rng, graph


def as_walked(graph, direction, excluded):
    walked = networkx.MultiDiGraph()
    walked.add_nodes_from(graph)
    for one, other, kind, cost in graph.edges(keys=True, data="cost"):
        if kind not in excluded:
            ways = {"outgoing": [(one, other)], "incoming": [(other, one)], "both": [(one, other), (other, one)]}
            walked.add_edges_from(ways[direction], cost=cost)
    return walked


@pytest.mark.parametrize("seed", range(6))
def test_walks_agree_with_networkx(mind, seed):
    rng, graph = random_graph(mind, seed)
    for direction, excluded, depth in itertools.product(
        ("outgoing", "incoming", "both"), ([], ["SUPPORTS"]), (1, 2, 3, 4, 8)
    ):
        walked, (start, end) = as_walked(graph, direction, excluded), rng.sample(list(graph), 2)
        route = {"start_uid": start, "direction": direction, "exclude_edge_types": excluded, "max_depth": depth}
        every = networkx.all_simple_edge_paths(walked, start, end, cutoff=depth)
        costs = sorted(sum(walked.edges[edge]["cost"] for edge in path) for path in every)
        paths = [path for page in mind.pages("top_k_paths", end_uid=end, k=7, **route) for path in page["paths"]]
        assert [path["cost"] for path in paths] == pytest.approx(costs[:7])
        assert len({tuple(edge["uid"] for edge in path["edges"]) for path in paths}) == len(paths)
        for path in paths:
            uids = [node["uid"] for node in path["nodes"]]
            assert (uids[0], uids[-1], networkx.is_simple_path(walked, uids)) == (start, end, True)
            assert sum(-math.log(edge["weight"]) for edge in path["edges"]) == pytest.approx(path["cost"])
        if depth == 8 and costs:
            cheapest = networkx.dijkstra_path_length(walked, start, end, "cost")
            assert mind("retrieve", "path", end_uid=end, **route)["paths"][0]["cost"] == pytest.approx(cheapest)
        assert mind("retrieve", "top_k_paths", end_uid=end, k=7, max_cost=0.9, **route)["total"] == sum(
            cost <= 0.9 for cost in costs[:7]
        )
        pages = mind.pages("neighborhood", **route)
        depths = networkx.single_source_shortest_path_length(walked, start, depth)
        assert {node["uid"]: node["depth"] for page in pages for node in page["nodes"]} == depths
        assert {(edge["from_uid"], edge["to_uid"], edge["edge_type"]) for page in pages for edge in page["edges"]} == {
            edge for edge in graph.subgraph(depths).edges(keys=True) if edge[2] not in excluded
        }


def test_a_path_reads_only_the_edges_around_its_ends(mind):
    uids = []

    def write(draft):
        placer = Placer(draft)
        nodes = [placer.add(NewNode("Observation", f"Node {number}")) for number in range(60)]
        for one, other in itertools.pairwise(nodes):
            placer.relate(one, other, "SUPPORTS", weight=0.5)
        uids[:] = [str(node.id) for node in nodes]
        return {}

    record(mind.lab.assistant, "capture", write)
    with mock.patch.object(Relation, "from_db", wraps=Relation.from_db) as loaded:
        [path] = mind("retrieve", "path", start_uid=uids[20], end_uid=uids[26])["paths"]
    assert [node["uid"] for node in path["nodes"]] == uids[20:27]
    assert 6 <= len({call.args[2][0] for call in loaded.call_args_list}) <= 14
    assert not mind("retrieve", "path", start_uid=uids[20], end_uid=uids[27])["paths"]


def test_context_adds_the_cheapest_neighbours_within_its_bounds(mind):
    far = mind.uid("capture", "observation", "Far")
    strong = mind.uid("capture", "observation", "Strong", links=[{"uid": far, "weight": 0.9}])
    weak = mind.uid("capture", "observation", "Weak")
    mind("capture", "observation", label="Quartz", links=[{"uid": weak, "weight": 0.2}, {"uid": strong, "weight": 0.9}])
    bounds = [
        {},
        {"graph_expansion_limit": 2},
        {"graph_max_depth": 1},
        {"graph_expansion_limit": 0},
        {"include_graph": False},
    ]
    assert [mind.labels("context", query="quartz", **bound)[1:] for bound in bounds] == [
        ["Strong", "Far", "Weak"],
        ["Strong", "Far"],
        ["Strong", "Weak"],
        [],
        [],
    ]


def test_a_search_finds_nodes_notes_files_and_checked_claims_and_names_their_sources(mind):
    lab = mind.lab
    lab.import_files({"Run.md": "Intro.\n\nThe quartz cracked.", "table.txt.csv": "quartz,1"})
    lab.run_jobs()
    note = lab.note("Later", "Quartz cracked again.")
    lab.claims(note, claim("Quartz cracks", evidenceSpan="cracked again"))
    mind("reason", "anomaly", label="Odd", summary="The quartz glowed.")
    found = {one["label"]: one for one in mind.nodes("hybrid", query="quartz")}
    assert set(found) == {"Odd", "Run", "Later", "Quartz cracks", "table.txt.csv"}
    assert (found["Run"]["passage"], found["Quartz cracks"]["sources"][0]["uid"]) == (
        "The quartz cracked.",
        str(note.id),
    )
    assert set(mind.labels("context", query="quartz", include_documents=False)) == {"Odd", "Quartz cracks"}
    assert f"blockId: {found['Run']['blockId']}" in mind.text("retrieve", "text", query="quartz")
    assert "by words only" in mind("retrieve", "semantic", query="quartz")["remark"]
    assert mind("retrieve", "read", start_uid=found["table.txt.csv"]["uid"])["text"] == "quartz,1"


def test_the_three_clocks(mind):
    old = mind.uid(
        "capture", "observation", "Kiln in room 1", props={"valid_until": "2024-06-01", "as_of": "2024-01-10"}
    )
    mind(
        "capture",
        "observation",
        label="Kiln in room 2",
        supersedes_uid=old,
        props={"valid_from": "2024-06-02", "as_of": "2024-07-01"},
    )
    Entity.objects.filter(id=old).update(created_at=timezone.now() - timedelta(days=30))
    clocks = [
        {},
        {"valid_at": "2024-06-01T12:00"},
        {"valid_at": "2025-01-01"},
        {"as_of": "2024-01-10"},
        {"known_on": "last week"},
        {"known_on": "2020-01-01"},
    ]
    assert ["".join(label[-1] for label in mind.labels("context", query="kiln", **clock)) for clock in clocks] == [
        "2",
        "1",
        "2",
        "1",
        "1",
        "",
    ]


def test_weak_and_stale(mind):
    lab = mind.lab
    note = lab.note("Run", "Perhaps the die was wet. It cracked badly.")
    wikis = [claim("Located", evidenceSpan="cracked badly"), claim("Unlocated")]
    mind.ingest(
        {"wikis": wikis, "nodes": [drawn("Hypothesis", "Wet die", "the die was wet")]}, document_uid=str(note.id)
    )
    premise = mind("reason", "claim", claim={"label": "Backed"}, evidence=[{"label": "Seen"}])["uid"]
    mind(
        "reason",
        "claim",
        claim={"label": "Doubted", "confidence": 0.2},
        links=[{"uid": premise, "edge_type": "DERIVED_FROM"}],
    )
    assert [(one["label"], one["why"]) for one in mind.nodes("weak_claims")] == [
        ("Doubted", "low confidence, no evidence"),
        ("Unlocated", "no evidence"),
    ]
    assert mind.labels("stale_derivations") == []
    edit_note(lab.person, note.id, body="It cracked badly.")
    mind("reason", "claim", label="Better", supersedes_uid=premise)
    assert set(mind.labels("stale_derivations")) == {"Wet die", "Doubted", "Located", "Unlocated"}


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("most", [512, 1500, 24_000])
def test_replies_are_bounded_and_drop_only_whole_items(mind, form, most):
    uids = [mind.uid("commit", "goal", f"Goal {number}", summary="語" * 40 * number) for number in range(30)]
    offset, seen = 0, []
    while offset < len(uids):
        reply = mind.text("retrieve", "active_goals", format=form, max_output_chars=most, offset=offset)
        assert len(reply) <= most
        assert form == "text" or json.loads(reply)
        seen += (shown := [uid for uid in reversed(uids) if uid in reply])
        offset += len(shown)
        assert shown
        assert str(offset) in reply[-200:] or offset == len(uids)
    assert seen == uids[::-1]


def test_a_long_text_is_read_in_parts(mind):
    body = "".join(f"{number} 焼結\n" for number in range(4000))
    pages = mind.pages("read", start_uid=str(mind.lab.note("Long", body).id))
    assert (len(pages) > 1, "".join(page["text"] for page in pages)) == (True, body)
