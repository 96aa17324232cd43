"""Random arguments for the coding tools. They call as a token does, so that no file is read."""

from dataclasses import replace

from knowledge.models import Entity
from tests.mindgraph import generators


class Generators(generators.Generators):
    feeders = ("mindgraph_capture", "mindgraph_sync", "mindgraph_sync", "mindgraph_code")

    def furnish(self):
        self.lab.assistant = replace(self.lab.assistant, token_id=1)
        super().furnish()

    def mindgraph_code(self):
        action, name = self.rng.choice(["anchor", "anchor", "recall", "expand", "affected"]), self.rng.choice("abcdefg")
        return {
            "action": action,
            "repo": "kiln",
            "code_refs": [f"{name}.py#heat"],
            "task_uid": self.rng.choice(self.tasks),
        }

    def mindgraph_sync(self):
        running = Entity.objects.filter(
            type="Execution", status="running", state="live", details__has_key="sync"
        ).first()
        file = {"repo": "kiln", "logical_path": "memory/a.md"}
        if not running:
            return {"action": "begin", "content": self._text(), **file}
        return {
            "action": self.rng.choice(["record", "record", "record", "finalize", "status", "abandon"]),
            "execution_uid": str(running.id),
            "assertion_fingerprint": self.rng.choice("ab"),
            "label": self._text(),
            "current_fingerprints": [],
            **file,
        }
