"""The same seeded random calls go to us and to @modelcontextprotocol/server-memory, both over stdio."""

import os
import random

import pytest

from benchmarks.stdio_client import connect

SERVER = os.environ.get("GRAPHIUM_TEST_MEMORY_SERVER")
pytestmark = pytest.mark.skipif(not SERVER, reason="GRAPHIUM_TEST_MEMORY_SERVER names no executable")

NAMES = [
    "Ada",
    "ada",
    "Ada ",
    "",
    " ",
    "焼結",
    "İzmir",
    "ΟΔΟΣ",
    "é",
    "e\u0301",
    "[110]",
    "null",
    "a%b_c",
    "😀",
    "x" * 3000,
]
TEXTS = [*NAMES, 'say "hi"\\', "two\nlines\t\x1f\x7f\u2028", "Straße", '{"a": 1}', "ADA likes tea", "</script>"]
QUERIES = [
    "",
    " ",
    "ada",
    "A",
    "焼",
    "i̇",
    "οδος",
    "σ",
    "%",
    "_",
    "\\",
    "\n",
    "STRASSE",
    "ß",
    "a\na",
    "person",
    "é",
    "zz",
]
MALFORMED = [None, 3, "[]", {}, [3], [{}], [None], [{"name": "Ada"}]]


class Calls:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def next(self):
        weights = {"create_entities": 4, "create_relations": 4, "add_observations": 4, "search_nodes": 3}
        tools = [name for name in vars(Calls) if not name.startswith("_") and name != "next"]
        tool = self.rng.choices(tools, [weights.get(name, 2) for name in tools])[0]
        arguments = getattr(self, tool)()
        if (dice := self.rng.random()) < 0.03:
            arguments["unknown"] = 1
        elif dice < 0.08:
            arguments = {name: self.rng.choice(MALFORMED) for name in arguments}
        elif dice < 0.09:
            arguments = {}
        return tool, arguments

    def _some(self, options):
        return self.rng.choices(options, k=self.rng.randint(0, 3))

    def _relations(self, count):
        ends = self.rng.choice([NAMES, NAMES[:4]])
        return [
            {"from": self.rng.choice(ends), "to": self.rng.choice(ends), "relationType": self.rng.choice(["knows", ""])}
            for _ in range(self.rng.randint(0, count))
        ]

    def create_entities(self):
        # A name given twice in one call is the one place where we differ: that server stores two entities of it.
        names = dict.fromkeys(self._some(NAMES))
        types = ["person", "Person", ""]
        return {
            "entities": [
                {"name": name, "entityType": self.rng.choice(types), "observations": self._some(TEXTS)}
                for name in names
            ]
        }

    def create_relations(self):
        return {"relations": self._relations(4)}

    def add_observations(self):
        return {"observations": [{"entityName": name, "contents": self._some(TEXTS)} for name in self._some(NAMES)]}

    def delete_entities(self):
        return {"entityNames": self._some(NAMES)}

    def delete_observations(self):
        return {
            "deletions": [{"entityName": name, "observations": self._some(TEXTS) * 2} for name in self._some(NAMES)]
        }

    def delete_relations(self):
        return {"relations": self._relations(8)}

    def read_graph(self):
        return {}

    def search_nodes(self):
        return {"query": self.rng.choice(QUERIES)}

    def open_nodes(self):
        return {"names": self._some(NAMES)}


def reply_of(call, tool, arguments):
    """The words of a complaint about arguments are each server's SDK's own."""
    result = call.result(tool, **arguments)
    texts = [part.text for part in result.content]
    if result.is_error and texts[0].startswith(("INVALID_ARGUMENT", "MCP error -32602")):
        return "invalid"
    return bool(result.is_error), texts, result.structured_content


def shape(schema):
    kept = {key: schema[key] for key in ("type", "required") if key in schema}
    kept |= {"items": shape(schema["items"])} if "items" in schema else {}
    return kept | {"properties": {name: shape(child) for name, child in schema.get("properties", {}).items()}}


@pytest.fixture
def servers(lab):
    env = {"HOME": str(lab.scratch), "MEMORY_FILE_PATH": str(lab.scratch / "memory.jsonl")}
    with lab.connect("--tools", "memory-basic") as ours, connect([SERVER], env, mode="legacy") as theirs:
        yield ours, theirs


def test_the_tools_have_the_same_arguments_and_results(servers):
    ours, theirs = (
        {tool.name: (shape(tool.input_schema), shape(tool.output_schema)) for tool in call.tools()} for call in servers
    )
    assert ours == theirs


@pytest.mark.parametrize("seed", range(3))
def test_the_replies_agree(lab, servers, seed):
    calls, (ours, theirs) = Calls(seed), servers
    for number in range(500):
        tool, arguments = calls.next()
        assert reply_of(ours, tool, arguments) == reply_of(theirs, tool, arguments), (number, tool, arguments)
    graph = reply_of(theirs, "read_graph", {})
    assert reply_of(ours, "read_graph", {}) == graph
    assert graph[2]["entities"]
    assert graph[2]["relations"]
    exported = lab.run("memory", "export", "--format", "jsonl").stdout
    (lab.scratch / "memory.jsonl").write_text(exported, encoding="utf-8")
    assert reply_of(theirs, "read_graph", {}) == graph
