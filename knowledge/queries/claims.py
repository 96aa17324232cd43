"""What follows from a claim's or insight's sources as they are now. None of it is stored, so none of it goes stale."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from knowledge.actor import Actor, ActorKind
from knowledge.messages import join, quoted, say, term
from knowledge.models import Page, PageKind, Ruling
from knowledge.models.pages import ASTERISM_TYPES
from knowledge.queries.doubts import doubts_in
from knowledge.queries.knowledge import CitedText, Reference, cited_texts
from knowledge.queries.lineage import trace
from knowledge.queries.pages import live_pages
from knowledge.queries.sources import Source, fingerprint
from knowledge.text.copies import is_copy, sketch_of
from knowledge.text.folding import clip

CERTAINTIES = ("speculation", "interpretation", "observation", "established")
CONFIRMED_BY = "confirmed_by"
_LINEAGE_DEPTH = 20
_MOST_COMPARED = 12


def certainty_of(claim: Page) -> str:
    return str(claim.details.get("epistemic_status") or "interpretation")


def lowest_certainty(claims: Sequence[Page]) -> str:
    return min(map(certainty_of, claims), key=CERTAINTIES.index, default="speculation")


def evidenced_sources(actor: Actor, claim: Page, references: Sequence[Reference]) -> list[CitedText]:
    """Those of its sources, outside the trash, in which the evidence quoted from them is found now."""
    evidence = claim.details.get("evidence", ())
    with_spans = {one["source"] for one in evidence}
    texts = cited_texts(actor, (one.source for one in references if one.source and one.id in with_spans))
    return [
        cited
        for source_id, cited in texts.items()
        if any(one["source"] == source_id and cited.locate(one["span"]) for one in evidence)
    ]


def is_corroborated(actor: Actor, evidenced: Sequence[CitedText]) -> bool:
    """Of the sources that hold evidence, two are neither copies nor derived one from the other."""
    if len(evidenced) < 2:
        return False
    sketches = {cited.source: sketch_of(cited.whole) for cited in evidenced[:_MOST_COMPARED]}
    origins = {source: _origins(actor, source) for source in sketches}
    return any(
        first not in origins[second] and second not in origins[first] and not is_copy(sketches[first], sketches[second])
        for first, second in combinations(sketches, 2)
    )


def lack_of_corroboration(actor: Actor, claim: Page, evidenced: Sequence[CitedText]) -> str:
    """Why the claim is only a candidate. Empty if it is Corroborated."""
    if not is_corroborated(actor, evidenced):
        return say("it takes located evidence in two independent sources.")
    if not is_corroborated(actor, [cited for cited in evidenced if _is_a_persons_word(claim, cited)]):
        return say("a source that an assistant wrote or handed in counts only once a person has confirmed it.")
    # One that a curator has dismissed is not among these.
    is_disputed = any(doubt.standing != Ruling.UNCLEAR for doubt in doubts_in(actor, [claim]))
    if is_disputed or live_pages(actor).filter(id__in=claim.details.get("conflicts_with", ())).exists():
        return say("a flag or a contradiction is open.")
    return ""


def _is_a_persons_word(claim: Page, cited: CitedText) -> bool:
    """A person handed the source in, wrote the passage, or confirmed the claim for the source as it is now."""
    source = cited.source
    entry: dict[str, object] = next((one for one in claim.sources if one["id"] == source.source_id), {})
    if entry.get(CONFIRMED_BY) and entry.get("basis") == fingerprint(source):
        return True
    if not isinstance(source, Page):
        return bool(source.author.get("kind") == ActorKind.PERSON)
    quoted = (one["span"] for one in claim.details["evidence"] if one["source"] == source.source_id)
    places = filter(None, (cited.locate(span) for span in quoted))
    return any(
        block.by_person and block.start < end and start < block.end for start, end in places for block in source.spans
    )


def _origins(actor: Actor, source: Source) -> set[Source | None]:
    return {edge.far for edge in trace(actor, source, "upstream", _LINEAGE_DEPTH).edges}


def _evidence_standing(evidenced: Sequence[CitedText], references: Sequence[Reference]) -> str:
    if not evidenced:
        return say("unverified")
    located = {cited.source for cited in evidenced}
    lacking = [quoted(clip(one.title, 80)) for one in references if not one.is_gone and one.source not in located]
    return (
        say("unverified in {sources}; located in the rest", sources=join(", ", lacking)) if lacking else say("located")
    )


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
        evidenced = evidenced_sources(actor, page, references)
        yield (
            "status",
            say("candidate") if (lack := lack_of_corroboration(actor, page, evidenced)) else say("Corroborated"),
        )
        if lack and len(evidenced) > 1:
            yield "notCorroborated", lack
        yield "evidence", _evidence_standing(evidenced, references)
        yield "epistemicStatus", term(certainty_of(page))
        kind = asterism_type(page)
        yield "type", term(kind) if kind in ASTERISM_TYPES else kind or say("untyped")
    elif page.kind == PageKind.INSIGHT:
        claims = [one.source for one in references if isinstance(one.source, Page) and not one.is_gone]
        yield (
            "epistemicStatus",
            say(
                "{certainty} (the lowest of its {count} claims)",
                certainty=term(lowest_certainty(claims)),
                count=len(claims),
            ),
        )
    else:
        return
    for name, value in sorted(page.details.items()):
        if name not in ("evidence", "epistemic_status", "conflicts_with", "related_claims"):
            yield field_name(name), worded(value)


def field_name(stored_name: str) -> str:
    """A key of a page's details, as tasks and replies spell it."""
    first, *rest = stored_name.split("_")
    return first + "".join(map(str.capitalize, rest))


def worded(value: object) -> str:
    if isinstance(value, dict):
        return "(" + "; ".join(f"{name}: {worded(item)}" for name, item in sorted(value.items())) + ")"
    return ", ".join(map(worded, value)) if isinstance(value, list) else str(value)
