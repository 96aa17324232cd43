"""Source check, sentence by sentence: mechanical flags, and the verdicts of a model that still hold."""

import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import starmap
from typing import TYPE_CHECKING, Any

from knowledge.actor import Actor
from knowledge.messages import as_json, from_json, join, say
from knowledge.models import (
    DRAWN,
    Extraction,
    Material,
    MaterialType,
    MechanicalCheck,
    Page,
    PageKind,
    Ruling,
    State,
    Verdict,
)
from knowledge.models.batching import batches
from knowledge.queries.knowledge import MAINTAINED, CitedText, cited_texts, of_kinds
from knowledge.queries.sources import Source, find_sources, fingerprint
from knowledge.refusals import Refusal
from knowledge.text.checks.faults import Fault, faults_of, source_says
from knowledge.text.checks.polarity import contradicts_comparator, cut_negation, has_negation
from knowledge.text.folding import clip, digest
from knowledge.text.link_keys import CITATION_KEY
from knowledge.text.quantities import read_quantities
from knowledge.text.statements import Cited, Statement, statements_of

# numpy is loaded with the first table that is asked, not with a server's start.
if TYPE_CHECKING:
    from knowledge.queries.tables import Computed

CHECKED = (PageKind.CLAIM, PageKind.TOPIC, PageKind.ANSWER)
FLAGGED = (*CHECKED, PageKind.INSIGHT)
"""An insight goes beyond its claims on purpose, so no model judges it. Its figures and names must still be theirs."""
# Raise this when the checks change, so that stored flags are worked out anew.
_RULES = 5


@dataclass(frozen=True)
class Sentence:
    page: Page
    text: str
    block_id: str
    citations: tuple[Cited, ...]

    @property
    def source_ids(self) -> list[str]:
        return list(dict.fromkeys(cited.source_id for cited in self.citations))

    @property
    def verdict_id(self) -> uuid.UUID:
        return uuid.uuid5(self.page.id, repr((self.text, sorted(self.source_ids))))


@dataclass(frozen=True)
class Flag:
    """Something wrong that takes no model to see. No flag does not mean that the source supports the sentence."""

    kind: str
    statement: str
    block_id: str
    detail: str
    evidence: str = ""
    """What the source says there."""

    @property
    def reason(self) -> str:
        return join(" ", [self.detail, self.evidence])


@dataclass(frozen=True)
class PageCheck:
    page: Page
    flags: list[Flag]
    verdicts: list[tuple[Sentence, Verdict]]
    unjudged: list[Sentence]
    stale: int
    """How many of its verdicts lapsed because the sentence or a source was edited."""


class CitedSources:
    """What some pages cite. Texts are loaded only if a check has to be made."""

    def __init__(self, actor: Actor, pages: Sequence[Page]) -> None:
        self.actor = actor
        ids = {entry["id"] for page in pages for entry in page.sources}
        ids |= {cited for page in pages for cited in page.cited_ids}
        self.by_id = find_sources(actor, ids)
        self._texts: dict[str, CitedText | None] = {}

    def text(self, source_id: str) -> CitedText | None:
        source = self.by_id.get(source_id)
        if source and source.source_id not in self._texts:
            self._texts[source.source_id] = cited_texts(self.actor, [source]).get(source.source_id)
        return self._texts[source.source_id] if source else None

    def computed(self, source: Source, passage: str) -> "Computed":
        from knowledge.queries.tables import computed

        return computed(self.actor, source, passage)

    def around_tables(self, cited: CitedText) -> str:
        from knowledge.queries.tables import text_around_tables

        return text_around_tables(self.actor, cited.source, cited.whole)

    def basis(self, source_ids: Sequence[str]) -> str:
        """A verdict's. It stays the same when a file is read again."""
        return digest(repr([self._prints.get(source_id) for source_id in sorted(source_ids)]))

    def readings(self, page: Page) -> list[str]:
        """Flags do follow a new reading."""
        cited = filter(None, map(self.by_id.get, [*page.source_ids, *page.cited_ids]))
        return [
            self._hashes[one.id][1] + str(getattr(one, "table_layout", "") or "")
            for one in cited
            if one.id in self._hashes
        ]

    @cached_property
    def _hashes(self) -> dict[uuid.UUID, tuple[str, str]]:
        materials = [source for source in self.by_id.values() if isinstance(source, Material)]
        rows = Extraction.objects.visible_to(self.actor).filter(material__in=materials)
        return {
            one: (first or now, now) for one, first, now in rows.values_list("material", "first_text_hash", "text_hash")
        }

    @cached_property
    def _prints(self) -> Mapping[str, object]:
        return {
            source_id: (fingerprint(source), source.state == State.TRASHED, self._hashes.get(source.id, (None,))[0])
            for source_id, source in self.by_id.items()
        }


