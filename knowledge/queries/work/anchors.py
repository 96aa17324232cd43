"""Nodes that stand for code, and what is known of each."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

from knowledge.actor import Actor
from knowledge.models import Entity
from knowledge.queries.reasoning.items import Entry, view_of
from knowledge.queries.work.tasks import linked

ANCHORS = ("Repository", "CodeFile", "CodeSymbol")


@dataclass(frozen=True)
class Anchor:
    """Neither a line nor a folder on one machine is part of its identity."""

    repo: str
    path: str = ""
    symbol: str = ""
    space: str = ""

    @property
    def type(self) -> str:
        return ANCHORS[2 if self.symbol else bool(self.path)]

    @property
    def label(self) -> str:
        return f"{self.path}#{self.symbol}".strip("#") or self.repo

    @property
    def parent(self) -> "Anchor | None":
        return replace(self, symbol="") if self.symbol else replace(self, path="") if self.path else None

    def id_in(self, vault_id: int) -> uuid.UUID:
        return uuid.uuid5(uuid.NAMESPACE_URL, f"graphium:code:{vault_id}\n{self.repo}\n{self.path}\n{self.symbol}")

    @classmethod
    def of(cls, node: Entity) -> "Anchor":
        return cls(*(node.details.get(name, "") for name in ("repo", "path", "symbol")))


def known_about(actor: Actor, anchors: Sequence[Anchor], *, widely: bool = True) -> list[Entry]:
    """What is linked to them, the latest first. `widely` adds a symbol's file, and a file's symbols."""
    view = view_of(actor)
    nodes = list(view.resolve([one.id_in(actor.vault_id) for one in anchors]).values())
    if widely:
        edges = view.edges(nodes)
        nodes += [
            part for node in nodes if node.type == "CodeFile" for part in linked(edges, node, "PART_OF", inward=True)
        ]
        nodes += view.resolve(
            [one.parent.id_in(actor.vault_id) for one in anchors if one.symbol and one.parent]
        ).values()
    found = {
        edge.source: Entry(edge.source, f"{edge.relation.type} {edge.target.name}")
        for edge in view.edges(nodes)
        if edge.source and edge.target in nodes and edge.target and edge.source.type not in ANCHORS
    }
    return [found[node] for node in sorted(found, key=lambda node: -node.position)]
