"""The ways of the official server that a client may rely on, for runs that lack that server."""

import json

import pytest

from mcpbridge.dispatch import dispatch


@pytest.fixture
def call(lab):
    lab.use("memory-basic")
    return lambda tool, **arguments: dispatch(lab.tools, lab.assistant, tool, arguments)


def entity(name, *observations):
    return {"name": name, "entityType": "t", "observations": [*observations]}


def test_a_relation_may_come_before_its_ends_and_goes_with_them(call):
    link = {"from": "A", "to": "B", "relationType": "knows"}
    assert call("create_relations", relations=[link]).text == json.dumps([link], indent=2)
    call("create_entities", entities=[entity("B", "Tea")])
    assert call("search_nodes", query="TE").structured == {"entities": [entity("B", "Tea")], "relations": [link]}
    assert call("delete_entities", entityNames=["A"]).text == "Entities deleted successfully"
    assert call("open_nodes", names=["A", "B", "b"]).structured == {"entities": [entity("B", "Tea")], "relations": []}


def test_one_unknown_name_fails_the_whole_call(call):
    call("create_entities", entities=[entity("A")])
    reply = call("add_observations", observations=[{"entityName": name, "contents": ["x"]} for name in "AZ"])
    assert (reply.is_error, reply.text) == (True, "Entity with name Z not found")
    assert call("search_nodes", query="").structured["entities"] == [entity("A")]


def test_a_name_given_twice_is_one_entity_and_no_text_is_dropped(call):
    call("create_entities", entities=[entity("A", "first\0"), entity("A", "second\ud800")])
    assert call("read_graph").structured["entities"] == [entity("A", "first\ufffd", "second\ufffd")]


def test_the_resource_is_the_whole_graph(lab):
    with lab.connect("--tools", "memory-basic") as call:
        call("create_entities", entities=[{"name": "焼結", "entityType": "method", "observations": ["Hot."]}])
        [contents] = call.portal.call(call.client.read_resource, "memory://knowledge-graph").contents
        assert (contents.text, "焼結" in contents.text) == (call("read_graph"), True)
