"""Claims as a task's material lists them."""

from collections.abc import Iterable, Mapping

from knowledge.models import Page
from knowledge.queries.claims import certainty_of
from knowledge.text.folding import clip
from knowledge.text.plain import readable


def claim_text(claim: Page, length: int) -> str:
    prose = (claim.body[span.start : span.end] for span in claim.spans[:20])
    return clip(" ".join(readable(block[:1000]) for block in prose if not block.startswith("#")), length)


def source_labels(claims: Iterable[Page]) -> dict[str, str]:
    """A short name for each source, by which a reader sees which claims share one."""
    source_ids = dict.fromkeys(source_id for claim in claims for source_id in claim.source_ids)
    return {source_id: f"S{number}" for number, source_id in enumerate(source_ids, start=1)}


def claim_line(claim: Page, labels: Mapping[str, str]) -> str:
    sources = clip(", ".join(labels[source_id] for source_id in claim.source_ids), 100)
    lines = [
        f"- id: {claim.id} ({certainty_of(claim)}; from {sources}) {clip(claim.title, 200)}",
        claim_text(claim, 240),
    ]
    if rebuttals := "; ".join(claim.details.get("rebuttal_conditions", ())):
        lines.append(f"Fails when: {clip(rebuttals, 200)}")
    return "\n  ".join(lines)
