"""Seeded random work on several branches, held against what was read at each moment."""

import random
from contextlib import suppress

import pytest
from django.utils import timezone

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.vaults import set_switches
from knowledge.models import Branch, Change, Operation
from tests.lab import quick_then_release
from tests.memory.generators import Generators
from tests.memory.graphs import graph, pages
from tests.tools.test_promises import furnish

# fmt: off
EDITS = {
    "remember": 6, "create_entities_force": 2, "create_relations": 5, "add_observations": 5, "delete_entities": 2,
    "delete_observations": 2, "delete_relations": 2, "merge_entities": 1, "set_relation_importance": 2,
    "session_end": 1, "rewind": 1, "restore_state_at": 1, "clear_graph": 0.3,
}
# fmt: on
EVERYTHING = EDITS | {
    "create_branch": 2,
    "switch_branch": 4,
    "merge_branch": 3,
    "delete_branch": 0.5,
    "undo_operation": 2,
}


@pytest.fixture(params=quick_then_release(0, 1, 2))
def generators(request, lab, memory):
    furnish(lab)
    generators = Generators(lab, random.Random(request.param))
    generators.furnish()
    # Half the calls would otherwise end as proposals, which change nothing.
    set_switches(lab.person, {"assistants_edit_directly": True})
    return generators


def act(lab, generators, weights, **options):
    tool = generators.rng.choices(list(weights), list(weights.values()))[0]
    # With everything deleted, a generator may have no row to choose.
    with suppress(IndexError):
        try:
            lab(tool, **getattr(generators, tool)() | options)
        except ToolRefused as refusal:
            assert "_ERROR" not in str(refusal)  # noqa: PT017


def contents(memory, tool, **arguments):
    return [(reply["entities"], reply["relations"]) for reply in pages(memory, tool, **arguments)]


def live_branches():
    return {None: "main"} | dict(Branch.objects.filter(state="live").values_list("id", "name"))


def test_the_state_at_any_past_moment_is_what_was_read_then(lab, memory, generators):
    seen = []
    for _ in range(70):
        act(lab, generators, EVERYTHING)
        read = {key: contents(memory, "read_graph", branch=name) for key, name in live_branches().items()}
        for name in live_branches().values():
            counted, listed = memory("reload", branch=name), memory("read_graph", branch=name)
            assert all(counted[key] == listed[key] for key in ("entity_count", "relation_count"))
        seen.append((timezone.now().isoformat(), read))
    assert len({repr(read) for _, read in seen}) > 25
    branches = live_branches()
    for moment, read in seen:
        for key in read.keys() & branches.keys():
            assert contents(memory, "get_state_at", timestamp=moment, branch=branches[key]) == read[key]
    for moment, read in generators.rng.sample(seen, 8):
        history = Operation.objects.count(), Change.objects.count()
        memory("restore_state_at", timestamp=moment, branch="main")
        assert contents(memory, "read_graph", branch="main") == read[None]
        assert (Operation.objects.count(), Change.objects.count()) >= history


def all_that_main_shows(lab, memory):
    shown = [contents(memory, "read_graph", branch="main")]
    for word in ("quartz", "zirconia", "焼結", "Sample"):
        found = memory("recall", depth="shallow", query=word, max_tokens=4000, branch="main")
        shown += [
            sorted(filter(None, found.splitlines())),
            memory("find_similar", name=word, threshold=0.1, branch="main"),
        ]
    relations = memory("get_weak_relations", max_weight=1, limit=200, branch="main")["items"]
    shown.append({one["relation_id"]: one["components"]["explicit"] for one in relations})
    shown.append(memory("recall", depth="shallow", branch="main"))
    shown.append(memory("get_entity_history", entity_name="Mill", branch="main"))
    changed = memory("diff_timerange", start="2000-01-01", branch="main")
    return [*shown, changed["event_count"], changed["entities"]]


def as_sets(found):
    return {name: set(texts) for name, texts in found[0].items()}, set(found[1])


def test_nothing_on_a_branch_shows_on_main_before_the_merge(lab, memory, generators):
    for _ in range(3):
        act(lab, generators, {"create_relations": 1})
    before = all_that_main_shows(lab, memory)
    memory("create_branch", name="try")
    for _ in range(25):
        act(lab, generators, EDITS)
        assert all_that_main_shows(lab, memory) == before
    memory("remember", name="Made on the branch", entity_type="concept")
    on_branch = graph(memory)
    assert on_branch != graph(memory, branch="main")
    memory("merge_branch")
    assert as_sets(graph(memory, branch="main")) == as_sets(on_branch) == as_sets(graph(memory))


def test_a_merge_gives_main_what_the_branch_saw_though_both_went_on(lab, memory, generators):
    memory("create_branch", name="try")
    both = {name: weight for name, weight in EDITS.items() if name not in ("rewind", "restore_state_at", "clear_graph")}
    for _ in range(4):
        for _ in range(15):
            act(lab, generators, both, branch=generators.rng.choice(["main", "try"]))
        (seen, seen_relations), before = as_sets(graph(memory, branch="try")), graph(memory, branch="main")
        merged = memory("merge_branch", source="try")
        entities, relations = as_sets(graph(memory, branch="main"))
        # Main may gain more: what hung on an entity that it deleted joins the one that it made under that name.
        assert entities.keys() == seen.keys()
        assert all(entities[name] >= seen[name] for name in seen)
        assert relations >= seen_relations
        assert as_sets(graph(memory, branch="try")) == (entities, relations)
        if merged["operationId"]:
            undo = lab("undo_operation", operationId=merged["operationId"], confirm=True)
            assert graph(memory, branch="main") == before
            assert as_sets(graph(memory, branch="try")) == (seen, seen_relations)
            lab("undo_operation", operationId=undo.split("operationId: ")[-1].split()[0], confirm=True)
