"""Signals: where a project's documents and reasoning meet, disagree or lack support. None needs a language model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from uuid import UUID

from knowledge.models import Entity, Page, PageKind
from knowledge.queries.graph.walks import connected
from knowledge.queries.knowledge import alike
from knowledge.queries.reasoning.items import far_end
from knowledge.queries.reasoning.projects import Project
from knowledge.queries.reasoning.types import CLOSED
from knowledge.queries.sources import Source
from knowledge.text.link_keys import id_in

Claim = Entity | Page

_CLAIMS_COMPARED = 50
_CONCEPTS_COMPARED = 300


@dataclass(frozen=True)
class Signal:
    """`subjects` are what it is about, and `documents` where that is found. A label in a note has only its `name`."""

    finding: str
    subjects: Sequence[Entity | Source]
    documents: Sequence[Source] = ()
    name: str = ""


def entity_bridges(project: Project) -> Iterator[Signal]:
    for one in project.mentions:
        if len(one.documents) > 1:
            yield Signal(f"in {len(one.documents)} documents", [one.node] if one.node else [], one.documents, one.name)


def claim_hubs(project: Project) -> Iterator[Signal]:
    for claim, ties in _hubs(project):
        yield Signal(f"{len(ties)} connections", [claim])


def ranked_claim_hubs(project: Project) -> Iterator[Signal]:
    scores = {claim: len(ties) * claim.details.get("confidence", 0.5) for claim, ties in _hubs(project)}
    for claim in sorted(scores, key=lambda claim: -scores[claim]):
        yield Signal(f"connections × confidence = {scores[claim]:.2f}", [claim])


def clustered_claim_hubs(project: Project) -> Iterator[Signal]:
    ties = _ties(project)
    claims = {claim.id: claim for claim in ties}
    documents = {row.id for row in project.documents} | {project.node.id}
    pairs = [(claim.id, other) for claim, others in ties.items() for other in sorted(others - documents)]
    for group in connected(claims, pairs):
        if len(members := [claims[key] for key in group if key in claims]) > 1:
            yield Signal(f"{len(members)} connected claims", members)


def theory_support_gaps(project: Project) -> Iterator[Signal]:
    supported = {edge.target for edge in project.edges if edge.relation.type == "SUPPORTS"}
    supported |= {edge.source for edge in project.edges if edge.relation.type == "DERIVED_FROM"}
    for node in project.nodes:
        if node.type in ("Theory", "Hypothesis") and node.status not in CLOSED and node not in supported:
            yield Signal("nothing supports it", [node])


def concept_clusters(project: Project) -> Iterator[Signal]:
    held = {
        one.node: set(one.documents) for one in project.mentions if one.node and one.node.type in ("Concept", "Method")
    }
    concepts = {node.id: node for node in (*held, *project.nodes) if node.type in ("Concept", "Method")}
    pairs = [(a.id, b.id) for a, b in combinations(list(held)[:_CONCEPTS_COMPARED], 2) if len(held[a] & held[b]) > 1]
    ends = ((edge.relation.source_key, edge.relation.target_key) for edge in project.edges)
    for group in connected(concepts, [*pairs, *(pair for pair in ends if all(end in concepts for end in pair))]):
        if len(group) > 1:
            yield Signal("linked, or together in several documents", [concepts[key] for key in group])


def analogy_candidates(project: Project) -> Iterator[Signal]:
    told: set[frozenset[Page]] = set()
    for claim in project.claims[-_CLAIMS_COMPARED:]:
        near = (one for one in alike(project.actor, claim.title, [PageKind.CLAIM], 4) if one in project.claims)
        other = next((one for one in near if set(one.source_ids).isdisjoint(claim.source_ids)), None)
        if other and (pair := frozenset((claim, other))) not in told:
            told.add(pair)
            yield Signal("alike, and from different documents", [claim, other])


def dialectical_pairs(project: Project) -> Iterator[Signal]:
    for edge in project.edges:
        if edge.source and edge.relation.type in ("CONTRADICTS", "REFUTES"):
            yield Signal(f"the first {edge.relation.type.lower()} the second", [edge.source, far_end(edge)])


SIGNALS: dict[str, Callable[[Project], Iterator[Signal]]] = {
    find.__name__: find
    for find in (
        entity_bridges,
        claim_hubs,
        ranked_claim_hubs,
        clustered_claim_hubs,
        theory_support_gaps,
        concept_clusters,
        analogy_candidates,
        dialectical_pairs,
    )
}


def _hubs(project: Project) -> list[tuple[Claim, set[UUID]]]:
    return sorted(
        ((claim, ties) for claim, ties in _ties(project).items() if len(ties) > 1), key=lambda one: -len(one[1])
    )


def _ties(project: Project) -> dict[Claim, set[UUID]]:
    """What each claim is connected with: its sources, related claims, and nodes. Being in the project is no tie."""
    by_id: dict[UUID, set[UUID]] = defaultdict(set)
    pairs = [
        (edge.relation.source_key, edge.relation.target_key)
        for edge in project.edges
        if edge.relation.type != "PART_OF"
    ]
    for page in project.claims:
        named = [*page.source_ids, *(related["id"] for related in page.details.get("related_claims", ()))]
        pairs += [(page.id, other) for other in map(id_in, named) if other]
    for one, other in pairs:
        by_id[one].add(other)
        by_id[other].add(one)
    claims: list[Claim] = [*project.claims, *(node for node in project.nodes if node.type == "Claim")]
    return {claim: by_id[claim.id] for claim in claims}