def cited_sentences(page: Page) -> list[Sentence]:
    """All of a claim or insight, with its title, rests on its sources. Elsewhere a sentence rests on what it cites."""
    ids = page.block_ids
    statements: list[Statement] = statements_of(page.body, page.parsed)
    if page.kind not in DRAWN:
        return [Sentence(page, one.text, ids[one.block], one.citations) for one in statements if one.citations]
    sources = tuple(Cited(entry["id"], "") for entry in page.sources)
    wording = {page.title: "", **{one.text: ids[one.block] for one in statements}}
    return [Sentence(page, text, block_id, sources) for text, block_id in wording.items()]


def uncited_figures(page: Page) -> list[str]:
    """The sentences of a topic or Q&A page that give a figure and cite nothing, which no check looks at."""
    statements = statements_of(page.body, page.parsed) if page.kind in MAINTAINED else ()
    return [one.text for one in statements if not one.citations and read_quantities(one.text)]


def flags_of(page: Page, sources: CitedSources) -> list[Flag]:
    flags = [flag for sentence in cited_sentences(page) for flag in sentence_flags(sentence, sources)]
    for evidence in page.details.get("evidence", ()):
        if cited := sources.text(evidence["source"]):
            found = _quotation_faults(evidence["span"], cited, least=6, sentence=page.title)
            flags += [Flag(one.kind, page.title, "", one.detail, one.evidence) for one in found]
    for frame_term in _frame_terms(page.details):
        if contradicts_comparator(comparator := frame_term["comparator"], frame_term.get("span", "")):
            detail = say(
                'The frame says "{comparator}" of {item}, and its evidence is "{quote}".',
                comparator=comparator,
                item=clip(frame_term.get("item", ""), 60),
                quote=clip(frame_term["span"], 200),
            )
            flags.append(Flag("frame-contradicted", page.title, "", detail))
    return list(dict.fromkeys(flags))


