"""The typed reasoning tools by their short names, with replies decoded."""

import json

import pytest

from benchmarks.stdio_client import ToolRefused


class Mind:
    def __init__(self, call):
        self.lab = call

    def text(self, tool, action, /, **arguments):
        reply = self.lab(f"mindgraph_{tool}", action=action, **arguments)
        assert len(reply.encode()) <= 16_000
        return reply

    def __call__(self, tool, action, /, **arguments):
        as_json = {"format": "json"} if tool not in ("capture", "reason") else {}
        return json.loads(self.text(tool, action, **as_json, **arguments))

    def uid(self, tool, action, label, /, **arguments):
        return self(tool, action, label=label, **arguments)["uid"]

    def refusal(self, tool, action, /, **arguments):
        with pytest.raises(ToolRefused) as raised:
            self(tool, action, **arguments)
        return json.loads(str(raised.value))

    def pages(self, action, /, **arguments):
        replies = [self("retrieve", action, **arguments)]
        while "nextOffset" in replies[-1]:
            replies.append(self("retrieve", action, **arguments, offset=replies[-1]["nextOffset"]))
        return replies

    def nodes(self, action, /, **arguments):
        return [node for page in self.pages(action, **arguments) for node in page["nodes"]]

    def labels(self, action, /, **arguments):
        return [node["label"] for node in self.nodes(action, **arguments)]

    def ingest(self, output, /, **arguments):
        """Returns the document's uid, and the reply to the answer."""
        task = self("ingest", "document", **arguments)
        return task["document_uid"], self("ingest", "submit", task_id=task["task_id"], output=output)


def drawn(kind, label, quote=""):
    return {"type": kind, "label": label, "quote": quote}
