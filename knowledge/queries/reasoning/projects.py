"""What belongs to a project: its documents, the nodes under it or drawn from them, and their checked claims."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from knowledge.actor import Actor
from knowledge.models import Entity, Label, LinkType, Material, Page, PageKind
from knowledge.queries.graph.view import Edge
from knowledge.queries.graph.walks import links_among, walk
from knowledge.queries.links import links_to
from knowledge.queries.pages import live_pages
from knowledge.queries.reasoning.items import find_rows, get_node, uid_of, view_of
from knowledge.queries.reasoning.listings import nodes_of
from knowledge.queries.reasoning.types import NODE_TYPES, SUPERSEDED
from knowledge.queries.reasoning.walking import Route
from knowledge.queries.sources import Source
from knowledge.search.materials import MATERIALS
from knowledge.search.pages import PAGES
from knowledge.search.ranking import rows_with_phrases
from knowledge.text.folding import fold_name
from knowledge.text.query import phrase_terms

_NAMING_LABELS = ("material", "tool", "output")


@dataclass(frozen=True)
class Mention:
    """A name, the node that stands for it if one does, and the project's documents that have it."""

    name: str
    node: Entity | None
    documents: list[Source]


class Project:
    def __init__(self, actor: Actor, uid: str | UUID) -> None:
        self.actor, self._view = actor, view_of(actor)
        self.node = get_node(actor, uid, "Project", "Goal")

    @cached_property
    def _parts(self) -> list[Entity]:
        part_of = Route(edge_types=["PART_OF"])
        links_of = links_among(self._view, self._view.edges_of_type("PART_OF"))
        return [
            one.entity
            for one in walk(self._view, [self.node], direction="incoming", cost_of=part_of.cost_of, links_of=links_of)
        ]

    @cached_property
    def documents(self) -> list[Source]:
        parts = set(self._parts)
        edges = [edge for edge in self._view.edges_of_type("HAS_DOCUMENT") if edge.source in parts]
        uids = list(dict.fromkeys(uid_of(edge.document) for edge in edges if edge.document))
        rows = find_rows(self.actor, uids)
        return [row for uid in uids if isinstance(row := rows.get(uid), Page | Material)]

    @cached_property
    def claims(self) -> list[Page]:
        """The checked ones."""
        citing = {found.link.page_id for found in links_to(self.actor, self.documents, [LinkType.DERIVED_FROM])}
        claims = live_pages(self.actor).filter(kind=PageKind.CLAIM).in_bulk(citing).values()
        return sorted(claims, key=lambda claim: (claim.created_at, claim.title))

    @cached_property
    def nodes(self) -> list[Entity]:
        about = self._view.edges([], documents=[row.id for row in (*self.documents, *self.claims)])
        nodes = dict.fromkeys([*self._parts, *(edge.source for edge in about if edge.source)])
        return [node for node in nodes if node.status != SUPERSEDED]

    @cached_property
    def edges(self) -> list[Edge]:
        return self._view.edges(self.nodes)

    @cached_property
    def mentions(self) -> list[Mention]:
        """Named nodes, wherever they were captured, and the notes' own labels. No model is needed to find them."""
        held: dict[str, set[UUID]] = defaultdict(set)
        named = nodes_of(self.actor, (one.name for one in NODE_TYPES.values() if one.is_named))
        nodes = {fold_name(node.name): node for node in named.exclude(status=SUPERSEDED)}
        names = {key: node.name for key, node in nodes.items()}
        notes = [row.id for row in self.documents if isinstance(row, Page)]
        labels = Label.objects.visible_to(self.actor).filter(page__in=notes, role__in=_NAMING_LABELS)
        for page_id, value in labels.order_by("value").values_list("page", "value"):
            names.setdefault(fold_name(value), value)
            held[fold_name(value)].add(page_id)
        for edge in self._view.edges([], documents=[row.id for row in self.documents]):
            if edge.source and edge.document and nodes.get(key := fold_name(edge.source.name)) == edge.source:
                held[key].add(edge.document.id)
        for key, ids in self._holders(names).items():
            held[key] |= ids
        found = [
            Mention(name, nodes.get(key), [row for row in self.documents if row.id in held[key]])
            for key, name in names.items()
            if held[key]
        ]
        return sorted((one for one in found if one.documents), key=lambda one: (-len(one.documents), one.name))

    def _holders(self, names: dict[str, str]) -> dict[str, set[UUID]]:
        phrases = {key: terms for key, name in names.items() if (terms := phrase_terms(name))}
        holders: dict[str, set[UUID]] = {key: set() for key in phrases}
        for shelf, model in ((PAGES, Page), (MATERIALS, Material)):
            if ids := [row.id for row in self.documents if isinstance(row, model)]:
                found = rows_with_phrases(self.actor.vault_id, shelf, set(phrases.values()), ids)
                for key, phrase in phrases.items():
                    holders[key] |= found[phrase]
        return holders
