"""Checking a draft before it is said or saved. Nothing is stored, and nothing is ever called supported."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Material, Page, PageKind, State
from knowledge.queries.knowledge import CitedText, cited_texts
from knowledge.queries.listing import Listing
from knowledge.queries.materials import rank_materials
from knowledge.queries.search import Filters, rank_pages
from knowledge.queries.source_check import CitedSources, Flag, Sentence, sentence_flags
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.search.index import feed_head
from knowledge.text.checks.faults import faults_of
from knowledge.text.checks.nearest import Nearest, nearest_sentence
from knowledge.text.checks.reading import Reading
from knowledge.text.statements import Statement, statements_of
from knowledge.text.tokens import COLOUR_CODE

MOST_CHARACTERS = 200_000
_NOTES_TRIED = 8
_FILES_TRIED = 3
_LONGEST_QUERY = 600
# Of a sentence's words, the share that a passage needs: with one of its figures, and without.
_LEAST_BESIDE_A_FIGURE = 0.2
_LEAST_BY_WORDS_ALONE = 0.55
# A source that speaks against the sentence goes before one that does not only if it is clearly more about it.
_CLEAR_LEAD = 0.25


@dataclass(frozen=True)
class Passage:
    source: Source
    place: str
    """Its block, or its page of a PDF."""
    quote: str


@dataclass(frozen=True)
class CheckedSentence:
    """Without a `passage` and `flags`, no source was found for it."""

    text: str
    cites: bool
    passage: Passage | None = None
    flags: list[Flag] = field(default_factory=list)


class _Candidate(NamedTuple):
    cited: CitedText
    nearest: Nearest

    @property
    def passage(self) -> Passage:
        return Passage(self.cited.source, self.cited.text.describe(self.nearest.start), self.nearest.quote)


def check_text(actor: Actor, text: str, *, offset: int = 0, limit: int | None = None) -> Listing[CheckedSentence]:
    """A sentence that cites is read against what it cites, and any other against the notes and files."""
    if len(text) > MOST_CHARACTERS:
        raise Refusal(
            "TOO_LARGE",
            say("A text of up to {most:,} characters can be checked. Give it in parts.", most=MOST_CHARACTERS),
        )
    text = COLOUR_CODE.sub("", text)
    draft = Page(kind=PageKind.ANSWER, body=text)
    if not (statements := statements_of(text, draft.parsed)):
        raise Refusal("EMPTY_BODY", "The text has no sentence to check. Headings and code are left out.")
    sources, finder = CitedSources(actor, [draft]), _Finder(actor)
    checked = [
        _check_cited(draft, one, sources) if one.citations else finder.check(one.text)
        for one in statements[offset : limit and offset + limit]
    ]
    return Listing(checked, len(statements), offset)


def _check_cited(draft: Page, statement: Statement, sources: CitedSources) -> CheckedSentence:
    sentence, said = Sentence(draft, statement.text, "", statement.citations), Reading(statement.text)
    texts = [cited for source_id in sentence.source_ids if (cited := sources.text(source_id))]
    best = max(_candidates(said, texts, {}), key=lambda one: one.nearest.closeness, default=None)
    return CheckedSentence(statement.text, True, best and best.passage, list(sentence_flags(sentence, sources)))


def _candidates(said: Reading, texts: list[CitedText], weights: Mapping[str, float]) -> Iterator[_Candidate]:
    for cited in texts:
        if nearest := nearest_sentence(said, cited.source.title, cited.whole, weights):
            yield _Candidate(cited, nearest)


class _Finder:
    """Knowledge pages are left out, since a summary is no source for itself."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self._has_files = bool(feed_head(actor.vault_id, Material.TABLE)[0])
        self._texts: dict[object, CitedText | None] = {}

    def check(self, sentence: str) -> CheckedSentence:
        said = Reading(sentence)
        texts, weights = self._likeliest(sentence)
        near = [
            one
            for one in _candidates(said, texts, weights)
            if one.nearest.is_tied
            or one.nearest.share_here >= (_LEAST_BESIDE_A_FIGURE if one.nearest.has_figure else _LEAST_BY_WORDS_ALONE)
        ]
        near.sort(key=lambda one: one.nearest.closeness, reverse=True)
        doubted: list[tuple[_Candidate, list[Flag]]] = []
        passing = None
        for one in near:
            if passing and one.nearest.share_anywhere < passing.nearest.share_anywhere + _CLEAR_LEAD:
                continue
            faults = faults_of(sentence, [(one.cited.source.title, one.cited.whole)], cites=False)
            if flags := [Flag(fault.kind, sentence, "", fault.detail, fault.evidence) for fault in faults]:
                doubted.append((one, flags))
            else:
                passing = one
                if one.nearest.has_all_figures:
                    return CheckedSentence(sentence, False, one.passage)
        against = max(doubted, key=lambda pair: pair[0].nearest.share_anywhere, default=None)
        if against and (
            not passing or against[0].nearest.share_anywhere >= passing.nearest.share_anywhere + _CLEAR_LEAD
        ):
            return CheckedSentence(sentence, False, against[0].passage, against[1])
        return CheckedSentence(sentence, False, passing and passing.passage)

    def _likeliest(self, sentence: str) -> tuple[list[CitedText], Mapping[str, float]]:
        """With the rarity of the sentence's words."""
        words = sentence[:_LONGEST_QUERY].replace('"', " ")
        notes = rank_pages(self.actor, words, Filters(kinds=[PageKind.NOTE]), limit=_NOTES_TRIED, by="words")
        rankings = {Page: notes} | (
            {Material: rank_materials(self.actor, words, by="words", limit=_FILES_TRIED)} if self._has_files else {}
        )
        for model, ranking in rankings.items():
            if unread := [match.id for match in ranking.matches if match.id not in self._texts]:
                rows = model.objects.visible_to(self.actor).filter(id__in=unread, state=State.LIVE)
                self._texts |= dict.fromkeys(unread)
                self._texts |= {cited.source.id: cited for cited in cited_texts(self.actor, rows).values()}
        found = (self._texts[match.id] for ranking in rankings.values() for match in ranking.matches)
        return list(filter(None, found)), {
            term: weight for one in rankings.values() for term, weight in one.weights.items()
        }