def _frame_terms(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and "comparator" in value:
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _frame_terms(part)


def sentence_flags(sentence: Sentence, sources: CitedSources) -> Iterator[Flag]:
    def flag(kind: str, detail: str, evidence: str = "") -> Flag:
        return Flag(
            kind,
            sentence.text,
            sentence.block_id,
            join(" ", [detail, *abstracts_read(sources, sentence.source_ids)]),
            evidence,
        )

    is_complete, answers = True, {}
    for citation in sentence.citations:
        source, cited = sources.by_id.get(citation.source_id), sources.text(citation.source_id)
        if source is None or source.state == State.TRASHED:
            name = clip(citation.source_id.replace(CITATION_KEY, "@"), 200)
            yield flag(
                "source-missing",
                say("{source} is in the trash.", source=name)
                if source
                else say("{source} is not in the vault.", source=name),
            )
        elif cited is None:
            is_complete = False
            yield flag("source-unreadable", say('No text has been read from "{title}".', title=clip(source.title, 80)))
        elif _is_question(citation.passage) and not cited.locate(citation.passage):
            try:
                answers[citation] = sources.computed(source, citation.passage)
            except Refusal as refusal:
                is_complete = False
                yield flag("passage-not-found", _not_found(citation.passage, source), refusal.message)
        elif citation.passage:
            yield from starmap(flag, _quotation_faults(citation.passage, cited, least=1, sentence=sentence.text))
    texts = [cited for source_id in sentence.source_ids if (cited := sources.text(source_id))]
    if answers and is_complete:
        yield from starmap(flag, _computed_faults(sentence, answers, sources))
    elif texts and is_complete:
        yield from starmap(flag, faults_of(sentence.text, [(cited.source.title, cited.whole) for cited in texts]))


def _is_question(passage: str) -> bool:
    return bool(re.match(r"table \d+: ", passage))


def _computed_faults(sentence: Sentence, answers: Mapping[Cited, "Computed"], sources: CitedSources) -> Iterator[Fault]:
    """A figure must be in the answer, the question or the text around the table. Its other rows vouch for nothing."""
    from knowledge.text.tables.checking import figures_not_in, told

    texts = []
    for citation in sentence.citations:
        cited = sources.text(citation.source_id)
        assert cited
        around = sources.around_tables(cited) if citation in answers else cited.whole
        asked = answers[citation].question.where if citation in answers else []
        texts += [cited.source.title, around, *asked]
    tables = [one.answer.table for one in answers.values()]
    counts = " ".join(str(len(one.answer.used)) for one in answers.values())
    if missing := figures_not_in(sentence.text, tables, [*texts, counts]):
        detail = say("The cited table does not give {figures}.", figures=", ".join(missing[:10]))
        yield Fault("figure-not-found", detail, say("Computed again: {answer}", answer="; ".join(map(told, tables))))


def abstracts_read(sources: CitedSources, source_ids: Iterable[str]) -> list[str]:
    entries = dict.fromkeys(
        one for one in map(sources.by_id.get, source_ids) if one and one.kind == MaterialType.REFERENCE
    )
    return [
        say('Only the abstract of "{title}" was read, since it has no file.', title=clip(one.title, 80))
        for one in entries
    ]


def _quotation_faults(passage: str, cited: CitedText, *, least: int, sentence: str = "") -> Iterator[Fault]:
    if not (span := cited.locate(passage, least=least)):
        yield Fault("passage-not-found", _not_found(passage, cited.source))
    elif not has_negation(sentence) and (whole := cut_negation(cited.whole, span)):
        detail = say('"{passage}" leaves out a negation.', passage=clip(passage, 120))
        yield Fault("quotation-cut", detail, source_says(cited.source.title, whole))


def _not_found(passage: str, source: Source) -> str:
    return say('"{passage}" is not in "{title}".', passage=clip(passage, 120), title=clip(source.title, 80))


def flags_basis(page: Page, sources: CitedSources) -> str:
    basis = sources.basis([*page.source_ids, *page.cited_ids])
    return digest(f"{_RULES} {page.version} {basis} {sources.readings(page)}")


def as_stored(flags: Sequence[Flag]) -> list[dict[str, Any]]:
    return [asdict(flag) | {"detail": as_json(flag.detail), "evidence": as_json(flag.evidence)} for flag in flags]


def _from_stored(flags: Sequence[dict[str, Any]]) -> list[Flag]:
    return [Flag(**flag | {name: from_json(flag[name]) for name in ("detail", "evidence")}) for flag in flags]


def check_pages(actor: Actor, pages: Sequence[Page] | None = None) -> Iterator[PageCheck]:
    """The standing of these pages, or of every live claim, insight, topic and Q&A page."""
    chosen = of_kinds(actor, FLAGGED).order_by("created_at", "id").iterator(200) if pages is None else pages
    for batch in batches(chosen, 200):
        sources = CitedSources(actor, batch)
        stored = {row.page_id: row for row in MechanicalCheck.objects.visible_to(actor).filter(page__in=batch)}
        verdicts: dict[uuid.UUID, dict[uuid.UUID, Verdict]] = {page.id: {} for page in batch}
        for verdict in Verdict.objects.visible_to(actor).filter(page__in=batch):
            verdicts[verdict.page_id][verdict.id] = verdict
        for page in batch:
            known = stored.get(page.id)
            is_current = known is not None and known.basis == flags_basis(page, sources)
            flags = _from_stored(known.flags) if known and is_current else flags_of(page, sources)
            yield _standing(page, flags, verdicts[page.id], sources)


def _standing(page: Page, flags: list[Flag], verdicts: dict[uuid.UUID, Verdict], sources: CitedSources) -> PageCheck:
    holding, unjudged = [], []
    judged = cited_sentences(page) if page.kind in CHECKED else []
    for sentence in {sentence.verdict_id: sentence for sentence in judged}.values():
        verdict = verdicts.get(sentence.verdict_id)
        if verdict and (verdict.basis == sources.basis(sentence.source_ids) or _still_contradicted(verdict, sources)):
            holding.append((sentence, verdict))
        else:
            unjudged.append(sentence)
    holding.sort(key=lambda pair: Ruling.values.index(pair[1].ruling))
    return PageCheck(page, flags, holding, unjudged, min(len(unjudged), len(verdicts) - len(holding)))


def _still_contradicted(verdict: Verdict, sources: CitedSources) -> bool:
    """An edit elsewhere in the source does not clear a sentence."""
    cited = sources.text(verdict.source_id) if verdict.ruling == Ruling.CONTRADICTED else None
    return bool(cited and cited.locate(verdict.quote))


def located_passages(actor: Actor, page: Page) -> Iterator[tuple[str, Source, str | None]]:
    """Each passage that a page quotes, with its source and its block or page there; None if it is not there."""
    sources = CitedSources(actor, [page])
    quoted = [
        (cited.source_id, cited.passage) for one in cited_sentences(page) for cited in one.citations if cited.passage
    ]
    quoted += [(evidence["source"], evidence["span"]) for evidence in page.details.get("evidence", ())]
    for source_id, passage in dict.fromkeys(quoted):
        if cited := sources.text(source_id):
            span = cited.locate(passage, least=1)
            place = span and cited.text.describe(span[0])
            with suppress(Refusal):
                place = place or (sources.computed(cited.source, passage).place if _is_question(passage) else None)
            yield passage, cited.source, place
