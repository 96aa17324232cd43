"""Ranking by words: BM25, with rows that hold every word ahead of those that hold some."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

import tantivy
from tantivy import FieldType, Occur

from knowledge.search.index import with_searcher
from knowledge.search.schema import HIDDEN, SCHEMA, Shelf
from knowledge.text.query import Query
from knowledge.text.tokens import is_lone_syllable

_NAME_WEIGHT = 0.25


@dataclass(frozen=True)
class Restriction:
    """Filters, applied inside the query. A row needs one facet from each group, and a date in [since, before)."""

    facet_groups: Sequence[Collection[str]] = ()
    since: datetime | None = None
    before: datetime | None = None
    excluded: Collection[UUID] = ()
    only: Collection[UUID] = ()
    with_hidden: bool = False


@dataclass(frozen=True)
class Match:
    id: UUID
    part: int
    score: float
    has_every_word: bool
    is_by_meaning: bool = False
    """No word of the query is in it."""
    start: int | None = None
    """The offset of its passage that is nearest in meaning."""


@dataclass(frozen=True)
class Ranking:
    """`weights` gives the rarity of each query term, and more for a whole phrase, for choosing a passage."""

    matches: list[Match] = field(default_factory=list)
    total: int = 0
    weights: dict[str, float] = field(default_factory=dict)
    head: int = 0
    """The last feed entry that was searched."""
    remark: str = ""


def rank(
    vault_id: int, shelf: Shelf, query: Query, restriction: Restriction, *, offset: int, limit: int, at_head: int = 0
) -> Ranking:
    """`at_head` is the head of a ranking that was just made, which saves asking the database for it again."""
    if not query.terms:
        return Ranking()

    def search(searcher: tantivy.Searcher, head: int) -> Ranking:
        # tantivy reserves memory for as many hits as it is asked for.
        wanted = max(1, min(offset + limit, searcher.num_docs))
        full = searcher.search(_build(query, restriction, every_word=True), wanted)
        hits = [(score, address, True) for score, address in full.hits]
        total: int = full.count  # type: ignore[attr-defined]
        if len(query.words) > 1 or (query.words and query.phrases):
            some = searcher.search(_build(query, restriction, every_word=False), wanted)
            taken = {(address.segment_ord, address.doc) for _, address in full.hits}
            hits += [(score, at, False) for score, at in some.hits if (at.segment_ord, at.doc) not in taken]
            total = some.count  # type: ignore[attr-defined]
        matches = _matches(searcher, hits[offset : offset + limit])
        weights = {term: _rarity(searcher, term) for term in query.terms}
        weights |= {" ".join(phrase): sum(weights.values()) for phrase in query.phrases if len(phrase) > 1}
        return Ranking(matches, total, weights, head)

    return with_searcher(vault_id, shelf, search, at_head=at_head)


def rows_with_phrases(
    vault_id: int, shelf: Shelf, phrases: Collection[tuple[str, ...]], ids: Collection[UUID]
) -> dict[tuple[str, ...], set[UUID]]:
    """For many phrases at once, which of these rows hold each."""

    def search(searcher: tantivy.Searcher, head: int) -> dict[tuple[str, ...], set[UUID]]:
        [among] = _filters(Restriction(only=ids))
        found = {}
        for phrase in phrases:
            query = tantivy.Query.boolean_query([(Occur.Must, _phrase(phrase)), (Occur.Must, among)])
            hits = [(score, address, True) for score, address in searcher.search(query, len(ids), count=False).hits]
            found[phrase] = {match.id for match in _matches(searcher, hits)} if hits else set()
        return found

    return with_searcher(vault_id, shelf, search)


def rows_with_words(
    vault_id: int, shelf: Shelf, words: Collection[str], restriction: Restriction, limit: int
) -> set[UUID]:
    """Up to `limit` of the rows that hold every one of these terms."""

    def search(searcher: tantivy.Searcher, head: int) -> set[UUID]:
        hits = searcher.search(_build(Query(tuple(words)), restriction, every_word=True), limit, count=False).hits
        return {match.id for match in _matches(searcher, [(score, at, True) for score, at in hits])} if hits else set()

    return with_searcher(vault_id, shelf, search)


def _matches(searcher: tantivy.Searcher, hits: list[tuple[float, tantivy.DocAddress, bool]]) -> list[Match]:
    addresses = [address for _, address, _ in hits]
    columns: list[Any] = [searcher.fast_field_values(name, addresses) for name in ("id_high", "id_low", "part")]
    return [
        Match(UUID(int=high << 64 | low), part, score, has_every_word)
        for (score, _, has_every_word), high, low, part in zip(hits, *columns, strict=True)
    ]


def _rarity(searcher: tantivy.Searcher, term: str) -> float:
    return math.log(1 + (searcher.num_docs + 1) / (searcher.doc_freq("text", term) + 0.5))


def _build(query: Query, restriction: Restriction, *, every_word: bool) -> tantivy.Query:
    words = [_term(word) for word in query.words]
    clauses = [(Occur.Must, _phrase(phrase)) for phrase in query.phrases]
    if every_word:
        clauses += [(Occur.Must, word) for word in words]
    else:
        clauses.append((Occur.Should if query.phrases else Occur.Must, _any_of(words)))
    clauses += [(Occur.Should, _term(hint)) for hint in query.hints]
    in_names = _any_of([tantivy.Query.term_query(SCHEMA, "names", term, "freq") for term in query.terms])
    clauses.append((Occur.Should, tantivy.Query.boost_query(in_names, _NAME_WEIGHT)))
    clauses += [(Occur.Must, tantivy.Query.const_score_query(test, 0.0)) for test in _filters(restriction)]
    if not restriction.with_hidden:
        clauses.append((Occur.MustNot, tantivy.Query.term_query(SCHEMA, "facets", HIDDEN, "basic")))
    if restriction.excluded:
        clauses.append((Occur.MustNot, tantivy.Query.term_set_query(SCHEMA, "id", [*map(str, restriction.excluded)])))
    return tantivy.Query.boolean_query(clauses)


def _any_of(queries: list[tantivy.Query]) -> tantivy.Query:
    return tantivy.Query.boolean_query([(Occur.Should, query) for query in queries])


def _term(term: str) -> tantivy.Query:
    if is_lone_syllable(term):
        return tantivy.Query.regex_query(SCHEMA, "text", f".?{term}.?")
    return tantivy.Query.term_query(SCHEMA, "text", term, "freq")


def _phrase(terms: tuple[str, ...]) -> tantivy.Query:
    return tantivy.Query.phrase_query(SCHEMA, "text", [*terms]) if len(terms) > 1 else _term(terms[0])


def _filters(restriction: Restriction) -> list[tantivy.Query]:
    tests = [tantivy.Query.term_set_query(SCHEMA, "facets", list(group)) for group in restriction.facet_groups]
    if restriction.only:
        tests.append(tantivy.Query.term_set_query(SCHEMA, "id", [*map(str, restriction.only)]))
    if restriction.since or restriction.before:
        since = int(restriction.since.timestamp()) if restriction.since else -(2**62)
        before = int(restriction.before.timestamp()) if restriction.before else 2**62
        tests.append(tantivy.Query.range_query(SCHEMA, "date", FieldType.Integer, since, before, include_upper=False))
    return tests
