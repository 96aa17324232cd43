"""Searching nodes, pages and materials as one list, and widening what was found along the cheapest edges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from knowledge.actor import Actor
from knowledge.models import Entity, Material, Page
from knowledge.queries.graph.finding import search_entities
from knowledge.queries.graph.view import Edge
from knowledge.queries.graph.walks import walk
from knowledge.queries.listing import Listing
from knowledge.queries.materials import live_materials, material_hits, rank_materials
from knowledge.queries.pages import live_pages_by_id
from knowledge.queries.reasoning.items import Entry, Row, label_of, other_end, type_of, view_of
from knowledge.queries.reasoning.selection import Selection
from knowledge.queries.reasoning.types import DOCUMENT
from knowledge.queries.reasoning.walking import Route
from knowledge.queries.search import Filters, HitReader, rank_pages
from knowledge.search.fusion import Means, embedding_once
from knowledge.search.ranking import Ranking
from knowledge.text.folding import clip

POOL = 100
"""Taken from each of nodes, pages and materials, whichever page is asked for, so that paging shows nothing twice."""
_RANK_DAMPING = 60


@dataclass(frozen=True)
class Expansion:
    """How many nodes may be added to those found, and how many edges away they may be."""

    limit: int = 3
    depth: int = 2


class Search:
    """Scores of the three indexes cannot be compared, so rows are merged by their rank, those with every word first."""

    def __init__(self, actor: Actor, text: str, selection: Selection, *, by: Means = "both", pool: int = POOL) -> None:
        self._actor, self._text, self._selection = actor, text, selection
        self._pages = self._materials = Ranking()
        self.remark = ""
        with embedding_once():
            found = [self._found_nodes(by, pool), self._found_pages(by, pool), self._found_materials(by, pool)]
        ranked = [
            (not has_every_word, rank, row)
            for rows in found
            for rank, (row, has_every_word) in enumerate((pair for pair in rows if selection.admits(pair[0])), start=1)
        ]
        self.entries = [
            Entry(row, "partial match" if is_partial and by != "meaning" else "", 1 / (_RANK_DAMPING + rank))
            for is_partial, rank, row in sorted(ranked, key=lambda one: one[:2])
        ]

    def keep_articles(self, most: int) -> None:
        surplus = [entry for entry in self.entries if type_of(entry.row) == "Article"][most:]
        self.entries = [entry for entry in self.entries if entry not in surplus]

    def page(self, offset: int, limit: int) -> Listing[Entry]:
        shown = self._with_passages(self.entries[offset : offset + limit])
        return Listing(shown, len(self.entries), offset, self.remark)

    def widen(self, seed_count: int, expansion: Expansion) -> int:
        """Put the nodes that are cheapest to reach from the first results after those. Returns how many there are."""
        first, rest = self.entries[:seed_count], self.entries[seed_count:]
        seeds = [entry.row for entry in first if isinstance(entry.row, Entity)]
        reached = walk(view_of(self._actor), seeds, hops=expansion.depth, cost_of=Route().cost_of)
        near = (one for one in reached if one.path and self._selection.admits(one.entity))
        added = [
            Entry(one.entity, f'reached by {one.path[-1].relation.type} from "{_before(one.entity, one.path[-1])}"')
            for one in islice(near, expansion.limit)
        ]
        rows = {entry.row for entry in added}
        self.entries = [*first, *added, *(entry for entry in rest if entry.row not in rows)]
        return len(added)

    def _found_nodes(self, by: Means, pool: int) -> list[tuple[Row, bool]]:
        selection = self._selection
        if not selection.types:
            return []
        types = () if len(selection.types) == len(Selection().types) else selection.types
        found = search_entities(
            view_of(self._actor),
            self._text,
            types=types,
            by=by,
            since=selection.since,
            before=selection.before,
            limit=pool,
        )
        self.remark = found.remark
        return [(one.entity, one.has_every_word) for one in found.items]

    def _found_pages(self, by: Means, pool: int) -> list[tuple[Row, bool]]:
        if not (kinds := self._selection.page_kinds):
            return []
        filters = Filters(kinds=kinds, since=self._selection.since, before=self._selection.before)
        self._pages = rank_pages(self._actor, self._text, filters, by=by, limit=pool)
        self.remark = self.remark or self._pages.remark
        ids = [match.id for match in self._pages.matches]
        pages = live_pages_by_id(self._actor, ids, "kind", "title", "date", "created_at", "details")
        return [(pages[match.id], match.has_every_word) for match in self._pages.matches if match.id in pages]

    def _found_materials(self, by: Means, pool: int) -> list[tuple[Row, bool]]:
        if DOCUMENT not in self._selection.types:
            return []
        self._materials = ranking = rank_materials(self._actor, self._text, by=by, limit=pool)
        materials = live_materials(self._actor).in_bulk([match.id for match in ranking.matches])
        return [(materials[match.id], match.has_every_word) for match in ranking.matches if match.id in materials]

    def _with_passages(self, entries: Sequence[Entry]) -> list[Entry]:
        """Pages were read only far enough to be ranked. Those that are shown are read whole here."""
        by_id = {entry.row.id: entry for entry in entries}
        whole = live_pages_by_id(self._actor, [key for key, entry in by_id.items() if isinstance(entry.row, Page)])

        def shown(ranking: Ranking) -> Ranking:
            return replace(ranking, matches=[match for match in ranking.matches if match.id in by_id])

        for hit in HitReader(self._actor).hits(shown(self._pages)).items:
            row = whole.get(hit.page.id, hit.page)
            by_id[row.id] = replace(by_id[row.id], row=row, passage=hit.snippet, place={"blockId": hit.block_id})
        if any(isinstance(entry.row, Material) for entry in entries):
            for file in material_hits(self._actor, self._text, shown(self._materials)).items:
                page = file.places[0].page if file.places else None
                place: dict[str, str | int] = {"page": page} if page else {}
                by_id[file.material.id] = replace(by_id[file.material.id], passage=file.snippet, place=place)
        return list(by_id.values())


def _before(node: Entity, last: Edge) -> str:
    return clip(label_of(other_end(last, node)), 80)
