"""Ranking by words: BM25, with rows that hold every word ahead of those that hold some."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

import tantivy
from tantivy import FieldType, Occur

from knowledge.search.index import with_searcher
from knowledge.search.schema import HIDDEN, SCHEMA, SECTION, WHOLE, Shelf, section_of, trigrams
from knowledge.text.query import Query
from knowledge.text.tokens import is_lone_syllable

_NAME_WEIGHT = 0.25
_MOST_SECTIONS = 3
# A further section is named only if it is nearly as good as the best.
_LEAST_SHARE_OF_BEST = 0.6


@dataclass(frozen=True)
class Restriction:
    """Filters, applied inside the query. A row needs one facet from each group, and a date in [since, before)."""

    facet_groups: Sequence[Collection[str]] = ()
    since: datetime | None = None
    before: datetime | None = None
    excluded: Collection[UUID] = ()
    only: Collection[UUID] = ()
    with_hidden: bool = False
    changed_since: datetime | None = None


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
    sections: tuple[tuple[int, int], ...] = ()
    """For a long row, the start and end of each section that matches, the best first."""
    has_words_apart: bool = False
    """The row has every word, but none of its sections has."""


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
        ranker = _Ranker(searcher, shelf, query, restriction)
        matches, total = ranker.ranked(offset + limit)
        weights = {term: _rarity(searcher, term) for term in query.terms}
        weights |= {" ".join(phrase): sum(weights.values()) for phrase in query.phrases if len(phrase) > 1}
        weights |= {
            f"{one.number} {' '.join(unit)}": weights.get(one.number, 1)
            for one in query.quantities
            for unit in one.units
        }
        return Ranking(matches[offset : offset + limit], total, weights, head)

    return with_searcher(vault_id, shelf, search, at_head=at_head)


def rows_with_phrases(
    vault_id: int, shelf: Shelf, phrases: Collection[tuple[str, ...]], ids: Collection[UUID]
) -> dict[tuple[str, ...], set[UUID]]:
    """For many phrases at once, which of these rows hold each."""

    def search(searcher: tantivy.Searcher, head: int) -> dict[tuple[str, ...], set[UUID]]:
        [among] = _filters(Restriction(only=ids))
        found = {}
        for phrase in phrases:
            query = tantivy.Query.boolean_query([(Occur.Must, _per_row(partial(_phrase, phrase))), (Occur.Must, among)])
            hits = [(score, address, True) for score, address in searcher.search(query, len(ids), count=False).hits]
            found[phrase] = {match.id for match in _matches(searcher, hits)} if hits else set()
        return found

    return with_searcher(vault_id, shelf, search)


def rows_with_words(
    vault_id: int, shelf: Shelf, words: Collection[str], restriction: Restriction, limit: int
) -> set[UUID]:
    """Up to `limit` of the rows that hold every one of these terms."""

    def search(searcher: tantivy.Searcher, head: int) -> set[UUID]:
        query = _per_row(partial(_build, Query(tuple(words)), restriction, every_word=True))
        hits = searcher.search(query, limit, count=False).hits
        return {match.id for match in _matches(searcher, [(score, at, True) for score, at in hits])} if hits else set()

    return with_searcher(vault_id, shelf, search)


class _Ranker:
    """Ranks short rows and the sections of long ones together, and gives each row once, at its best place."""

    def __init__(self, searcher: tantivy.Searcher, shelf: Shelf, query: Query, restriction: Restriction) -> None:
        self.searcher, self.query, self.restriction = searcher, query, restriction
        self.has_sections = shelf.has_sections and searcher.doc_freq("facets", WHOLE) > 0

    def ranked(self, wanted: int) -> tuple[list[Match], int]:
        """At least `wanted` matches if there are as many, and how many there are."""
        query = self.query
        matches, total = self._best(wanted, every_word=True, by_name=False)
        by_name = bool(query.name_part) and not matches
        if by_name:
            matches, total = self._best(wanted, every_word=True, by_name=True)
        if len(query.words) > 1 or (query.words and (query.phrases or query.quantities)):
            some, total = self._best(wanted, every_word=False, by_name=by_name)
            taken = {self._identity(match) for match in matches}
            matches += self._marked([match for match in some if self._identity(match) not in taken])
        return matches, total

    def _identity(self, match: Match) -> tuple[UUID, int]:
        return match.id, 0 if self.has_sections else match.part

    def _best(self, wanted: int, *, every_word: bool, by_name: bool) -> tuple[list[Match], int]:
        build = partial(_build, self.query, self.restriction, every_word=every_word, by_name=by_name)
        query, asked = build(), wanted + 20 * self.has_sections
        while True:
            # tantivy reserves memory for as many hits as it is asked for.
            found = self.searcher.search(query, max(1, min(asked, self.searcher.num_docs)))
            matches = _matches(self.searcher, [(score, at, every_word) for score, at in found.hits])
            total: int = found.count  # type: ignore[attr-defined]
            if not self.has_sections:
                return matches, total
            rows = _by_row(matches)
            if len(matches) == total:
                return rows, len(rows)
            if len(rows) >= wanted:
                return rows, self._count(build)
            asked *= 4

    def _count(self, build: Callable[..., tantivy.Query]) -> int:
        count: int = self.searcher.search(_per_row(build), 1).count  # type: ignore[attr-defined]
        return count

    def _marked(self, partial_matches: list[Match]) -> list[Match]:
        long_rows = {match.id for match in partial_matches if match.sections}
        if not long_rows:
            return partial_matches
        whole = _build(self.query, Restriction(only=long_rows, with_hidden=True), every_word=True, field="whole")
        hits = self.searcher.search(whole, len(long_rows), count=False).hits
        apart = {match.id for match in _matches(self.searcher, [(score, at, True) for score, at in hits])}
        return [replace(match, has_words_apart=True) if match.id in apart else match for match in partial_matches]


def _by_row(matches: list[Match]) -> list[Match]:
    rows: dict[UUID, Match] = {}
    for match in matches:
        best = rows.setdefault(match.id, match)
        if match.part and len(best.sections) < _MOST_SECTIONS and match.score >= best.score * _LEAST_SHARE_OF_BEST:
            rows[match.id] = replace(best, sections=(*best.sections, section_of(match.part)))
    return list(rows.values())


def _per_row(build: Callable[..., tantivy.Query]) -> tantivy.Query:
    """A query that matches one document for each row, by testing a long row as a whole."""
    is_section = tantivy.Query.term_query(SCHEMA, "facets", SECTION, "basic")
    short = tantivy.Query.boolean_query([(Occur.Must, build(field="text")), (Occur.MustNot, is_section)])
    return _any_of([short, build(field="whole")])


def _matches(searcher: tantivy.Searcher, hits: list[tuple[float, tantivy.DocAddress, bool]]) -> list[Match]:
    if not hits:
        return []
    addresses = [address for _, address, _ in hits]
    columns: list[Any] = [searcher.fast_field_values(name, addresses) for name in ("id_high", "id_low", "part")]
    return [
        Match(UUID(int=high << 64 | low), part, score, has_every_word)
        for (score, _, has_every_word), high, low, part in zip(hits, *columns, strict=True)
    ]


def _rarity(searcher: tantivy.Searcher, term: str) -> float:
    return math.log(1 + (searcher.num_docs + 1) / (searcher.doc_freq("text", term) + 0.5))


def _build(
    query: Query, restriction: Restriction, *, every_word: bool, by_name: bool = False, field: str = "text"
) -> tantivy.Query:
    words = [_term(word, field) for word in query.words]
    for quantity in query.quantities:
        spelled = [_phrase((quantity.number, *unit), field) for unit in quantity.units]
        words.append(tantivy.Query.disjunction_max_query(spelled))
    clauses = [(Occur.Must, _phrase(phrase, field)) for phrase in query.phrases]
    if by_name:
        named = tantivy.Query.const_score_query(_in_file_name(query.name_part), 1.0)
        clauses.append((Occur.Must, named if every_word else _any_of([named, *words])))
    elif every_word:
        clauses += [(Occur.Must, word) for word in words]
    else:
        clauses.append((Occur.Should if query.phrases else Occur.Must, _any_of(words)))
    if by_name and field == "text":
        clauses.append((Occur.MustNot, tantivy.Query.term_query(SCHEMA, "facets", WHOLE, "basic")))
    elif by_name:
        clauses.append((Occur.Must, tantivy.Query.term_query(SCHEMA, "facets", WHOLE, "basic")))
    clauses += [(Occur.Should, _term(hint, field)) for hint in query.hints]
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


def _term(term: str, field: str) -> tantivy.Query:
    if is_lone_syllable(term):
        return tantivy.Query.regex_query(SCHEMA, field, f".?{term}.?")
    return tantivy.Query.term_query(SCHEMA, field, term, "freq")


def _phrase(terms: tuple[str, ...], field: str) -> tantivy.Query:
    return tantivy.Query.phrase_query(SCHEMA, field, [*terms]) if len(terms) > 1 else _term(terms[0], field)


def _in_file_name(part: str) -> tantivy.Query:
    """A regular expression would take longer to compile than the whole search takes."""
    if terms := trigrams(part):
        return _phrase(terms, "file")
    # Folding can leave fewer than three characters.
    escaped = "".join(f"\\x{{{ord(character):x}}}" for character in part)
    return tantivy.Query.regex_query(SCHEMA, "file", f".*{escaped}.*")


def _filters(restriction: Restriction) -> list[tantivy.Query]:
    tests = [tantivy.Query.term_set_query(SCHEMA, "facets", list(group)) for group in restriction.facet_groups]
    if restriction.only:
        tests.append(tantivy.Query.term_set_query(SCHEMA, "id", [*map(str, restriction.only)]))
    if restriction.since or restriction.before:
        since = int(restriction.since.timestamp()) if restriction.since else -(2**62)
        before = int(restriction.before.timestamp()) if restriction.before else 2**62
        tests.append(tantivy.Query.range_query(SCHEMA, "date", FieldType.Integer, since, before, include_upper=False))
    if restriction.changed_since:
        since = int(restriction.changed_since.timestamp() * 1000)
        tests.append(tantivy.Query.range_query(SCHEMA, "changed", FieldType.Integer, since, 2**62))
    return tests
