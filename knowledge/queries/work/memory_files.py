"""What has been imported from a memory file, and whether it has been edited since."""

import uuid
from dataclasses import dataclass
from functools import cached_property

from knowledge.actor import Actor
from knowledge.models import Entity, Observation
from knowledge.models.graph import joined
from knowledge.queries.reasoning.items import Role, view_of
from knowledge.queries.work.tasks import RUNNING, linked
from knowledge.refusals import Refusal
from knowledge.text.folding import digest


@dataclass(frozen=True)
class MemoryFile:
    provider: str
    repo: str
    path: str

    def id_in(self, vault_id: int) -> uuid.UUID:
        return uuid.uuid5(uuid.NAMESPACE_URL, f"graphium:memory:{vault_id}\n{self.provider}\n{self.repo}\n{self.path}")


def wording_of(label: str, summary: str) -> str:
    return digest(f"{label}\n{summary}")[:32]


@dataclass(frozen=True)
class Assertion:
    node: Entity
    parts: list[Observation]

    @property
    def fingerprint(self) -> str:
        return str(self.node.details["fingerprint"])

    @property
    def summary(self) -> str:
        return joined(self.parts)

    @property
    def version(self) -> int:
        return self.node.version + sum(part.version for part in self.parts)

    @property
    def is_edited(self) -> bool:
        return self.node.by_person or wording_of(self.node.name, self.summary) != self.node.details["as_imported"]


class Imported:
    def __init__(self, actor: Actor, source: Entity) -> None:
        self.actor, self.source = actor, source
        self._edges = view_of(actor).edges([source])

    @classmethod
    def by_execution(cls, actor: Actor, execution: Entity) -> "Imported":
        for source in linked(view_of(actor).edges([execution]), execution, "EXECUTION_OF"):
            if source.type == "MemoryFile" and "planned" in execution.details:
                return cls(actor, source)
        raise Refusal("INVALID_ARGUMENT", "That execution is no import of a memory file.")

    @property
    def running(self) -> Entity | None:
        executions = linked(self._edges, self.source, "EXECUTION_OF", inward=True)
        return next((one for one in executions if one.status == RUNNING and "planned" in one.details), None)

    @cached_property
    def assertions(self) -> list[Assertion]:
        drawn = linked(self._edges, self.source, "DERIVED_FROM", inward=True)
        nodes = [one for one in drawn if one.id == uuid.uuid5(self.source.id, str(one.details.get("fingerprint")))]
        texts = view_of(self.actor).observations(nodes)
        return [Assertion(node, [one for one in texts[node.id] if one.role == Role.SUMMARY]) for node in nodes]

    @property
    def conflicts(self) -> list[str]:
        """The fingerprints of what the file says and the graph does not."""
        return list(self.source.details.get("conflicts", ()))

    def recorded(self, sha256: str) -> set[str]:
        """The fingerprints that an import of the file with this content has dealt with."""
        executions = linked(self._edges, self.source, "EXECUTION_OF", inward=True)
        imports = [one for one in executions if one.details.get("sync") == sha256]
        if sha256 != self.source.details.get("sha256"):
            # The file may have had this content before another.
            imports = [one for one in imports if one.status == RUNNING]
        edges = view_of(self.actor).edges(imports) if imports else []
        nodes = {node for one in imports for node in linked(edges, one, "PRODUCES_NODE")}
        return {one.fingerprint for one in self.assertions if one.node in nodes and not one.node.details.get("retired")}


def memory_files_of(actor: Actor, repo: str) -> list[Entity]:
    return list(view_of(actor).stored(Entity).filter(type="MemoryFile", details__repo=repo).order_by("name"))
