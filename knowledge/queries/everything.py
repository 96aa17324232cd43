"""One search over all that a person may see.

Scores from different indexes cannot be compared. So each index keeps its own order, and they take turns: first what has
the words as they were typed, then what has every word, then the rest.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from knowledge.actor import Actor
from knowledge.models import Branch, Entity, Material, MaterialType, Page, PageKind, Space, State
from knowledge.queries.graph.branches import live_branches
from knowledge.queries.graph.finding import search_entities
from knowledge.queries.graph.view import Scope, View
from knowledge.queries.listing import Listing
from knowledge.queries.marked_search import search_with_marks
from knowledge.queries.materials import live_materials, material_hits, rank_materials
from knowledge.queries.memory.browsing import best_piece
from knowledge.queries.search import Filters
from knowledge.queries.source_text import Place
from knowledge.queries.spaces import GRAPH_KINDS
from knowledge.queries.standing import Mark
from knowledge.search.fusion import embedding_once
from knowledge.text.folding import fold_name
from knowledge.text.query import phrase_terms, read_query

_MOST_BRANCHES = 20
_FILE_KINDS = {"files": "", "references": MaterialType.REFERENCE, "tables": MaterialType.DATA}


@dataclass(frozen=True)
class Found:
    row: Page | Material | Entity
    snippet: str
    has_every_word: bool
    is_by_meaning: bool = False
    places: Sequence[Place] = ()
    marks: Sequence[Mark] = ()
    branch: Branch | None = None


class _Search:
    def __init__(self, actor: Actor, kind: str, filters: Filters, most: int) -> None:
        self.actor, self.kind, self.filters, self.most = actor, kind, filters, most
        self.remark = ""

    def lists(self, text: str) -> Iterator[list[Found]]:
        """Only notes have tags, and only notes and files have folders."""
        kind, filters = self.kind, self.filters
        if kind in ("", *PageKind.values):
            yield self._pages(text)
        if text and kind in ("", *_FILE_KINDS) and not filters.tag:
            yield self._files(text)
        if text and kind in ("", *GRAPH_KINDS) and not (filters.tag or filters.folder):
            for space, types in [GRAPH_KINDS[kind]] if kind else [(space, ()) for space in Space]:
                scope = Scope(self.actor, space)
                for branch in (None, *live_branches(scope)[:_MOST_BRANCHES]):
                    yield self._entities(View(replace(scope, branch=branch)), types, text)

    def _pages(self, text: str) -> list[Found]:
        filters = replace(self.filters, kinds=[self.kind] if self.kind else [])
        hits, marks = search_with_marks(self.actor, text, filters, limit=self.most)
        self.remark = self.remark or hits.remark
        return [
            Found(
                hit.page,
                hit.snippet,
                hit.has_every_word,
                hit.is_by_meaning,
                [Place(0, hit.block_id)],
                marks[hit.page.id][:3],
            )
            for hit in hits.items
        ]

    def _files(self, text: str) -> list[Found]:
        filters, media_type, only = self.filters, _FILE_KINDS.get(self.kind, ""), None
        tests = {
            "folder_key__startswith": filters.folder_key,
            "created_at__gte": filters.since,
            "created_at__lt": filters.before,
        }
        if self.kind == "references":
            tests, media_type = tests | {"reference__has_key": "id"}, ""
        if tests := {name: value for name, value in tests.items() if value}:
            only = list(live_materials(self.actor).filter(**tests).values_list("id", flat=True))
            if not only:
                return []
        ranking = rank_materials(self.actor, text, media_type=media_type, only=only, limit=self.most)
        return [
            Found(hit.material, hit.snippet, hit.match.has_every_word, hit.match.is_by_meaning, hit.places)
            for hit in material_hits(self.actor, text, ranking).items
        ]

    def _entities(self, view: View, types: Sequence[str], text: str) -> list[Found]:
        filters, terms = self.filters, set(read_query(text).terms)
        hits = search_entities(
            view, text, types=types, limit=self.most, since=filters.since, before=filters.before
        ).items
        maps = Entity.objects.filter(id__in={one.entity.map_id for one in hits}, state=State.LIVE).in_bulk()
        texts = view.observations([one.entity for one in hits])
        return [
            Found(entity, best_piece(texts[entity.id], terms), one.has_every_word, branch=view.scope.branch)
            for one in hits
            if (entity := one.entity).state == State.LIVE and (not entity.map_id or entity.map_id in maps)
            if not view.scope.branch or any(row.branch_id for row in (entity, *texts[entity.id]))
        ]


def search_everything(
    actor: Actor, text: str, kind: str, filters: Filters, *, offset: int, limit: int
) -> Listing[Found]:
    """The total only tells whether more follow."""
    search = _Search(actor, kind, filters, offset + limit + 1)
    wordings = [f'"{text}"'] * ('"' not in text and len(phrase_terms(text)) > 2) + [text]

    def in_turn(found: Iterable[Found]) -> Iterator[tuple[tuple[bool, bool, int], Found]]:
        return (
            ((fold_name(str(one.row)) != fold_name(text), not one.has_every_word, at), one)
            for at, one in enumerate(found)
        )

    best: dict[object, Found] = {}
    with embedding_once():
        for wording in wordings:
            for _, one in heapq.merge(*map(in_turn, search.lists(wording)), key=lambda pair: pair[0]):
                best.setdefault(one.row.id, one)
    return Listing(list(islice(best.values(), offset, offset + limit)), len(best), offset, search.remark)
