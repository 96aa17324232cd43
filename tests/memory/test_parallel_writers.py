"""Real server processes writing at once."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.lab import quick_then_release

each_toolset = pytest.mark.parametrize("toolset", ["memory", "memory-basic"])


def add(call, text):
    call("add_observations", observations=[{"entityName": "Log", "contents": [text]}])


def create(call):
    call("create_entities", entities=[{"name": "Log", "entityType": "entity", "observations": []}])


def stored(lab):
    lab.use("memory-basic")
    (entity,) = json.loads(lab("read_graph"))["entities"]
    return sorted(entity["observations"])


@each_toolset
@pytest.mark.parametrize("count", quick_then_release(40, 200))
def test_two_processes_adding_observations_lose_none(lab, toolset, count):
    def work(writer):
        with lab.connect("--tools", toolset) as call:
            create(call)
            for number in range(count):
                add(call, f"{writer} {number}")

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(work, "ab"))
    assert stored(lab) == sorted(f"{writer} {number}" for writer in "ab" for number in range(count))


@each_toolset
def test_20_parallel_calls_on_one_connection_lose_none(lab, toolset):
    texts = [f"call {number}" for number in range(20)]
    with lab.connect("--tools", toolset) as call, ThreadPoolExecutor(20) as threads:
        list(threads.map(lambda _: create(call), texts))
        list(threads.map(lambda text: add(call, text), texts))
    assert stored(lab) == sorted(texts)


def test_each_process_has_its_own_branch_and_sees_the_others_writes(lab):
    with lab.connect("--tools", "memory") as first, lab.connect("--tools", "memory", "--read-only") as second:
        assert "Nothing in memory matches" in second("recall", query="quartz")
        first("create_branch", name="try")
        first("remember", name="Tube", entity_type="concept", observations=["quartz"])
        assert json.loads(second("get_current_branch")) == {"branch": "main"}
        assert "Tube" not in second("recall", query="quartz")
        second("switch_branch", name="try")
        assert "Tube" in second("recall", query="quartz")
