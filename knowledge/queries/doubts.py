"""What source check holds against sentences, with a curator's decisions and the passages to compare."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from knowledge.actor import Actor
from knowledge.models import Decision, Page, Ruling, Verdict
from knowledge.queries.source_check import CitedSources, PageCheck, check_pages, cited_sentences
from knowledge.queries.sources import Source
from knowledge.text.evidence import best_passages

FLAGGED = "flagged"
GRAVEST_FIRST = (Ruling.CONTRADICTED, Ruling.NOT_IN_SOURCE, FLAGGED, Ruling.UNCLEAR, Ruling.SUPPORTED)


@dataclass(frozen=True)
class Doubt:
    """A mechanical flag, whose `kind` says which, or a model's `verdict`."""

    id: uuid.UUID
    page: Page
    standing: str
    sentence: str
    block_id: str
    reason: str
    kind: str = ""
    verdict: Verdict | None = None
    outcome: str = ""


def doubts_of(actor: Actor, checks: Sequence[PageCheck]) -> list[Doubt]:
    """All that the checks hold, supported and dismissed sentences included, the gravest first."""
    doubts = [doubt for check in checks for doubt in _doubts(check)]
    decided = Decision.objects.visible_to(actor).in_bulk([doubt.id for doubt in doubts])
    doubts = [replace(one, outcome=decided[one.id].outcome) if one.id in decided else one for one in doubts]
    return sorted(doubts, key=lambda doubt: (GRAVEST_FIRST.index(doubt.standing), doubt.page.title))


def doubts_in(
    actor: Actor, pages: Sequence[Page] | None = None, outcomes: Sequence[str] = ("", Decision.ACCEPTED)
) -> list[Doubt]:
    doubts = doubts_of(actor, list(check_pages(actor, pages)))
    return [doubt for doubt in doubts if doubt.standing != Ruling.SUPPORTED and doubt.outcome in outcomes]


def _doubts(check: PageCheck) -> Iterator[Doubt]:
    page = check.page
    for flag in check.flags:
        identity = uuid.uuid5(page.id, repr((flag.kind, flag.statement, flag.detail)))
        yield Doubt(identity, page, FLAGGED, flag.statement, flag.block_id, flag.reason, flag.kind)
    for sentence, verdict in check.verdicts:
        identity = uuid.uuid5(verdict.id, f"{verdict.ruling} {verdict.basis}")
        yield Doubt(
            identity, page, verdict.ruling, sentence.text, sentence.block_id, verdict.rationale, verdict=verdict
        )


def passages_for(actor: Actor, doubts: Sequence[Doubt]) -> list[list[tuple[Source, str]]]:
    """For each doubt, what its sources say that comes nearest: the judge's quotation, else the best passages."""
    sources = CitedSources(actor, list({doubt.page for doubt in doubts}))
    cited = {
        (page, one.text): one.source_ids for page in {doubt.page for doubt in doubts} for one in cited_sentences(page)
    }
    found = []
    for doubt in doubts:
        verdict = doubt.verdict
        if verdict and verdict.quote and verdict.source_id in sources.by_id:
            found.append([(sources.by_id[verdict.source_id], verdict.quote)])
            continue
        texts = [text for one in cited.get((doubt.page, doubt.sentence), ()) if (text := sources.text(one))]
        best = best_passages(doubt.sentence, [text.whole for text in texts], most=2, characters=600)
        found.append([(texts[one.source].source, texts[one.source].whole[one.start : one.end]) for one in best])
    return found
