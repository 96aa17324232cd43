import json

import pytest

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.mindmap.nodes import Content, create_node


class Board:
    """One map, and the mind map tools with their replies decoded."""

    def __init__(self, lab):
        self.lab = lab
        lab.use("mindmap")
        self.id = self("create_map", title="Thermoelectrics")["map"]["id"]

    def __call__(self, tool, /, **arguments):
        text = self.lab(tool, **arguments)
        assert len(text.encode()) <= 16_000
        return json.loads(text)

    def refusal(self, tool, /, **arguments):
        with pytest.raises(ToolRefused) as raised:
            self(tool, **arguments)
        return json.loads(str(raised.value))

    def add(self, title, parent=None, **fields):
        place = {"parent_id": parent} if parent else {"map": self.id}
        return self("create_node", title=title, **place | fields)["node"]["id"]

    def persons(self, title, **fields):
        return str(create_node(self.lab.person, Content(title=title, **fields), map_reference=self.id).node.entity.id)

    def node(self, node_id):
        return self("get_node", node_id=node_id)["node"]

    def pages(self, tool, /, **arguments):
        replies = [self(tool, **arguments)]
        while "nextOffset" in replies[-1]:
            replies.append(self(tool, **arguments, offset=replies[-1]["nextOffset"]))
        return replies
