"""What follows from a claim's or insight's sources as they are now. None of it is stored, so none of it goes stale."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from knowledge.actor import Actor
from knowledge.models import Page, PageKind
from knowledge.queries.knowledge import Reference, cited_texts
from knowledge.queries.lineage import trace
from knowledge.queries.sources import Source
from knowledge.text.copies import is_copy, sketch_of
from knowledge.text.quotes import locate_quote

CERTAINTIES = ("speculation", "interpretation", "observation", "established")
_LINEAGE_DEPTH = 20
_MOST_COMPARED = 12


def certainty_of(claim: Page) -> str:
    return str(claim.details.get("epistemic_status") or "interpretation")


def lowest_certainty(claims: Sequence[Page]) -> str:
    return min(map(certainty_of, claims), key=CERTAINTIES.index, default="speculation")


def is_corroborated(actor: Actor, references: Sequence[Reference]) -> bool:
    """Two of its sources are outside the trash, and neither is a copy of the other or derived from it."""
    sources = [one.source for one in references if one.source and not one.is_gone][:_MOST_COMPARED]
    if len(sources) < 2:
        return False
    sketches = {source_id: sketch_of(cited.whole) for source_id, cited in cited_texts(actor, sources).items()}
    origins = {source: _origins(actor, source) for source in sources}
    return any(
        first not in origins[second]
        and second not in origins[first]
        and not is_copy(sketches[first.source_id], sketches[second.source_id])
        for first, second in combinations((source for source in sources if source.source_id in sketches), 2)
    )


def _origins(actor: Actor, source: Source) -> set[Source | None]:
    return {edge.far for edge in trace(actor, source, "upstream", _LINEAGE_DEPTH).edges}


def is_evidenced(actor: Actor, claim: Page, references: Sequence[Reference]) -> bool:
    texts = cited_texts(actor, (one.source for one in references if one.source))
    spans = claim.details.get("evidence", ())
    return any(one["source"] in texts and locate_quote(texts[one["source"]].whole, one["span"]) for one in spans)


def asterism_type(claim: Page) -> str:
    """A curator's choice, else the first rule that fits, else nothing."""
    details, roles = claim.details, claim.details.get("claim_role", ())
    if chosen := claim.curated.get("asterism_type"):
        return str(chosen)
    if "decision" in roles:
        return "judgment"
    if details.get("statement_form") == "general":
        return "rule"
    if "interpretation" in roles or details.get("epistemic_status") in ("interpretation", "speculation"):
        return "interpretation"
    is_observation = (details.get("statement_form"), details.get("epistemic_status")) == ("instance", "observation")
    return "observation" if is_observation else ""


def describe_claim_or_insight(page: Page, references: Sequence[Reference], actor: Actor) -> Iterator[tuple[str, str]]:
    """Names and values for a reader; nothing for other kinds of page."""
    if page.kind == PageKind.CLAIM:
        yield "status", "Corroborated" if is_corroborated(actor, references) else "candidate"
        yield "evidence", "located" if is_evidenced(actor, page, references) else "unverified"
        yield "epistemicStatus", certainty_of(page)
        yield "type", asterism_type(page) or "untyped"
    elif page.kind == PageKind.INSIGHT:
        claims = [one.source for one in references if isinstance(one.source, Page) and not one.is_gone]
        yield "epistemicStatus", f"{lowest_certainty(claims)} (the lowest of its {len(claims)} claims)"
    else:
        return
    for name, value in sorted(page.details.items()):
        if name not in ("evidence", "epistemic_status", "conflicts_with", "related_claims"):
            first, *rest = name.split("_")
            yield first + "".join(map(str.capitalize, rest)), _worded(value)


def _worded(value: object) -> str:
    if isinstance(value, dict):
        return "(" + "; ".join(f"{name}: {_worded(item)}" for name, item in sorted(value.items())) + ")"
    return ", ".join(map(_worded, value)) if isinstance(value, list) else str(value)
