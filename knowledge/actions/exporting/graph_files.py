"""Mind maps, memory and typed nodes as files that other programs read."""

from collections.abc import Iterator
from typing import Any

from knowledge.actions.exporting.layout import Layout
from knowledge.actor import Actor, describe_writer
from knowledge.models import Branch, Entity, State
from knowledge.queries.graph.view import Edge, Scope, View
from knowledge.queries.memory.export import mnemograph_export
from knowledge.queries.mindmap.maps import maps_in
from knowledge.queries.mindmap.nodes import Node, Role, place_of, whole_map, with_texts
from knowledge.queries.spaces import GRAPH_KINDS
from knowledge.text.file_names import safe_name
from knowledge.text.tree_layout import NODE_HEIGHT, NODE_WIDTH

Json = dict[str, Any]

_TYPED_FILES = {"objects": "Objects", "tasks": "Tasks"}


def graph_files(actor: Actor, layout: Layout) -> Iterator[tuple[str, str, Any]]:
    """What each file counts as, its path and its JSON."""
    for on_map in maps_in(actor).order_by("created_at", "id"):
        yield "mind map", f"Maps/{safe_name(f'{on_map.name[:100]}.canvas')}", _canvas(actor, on_map, layout)
    if (main := mnemograph_export(View(Scope(actor))))["entities"] or main["relations"]:
        yield "memory file", "Memory/main.json", main
    for branch in Branch.objects.visible_to(actor).filter(state=State.LIVE).order_by("name"):
        about = {"branch": branch.name, "description": branch.description}
        seen = mnemograph_export(View(Scope(actor, branch=branch)))
        yield "memory file", f"Memory/Branches/{safe_name(f'{branch.name}.json')}", about | seen
    for name, nodes in _typed_nodes(actor, layout).items():
        yield "file of typed nodes", f"Graph/{name}.json", nodes


def _canvas(actor: Actor, on_map: Entity, layout: Layout) -> Json:
    """JSON Canvas 1.0. A node is a card of Markdown, in which Obsidian follows the links to its sources."""
    part, cited = whole_map(actor, on_map), dict[Entity | None, list[str]]()
    for edge in part.citations:
        if edge.document:
            places = layout.places.get(edge.document.id)
            cited.setdefault(edge.source, []).append(
                f"[[{layout.link_to(places[0])}]]" if places else edge.document.title
            )
    edges = [
        {"id": str(one.relation.id), "fromNode": str(one.relation.source_id), "toNode": str(one.relation.target_id)}
        | ({"label": one.relation.type} if one.relation.type else {})
        for one in part.edges
    ]
    cards = [_card(node, cited.get(node.entity, [])) for node in part.nodes]
    # A canvas has no title or description, so the map's own go on a card above the others.
    left, top = (min((card[axis] for card in cards), default=0) for axis in "xy")
    (about,) = with_texts(actor, [on_map])
    text = "\n\n".join([f"# {on_map.name}", *(one.text for one in about.observations)])
    title = _card(about, []) | {"text": text, "x": left, "y": top - 2 * NODE_HEIGHT}
    return {"nodes": [title, *cards], "edges": edges}


def _card(node: Node, cited: list[str]) -> Json:
    entity, (x, y) = node.entity, place_of(node.entity.layout)
    facts = [
        *(f"- Open question: {question}" for question in node.texts(Role.QUESTION)),
        *(f"- Source: {source}" for source in [*cited, *node.texts(Role.SOURCE)]),
        *(f"- Tag: {tag}" for tag in node.texts(Role.TAG)),
        f"- Status: {entity.status}; made by {describe_writer(entity.author)}",
    ]
    text = "\n\n".join(filter(None, [f"## {entity.name}", node.summary, node.notes, "\n".join(facts)]))
    return {
        "id": str(entity.id),
        "type": "text",
        "text": text,
        "x": x,
        "y": y,
        "width": NODE_WIDTH,
        "height": NODE_HEIGHT,
    }


def _typed_nodes(actor: Actor, layout: Layout) -> dict[str, list[Json]]:
    graph, links = View(Scope(actor, GRAPH_KINDS["goals"][0])).graph(), dict[Entity | None, list[Json]]()
    for edge in graph.edges:
        links.setdefault(edge.source, []).append(_link(edge, layout))
    file_of = {kind: name for group, name in _TYPED_FILES.items() for kind in GRAPH_KINDS[group][1]}
    files: dict[str, list[Json]] = {}
    for entity in graph.entities:
        node = {
            "id": str(entity.id),
            "type": entity.type,
            "label": entity.name,
            "status": entity.status,
            "fields": entity.details,
            "texts": [{"role": one.role, "text": one.text} for one in graph.observations[entity.id]],
            "links": links.get(entity, []),
            "drawn_from": entity.origin_id and layout.places.get(entity.origin_id, [None])[0],
            "created_at": entity.created_at.isoformat(),
            "written_by": describe_writer(entity.author),
        }
        files.setdefault(file_of.get(entity.type, "Typed nodes"), []).append(node)
    return files


def _link(edge: Edge, layout: Layout) -> Json:
    relation, end = edge.relation, edge.target or edge.document
    file = {"file": places[0]} if end and (places := layout.places.get(end.id)) else {}
    return {"type": relation.type, "to": end and str(end.id), "weight": relation.importance, **file, **relation.details}
