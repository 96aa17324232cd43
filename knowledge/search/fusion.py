"""One ranking from words and meaning, by weighted scores."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal
from uuid import UUID

from knowledge.search import meaning
from knowledge.search.ranking import Match, Ranking, Restriction, rank
from knowledge.search.schema import Shelf
from knowledge.text.folding import clip
from knowledge.text.query import Query

if TYPE_CHECKING:
    from knowledge.embed.embedder import Embedder, Floats

_MEANING_WEIGHT = 0.4
# The first pages are fused from a fixed pool, so that paging never shows a hit twice. The rest follow by words.
_BY_WORDS = 50
_PASSAGES_BY_MEANING = 30
# A model needs no database and lets go of the interpreter, so it runs beside the search by words.
_embedders = ThreadPoolExecutor(32, thread_name_prefix="query")
_embeddings: ContextVar[dict[str, "Future[Floats]"] | None] = ContextVar("embeddings", default=None)

Means = Literal["both", "words", "meaning"]


@dataclass(frozen=True, kw_only=True)
class Question:
    """`kinds` and `among` are the restriction as the vectors can apply it. `among` is asked only if they are used."""

    text: str
    query: Query
    restriction: Restriction
    kinds: Collection[str] = ()
    among: Callable[[], Collection[UUID] | None] = lambda: None
    by: Means = "both"
    meanwhile: Callable[[Ranking], object] | None = None
    """Is given the page by words alone while the query is being embedded. Most of it will be in the fused page."""


def rank_fused(vault_id: int, shelf: Shelf, question: Question, *, offset: int, limit: int) -> Ranking:
    def by_words(start: int, count: int) -> Ranking:
        return rank(vault_id, shelf, question.query, question.restriction, offset=start, limit=count)

    if not meaning.model_name() or question.by == "words":
        remark = "Search by meaning is off, so this is by words only." if question.by == "meaning" else ""
        return replace(by_words(offset, limit), remark=remark)
    if not (embedder := meaning.loaded_model()):
        return replace(by_words(offset, limit), remark=_by_words_only(meaning.why_no_model()))
    from knowledge.embed.embedder import ModelUnavailable

    is_for_meaning = not question.query.phrases and embedder.understands(question.text)
    embedding = _embedding_of(embedder, question.text) if is_for_meaning and question.query.terms else None
    words = (
        by_words(0, max(_BY_WORDS, offset + limit + _PASSAGES_BY_MEANING))
        if is_for_meaning
        else by_words(offset, limit)
    )
    is_complete = meaning.space_of(vault_id, shelf.table).follow(words.head)
    remark = "" if is_complete else "Search by meaning is still catching up; what it lacks was searched by words."
    if not embedding:
        return replace(words, remark=remark)
    if question.meanwhile:
        question.meanwhile(replace(words, matches=words.matches[offset : offset + limit]))
    try:
        pool, newcomers = _fused(vault_id, shelf, question, words, embedder, embedding.result())
    except ModelUnavailable as error:
        return replace(words, matches=words.matches[offset : offset + limit], remark=_by_words_only(str(error)))
    if question.by == "meaning":
        return replace(words, matches=pool[offset : offset + limit], total=len(pool), remark=remark)
    pooled = {match.id for match in pool}
    top = words.matches[0].score if words.matches else 1
    rest = [
        replace(one, score=(1 - _MEANING_WEIGHT) * one.score / top)
        for one in (words.matches if offset + limit > len(pool) else ())
        if one.id not in pooled
    ]
    return replace(words, matches=[*pool, *rest][offset : offset + limit], total=words.total + newcomers, remark=remark)


@contextmanager
def embedding_once() -> Iterator[None]:
    """Searches of several shelves for one text share its vector, or the wait for a model that does not answer."""
    token = _embeddings.set({})
    try:
        yield
    finally:
        _embeddings.reset(token)


def _embedding_of(embedder: "Embedder", text: str) -> "Future[Floats]":
    shared = _embeddings.get()
    known = {} if shared is None else shared
    if text not in known:
        known[text] = _embedders.submit(embedder.embed_query, text)
    return known[text]


def _by_words_only(reason: str) -> str:
    return f"Search by meaning is not ready ({clip(reason, 200)}), so this is by words only."


def _fused(
    vault_id: int, shelf: Shelf, question: Question, words: Ranking, embedder: "Embedder", vector: "Floats"
) -> tuple[list[Match], int]:
    """The pool in its fused order, and how many of it no word found."""
    space = meaning.space_of(vault_id, shelf.table)
    nearest = space.nearest(vector, _PASSAGES_BY_MEANING, question.kinds, question.among())
    near = {row_id: one for row_id, one in nearest.items() if one.cosine >= embedder.closeness()}
    if question.by == "meaning":
        by_nearness = [
            Match(row_id, 0, one.cosine, has_every_word=False, is_by_meaning=True, start=one.start)
            for row_id, one in near.items()
        ]
        return by_nearness, 0
    pool = {match.id: match for match in words.matches[:_BY_WORDS]}
    if words.total > _BY_WORDS and (others := near.keys() - pool.keys()):
        among = replace(question.restriction, only=others)
        by_words = rank(vault_id, shelf, question.query, among, offset=0, limit=len(others), at_head=words.head)
        pool |= {one.id: one for one in by_words.matches}
    newcomers = [row_id for row_id in near if row_id not in pool]
    pool |= {row_id: Match(row_id, 0, 0.0, has_every_word=False, is_by_meaning=True) for row_id in newcomers}
    nearness = space.nearness(vector, pool)
    cosines = [one.cosine for one in nearness.values()]
    low = min([*cosines, embedder.closeness()])
    spread = max([*cosines, embedder.closeness(0.5)]) - low
    top = max((match.score for match in pool.values()), default=0) or 1

    def fused(match: Match) -> Match:
        score, start = match.score / top, None
        # Having no vector, as Japanese has under an English model, must not count against a page.
        if one := nearness.get(match.id):
            score, start = (1 - _MEANING_WEIGHT) * score + _MEANING_WEIGHT * (one.cosine - low) / spread, one.start
        return replace(match, score=score, start=start)

    return sorted(map(fused, pool.values()), key=lambda match: (not match.has_every_word, -match.score)), len(newcomers)
