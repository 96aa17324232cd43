"""An argument is honoured or the reply says that it was not, and a long call reports progress."""

from contextlib import ExitStack
from functools import partial

import pytest

from benchmarks.stdio_client import connect_http
from knowledge.actions.operation import vault_lock
from knowledge.models import Relation
from tests.lab import wait_until
from tests.mindgraph.mind import Mind
from tests.served import origin_in, served
from tests.team.members import member, token_of


@pytest.fixture
def mind(lab):
    lab.use("mindgraph")
    return Mind(lab)


def test_what_an_action_does_not_use_is_named(lab, mind):
    reply = mind(
        "ingest",
        "document",
        document_uid=str(lab.note("Run").id),
        title="Other",
        chunk_overlap=0.2,
        layers=["epistemic"],
    )
    assert reply["unused_arguments"] == ["chunk_overlap", "title"]
    assert "Not used by this call: end_uid." in mind.text("retrieve", "text", query="run", end_uid="x", limit=3)
    assert "unused_arguments" not in mind("retrieve", "text", query="run", limit=3, k=3, agent_id="me")


def test_a_link_takes_a_new_weight_and_a_walk_its_limit(mind):
    ends = [mind.uid("capture", "observation", label) for label in ("Pellets crack", "The pump leaks", "Argon ran out")]
    hub = mind.uid("capture", "observation", "Hub", links=[{"uid": one, "weight": 0.2} for one in ends])
    mind("capture", "observation", reuse_uid=hub, links=[{"uid": ends[0], "weight": 0.9}, {"uid": ends[1]}])
    assert sorted(Relation.objects.values_list("importance", flat=True)) == [0.2, 0.2, 0.9]
    reply = mind("retrieve", "neighborhood", start_uid=hub, limit=2)
    assert (len(reply["nodes"]), reply["remark"]) == (2, "It stopped at limit, 2.")


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_call_that_waits_reports_progress(lab, transport):
    told = []

    async def hear(progress, total, message):
        told.append(progress)

    with ExitStack() as stack:
        if transport == "http":
            origin = origin_in(stack.enter_context(served(lab, "--no-jobs")))
            call = stack.enter_context(connect_http(f"{origin}/mcp?tools=mindgraph", token_of(member("editor"))))
        else:
            call = stack.enter_context(lab.connect("--tools", "mindgraph"))
        with vault_lock(lab.person.vault_id):
            arguments = {"action": "observation", "label": "It waits"}
            reply = call.portal.start_task_soon(
                partial(call.client.call_tool, "mindgraph_capture", arguments, progress_callback=hear)
            )
            wait_until(lambda: len(told) > 1)
        assert (reply.result(60).is_error, told[:2]) == (False, [1, 2])
