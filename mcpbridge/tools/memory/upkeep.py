"""Keeping memory tidy."""

from pydantic import Field

from knowledge.actions.memory import entity_merging, removing
from knowledge.models import Entity
from knowledge.queries.graph.finding import Scored, get_entity, similar_entities
from knowledge.queries.memory import health
from knowledge.queries.memory.health import Suggestion
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import moment
from mcpbridge.tools.memory.arguments import Listing, Name, Reading, Writing
from mcpbridge.tools.memory.replies import (
    NOTICE,
    Json,
    Section,
    answer,
    edge_json,
    entity_json,
    paged,
    weight_json,
    wrote,
)

_PER_PAGE = 100
_PER_ISSUE = 10


class FindSimilar(Listing):
    name: Name
    threshold: float = Field(0.7, ge=0, le=1)


@tool(Effect.READS, answers_json=True)
def find_similar(call: Call, args: FindSimilar) -> str:
    """List entities whose names are like this one, an equal name included. From 0.85 they count as duplicates. Names
    that differ in a number or formula do not."""
    view = args.view(call, brief=True)
    similar = similar_entities(view, args.name, args.threshold)
    observations = view.observations([one.entity for one in similar[args.offset : args.offset + _PER_PAGE + 1]])

    def render(one: Scored) -> Json:
        count = len(observations[one.entity.id])
        return entity_json(one.entity) | {"similarity": round(one.score, 2), "observation_count": count}

    return paged(call, {}, {"items": (similar, render)}, args.offset, _PER_PAGE)


@tool(Effect.READS, answers_json=True)
def find_orphans(call: Call, args: Listing) -> str:
    """List entities that have no relation, the oldest first."""
    view = args.view(call)
    orphans = health.find_orphans(view)
    observations = view.observations(orphans[args.offset : args.offset + _PER_PAGE + 1])

    def render(entity: Entity) -> Json:
        more = {"observation_count": len(observations[entity.id]), "created_at": moment(entity.created_at)}
        return entity_json(entity) | more

    return paged(call, {}, {"items": (orphans, render)}, args.offset, _PER_PAGE)


class MergeEntities(Writing):
    source: str
    target: str = Field(description="The one that stays.")
    delete_source: bool = True


@tool(Effect.CHANGES, answers_json=True)
def merge_entities(call: Call, args: MergeEntities) -> str:
    """Make one entity of two. The target gets the source's observations, word for word, and its relations with their
    weights. Relations between the two are dropped."""
    merged = entity_merging.merge_entities(args.scope(call), args.source, args.target, delete_source=args.delete_source)
    reply = {
        "status": "merged",
        "source": merged.source.name,
        "target": merged.target.name,
        "observations_merged": merged.observations,
        "relations_redirected": merged.relations,
        "source_deleted": args.delete_source,
    }
    return wrote(merged.outcome, reply)


class GraphHealth(Reading):
    full: bool = Field(False, description="Accepted, not needed: duplicates are always looked for.")


@tool(Effect.READS, answers_json=True)
def get_graph_health(call: Call, args: GraphHealth) -> str:
    """Count orphans, likely duplicates, overloaded entities, weak and dangling relations and separate clusters, with
    ten of each and what to do about them."""
    found = health.check_health(args.view(call))
    summary = {
        "total_entities": found.entities,
        "total_relations": found.relations,
        "orphan_count": len(found.orphans),
        "duplicate_groups": len(found.duplicates),
        "overloaded_count": len(found.overloaded),
        "weak_relation_count": len(found.weak),
        "dangling_relation_count": len(found.dangling),
        "cluster_count": found.components,
    }
    issues: dict[str, Section] = {
        "potential_duplicates": (
            found.duplicates,
            lambda pair: {"entity": pair[0].name, "similar_to": pair[1].name, "similarity": round(pair[2], 2)},
        ),
        "orphans": (found.orphans, entity_json),
        "overloaded_entities": (found.overloaded, lambda pair: entity_json(pair[0]) | {"observation_count": pair[1]}),
        "dangling_relations": (found.dangling, edge_json),
        "weak_relations": (found.weak, weight_json),
    }
    advice = (
        "Join true duplicates with merge_entities.",
        "Link orphans (suggest_relations helps) or delete them. find_orphans lists all.",
        f"Split entities that have over {health.MOST_OBSERVATIONS} observations.",
        "Create the missing ends of dangling relations, or delete the relations.",
        "Review weak relations with get_weak_relations, then set their importance or delete them.",
    )
    recommendations = [line for line, (items, _) in zip(advice, issues.values(), strict=True) if items]
    sections = {f"issues.{name}": (items[:_PER_ISSUE], render) for name, (items, render) in issues.items()}
    return answer({"notice": NOTICE, "summary": summary, "recommendations": recommendations}, sections)


class SuggestRelations(Reading):
    entity: str
    limit: int = Field(5, ge=1, le=50)


@tool(Effect.READS, answers_json=True)
def suggest_relations(call: Call, args: SuggestRelations) -> str:
    """Suggest entities to link to this one: those that it names, that name it, or that are like it in words and
    meaning. Nothing is stored."""
    view = args.view(call, brief=True)
    suggestions = health.suggest_relations(view, get_entity(view, args.entity), args.limit)

    def render(one: Suggestion) -> Json:
        target = {"target": one.entity.name, "target_type": one.entity.type, "suggested_relation": one.relation}
        return target | {"confidence": round(one.confidence, 2), "reason": one.reason}

    return answer({"notice": NOTICE}, {"items": (suggestions, render)})


class ClearGraph(Writing):
    reason: str = ""
    confirm_token: str = Field("", description="From the refusal, once the user agrees.")


@tool(Effect.CHANGES, answers_json=True)
def clear_graph(call: Call, args: ClearGraph) -> str:
    """Empty memory, or on a branch hide all of it. Above ten entities it takes a reason and a token. rewind brings
    everything back. Notes and pages are not touched."""
    cleared = removing.clear(args.scope(call), args.reason, args.confirm_token)
    return wrote(cleared.outcome, {"status": "cleared", "entities_cleared": cleared.count})
