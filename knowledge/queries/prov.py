"""A page's provenance as W3C PROV-JSONLD. Every statement rests on a mark in the page or on an operation's record."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from knowledge.actor import Actor, ActorKind
from knowledge.models import Label, LinkType, Material, Operation, Page, Step
from knowledge.queries.assistant_labels import is_waiting, waiting_set
from knowledge.queries.links import ResolvedLink, links_from, links_to, resolve_made_by
from knowledge.queries.pages import get_page
from knowledge.queries.sources import Source
from knowledge.text.folding import digest
from knowledge.text.graphium_app.recognition import CHATS
from knowledge.text.inline import wikilinks_in
from knowledge.text.step_order import declared_orders

CONTEXT = [
    {"graphium": "urn:graphium-server:", "prov": "http://www.w3.org/ns/prov#"},
    "https://openprovenance.org/prov-jsonld/context.jsonld",
]
Node = dict[str, Any]


def export_prov(
    actor: Actor, page: Page, *, include_body: bool = True, as_plan: bool = False, include_chats: bool = False
) -> Node:
    """A plan is exported with the procedures of the notes that say they are `part_of` it."""
    graph = _Graph()
    note = graph.source(page)
    if include_body:
        graph.nodes[note]["value"] = _values([page.body])
    _add_procedure(graph, actor, page)
    for found in links_from(actor, [page], (LinkType.DERIVED_FROM, LinkType.CITES, LinkType.SUPPORTS)):
        kind = [f"graphium:{found.link.type}"]
        graph.relate("Derivation", generatedEntity=note, usedEntity=graph.target(found), type=kind)
    for found in links_to(actor, [page]) if as_plan or include_chats else ():
        other = get_page(actor, found.link.page_id)
        plans = [link.target for one in other.parsed.front_matter.every("part_of") for link in wikilinks_in(one)]
        if as_plan and found.link.target in plans:
            graph.relate("Membership", collection=note, entity=graph.source(other))
            _add_procedure(graph, actor, other)
        elif include_chats and other.folder == CHATS and found.link.type == LinkType.DERIVED_FROM:
            graph.relate("Derivation", generatedEntity=graph.source(other), usedEntity=note, type=["graphium:chat"])
            graph.nodes[graph.source(other)]["value"] = _values([other.body])
    for operation in Operation.objects.visible_to(actor).filter(changes__row_id=page.id).order_by("number"):
        _add_writing(graph, note, operation)
    return {"@context": CONTEXT, "@graph": [*graph.nodes.values(), *graph.relations.values()]}


class _Graph:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.relations: dict[str, Node] = {}

    def node(self, kind: str, local_id: str, label: str, types: Iterable[str] = (), **facts: Iterable[object]) -> str:
        node = {"@type": kind, "@id": f"graphium:{local_id}", "label": _values([label]), "type": list(types)}
        node |= {f"graphium:{name}": _values(values) for name, values in facts.items()}
        return str(self.nodes.setdefault(f"graphium:{local_id}", _without_blanks(node))["@id"])

    def relate(self, kind: str, **ends: Any) -> None:
        self.relations[repr((kind, ends))] = _without_blanks({"@type": kind, **ends})

    def source(self, source: Source) -> str:
        types = [f"graphium:{source.kind}"]
        if isinstance(source, Material):
            facts = {"url": [source.url]} if source.url else {"sha256": [source.sha256]} if source.has_file else {}
            facts |= {"doi": [source.reference["DOI"]]} if "DOI" in source.reference else {}
            return self.node("Entity", f"material/{source.id}", source.title, types, **facts)
        return self.node("Entity", f"note/{source.id}", source.title, types, path=[source.path])

    def target(self, found: ResolvedLink) -> str:
        if found.target:
            return self.source(found.target)
        return self.node("Entity", f"outside/{digest(found.link.target)[:16]}", found.link.target, ["graphium:outside"])


def _add_procedure(graph: _Graph, actor: Actor, page: Page) -> None:
    labels: dict[int | None, list[Label]] = defaultdict(list)
    for label in Label.objects.visible_to(actor).filter(page=page).order_by("position"):
        if not is_waiting(page, label.block_id, label):
            labels[label.step].append(label)
    origins = resolve_made_by(actor, page, [label for step in labels.values() for label in step])
    base = f"note/{page.id}"
    made: dict[str, str] = {}
    activities: dict[int, str] = {}
    for step in Step.objects.visible_to(actor).filter(page=page).order_by("position"):
        own = labels[step.position]
        if not own and waiting_set(page):
            continue  # The step itself is the assistant's.
        activity = activities[step.position] = graph.node(
            "Activity",
            f"{base}/activity_{step.block_id}",
            step.title,
            ["graphium:step"],
            blockId=[step.block_id],
            order=[step.position + 1],
            attributes=_conditions(own, ""),
        )
        # Inputs first: a step that refines a powder uses the earlier powder and makes a new one.
        for label in sorted((one for one in own if one.role != "attribute"), key=lambda one: one.role == "output"):
            conditions = {"graphium:attributes": _values(_conditions(own, label.value))}
            if label.role == "output":
                made[label.key] = _entity(graph, f"{base}/{step.block_id}_{label.entity_id}", label)
                graph.relate("Generation", entity=made[label.key], activity=activity, **conditions)
                continue
            origin = origins.get(label.id)
            handed_on = made.get(label.key) if label.role == "material" and not origin else None
            suffix = f"_{digest(label.made_by)[:8]}" if origin else ""
            entity = handed_on or _entity(graph, f"{base}/{label.entity_id}{suffix}", label)
            graph.relate("Usage", activity=activity, entity=entity, role=[f"graphium:{label.role}"], **conditions)
            if origin:
                graph.relate("Derivation", generatedEntity=entity, usedEntity=graph.target(origin))
    _add_order(graph, page, activities)
    # Outside a step, a label names a thing and nothing that was done with it.
    for label in labels[None]:
        if label.role != "attribute":
            _entity(graph, f"{base}/{label.entity_id}", label)
    if conditions_of_note := _conditions(labels[None], ""):
        graph.nodes[f"graphium:{base}"]["graphium:attributes"] = _values(conditions_of_note)


def _add_order(graph: _Graph, page: Page, activities: dict[int, str]) -> None:
    for later, order in declared_orders(page.parsed, page.block_ids).items():
        for earlier in order.after:
            if later in activities and earlier in activities:
                graph.relate("Communication", informed=activities[later], informant=activities[earlier])


def _entity(graph: _Graph, local_id: str, label: Label) -> str:
    return graph.node("Entity", local_id, label.value, [f"graphium:{label.role}"], blockId=[label.block_id])


def _conditions(labels: list[Label], subject: str) -> list[str]:
    return list(dict.fromkeys(one.text for one in labels if one.role == "attribute" and one.subject == subject))


def _add_writing(graph: _Graph, note: str, operation: Operation) -> None:
    activity = graph.node(
        "Activity",
        f"operation/{operation.id}",
        operation.summary,
        [f"graphium:{operation.action}"],
        sessionId=[operation.session],
    )
    graph.nodes[activity]["endTime"] = operation.at.isoformat()
    writer = person = graph.node(
        "Agent", f"user/{quote(operation.user, safe='')}", operation.user, ["prov:Person"], agentType=["human"]
    )
    if operation.actor_kind != ActorKind.PERSON:
        identity = digest(f"{operation.client}\n{operation.model}")[:16]
        facts = {"agentType": [operation.actor_kind], "client": [operation.client], "model": [operation.model]}
        writer = graph.node("Agent", f"client/{identity}", operation.client, ["prov:SoftwareAgent"], **facts)
        graph.relate("Delegation", delegate=writer, responsible=person, activity=activity)
    graph.relate("Association", activity=activity, agent=writer)
    if any(relation["@type"] == "Attribution" for relation in graph.relations.values()):
        graph.relate("Influence", influencee=note, influencer=activity)
    else:
        graph.relate("Generation", entity=note, activity=activity)
        graph.relate("Attribution", entity=note, agent=writer)


def _values(values: Iterable[object]) -> list[Node]:
    return [{"@value": str(value)} for value in values if value != ""]


def _without_blanks(node: Node) -> Node:
    return {name: value for name, value in node.items() if value != []}
