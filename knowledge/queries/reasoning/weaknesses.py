"""What cannot be relied on as it stands: weak claims, contradictions, and what rests on something that has changed."""

from collections.abc import Iterator

from knowledge.actor import Actor
from knowledge.models import DRAWN, Entity, Page, PageKind
from knowledge.models.batching import batches
from knowledge.queries.knowledge import MAINTAINED, cited_texts, of_kinds, references_of_pages
from knowledge.queries.reasoning.items import Entry, far_end, find_rows, label_of, uid_of, view_of
from knowledge.queries.reasoning.listings import nodes_of
from knowledge.queries.reasoning.types import CLOSED, SUPERSEDED
from knowledge.queries.sources import Source
from knowledge.text.folding import clip

_WEAK_BELOW = 0.5
_RESTS_ON = ("DERIVED_FROM", "HAS_PREMISE", "DEPENDS_ON", "EXTRACTED_FROM", "INFORMED_BY")
_FALLEN = (SUPERSEDED, "refuted")


def weak_claims(actor: Actor) -> list[Entry]:
    """The least confident first."""
    claims = list(nodes_of(actor, ["Claim"]).exclude(status__in=CLOSED))
    supported = {
        edge.target
        for edge in view_of(actor).edges_of_type("SUPPORTS")
        if edge.source and edge.source.status not in _FALLEN
    }
    checked = of_kinds(actor, [PageKind.CLAIM]).order_by("-created_at", "id")
    backed: dict[Entity | Page, bool] = {claim: claim in supported for claim in claims}
    backed |= {claim: bool(claim.details.get("evidence")) for claim in checked}
    weak = []
    for claim in sorted(backed, key=lambda claim: claim.details.get("confidence", _WEAK_BELOW)):
        faults = ["low confidence"] if claim.details.get("confidence", 1) < _WEAK_BELOW else []
        if faults := [*faults, *([] if backed[claim] else ["no evidence"])]:
            weak.append(Entry(claim, ", ".join(faults)))
    return weak


def contradictions(actor: Actor) -> list[Entry]:
    """One is settled when either side is superseded, closed or put away."""
    pairs: list[tuple[Entity | Source, Entity | Source]] = [
        (edge.source, far_end(edge)) for edge in view_of(actor).edges_of_type("CONTRADICTS") if edge.source
    ]
    drawn = {str(page.id): page for page in of_kinds(actor, DRAWN).filter(details__has_key="conflicts_with")}
    for key, page in sorted(drawn.items()):
        pairs += [(page, drawn[other]) for other in page.details["conflicts_with"] if other in drawn and key < other]
    others: dict[Entity | Source, list[str]] = {}
    for one, other in pairs:
        if all(side.state == "live" and getattr(side, "status", "") not in CLOSED for side in (one, other)):
            others.setdefault(one, []).append(_named(other))
    return [Entry(row, f"contradicts {', '.join(names[:5])}") for row, names in others.items()]


def stale_derivations(actor: Actor) -> list[Entry]:
    reasons: dict[Entity | Page, str] = {}
    stale: list[tuple[Entity | Page, str]] = [*_stale_nodes(actor), *_stale_pages(actor)]
    for row, reason in stale:
        reasons.setdefault(row, reason)
    return [Entry(row, reason) for row, reason in reasons.items()]


def _stale_nodes(actor: Actor) -> Iterator[tuple[Entity, str]]:
    edges = [
        edge for edge in view_of(actor).edges_of_type(*_RESTS_ON) if edge.source and edge.source.status != SUPERSEDED
    ]
    quoted = {uid_of(edge.document) for edge in edges if edge.document and "quote" in edge.relation.details}
    texts = cited_texts(actor, (row for row in find_rows(actor, quoted).values() if not isinstance(row, Entity)))
    for edge in edges:
        assert edge.source is not None
        cited, quote = texts.get(uid_of(far_end(edge))), edge.relation.details.get("quote")
        if edge.target and edge.target.status in _FALLEN:
            yield edge.source, f"rests on {_named(edge.target)}, which is {edge.target.status}"
        elif cited and quote and not cited.locate(quote, least=1):
            yield edge.source, f"its words are no longer in {_named(cited.source)}"
    nodes = view_of(actor).stored(Entity).exclude(status=SUPERSEDED).order_by("position")
    for origin in ("origin_page", "origin_material"):
        yield from ((node, "its source is in the trash") for node in nodes.filter(**{f"{origin}__state": "trashed"}))


def _stale_pages(actor: Actor) -> Iterator[tuple[Page, str]]:
    for pages in batches(of_kinds(actor, [*MAINTAINED, *DRAWN]).order_by("created_at", "id"), 200):
        for page, references in zip(pages, references_of_pages(actor, pages), strict=True):
            for one in references:
                if one.is_gone or one.has_changed:
                    yield page, f'its source "{clip(one.title, 80)}" {"is gone" if one.is_gone else "has changed"}'


def _named(row: Entity | Source) -> str:
    return f'"{clip(label_of(row), 80)}" [uid: {uid_of(row)}]'
