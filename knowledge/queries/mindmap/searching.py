"""Finding nodes, with the graph's one search and its substrings."""

from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.models import Entity, State
from knowledge.queries.graph.finding import search_entities
from knowledge.queries.graph.view import View
from knowledge.queries.listing import Listing
from knowledge.queries.mindmap.maps import maps_in, scope_of
from knowledge.queries.mindmap.nodes import Node, Role, with_texts
from knowledge.search.entity_caches import Substrings
from knowledge.text.folding import clip, fold, fold_name, one_line
from knowledge.text.query import check_length

_POOL = 300
_FIELDS = {
    "summary": Role.SUMMARY,
    "notes": Role.NOTES,
    "tags": Role.TAG,
    "questions": Role.QUESTION,
    "sources": Role.SOURCE,
}


@dataclass(frozen=True)
class Hit:
    """`matched` names the fields that hold a word of the query as it was typed."""

    node: Node
    map: Entity
    matched: list[str]
    snippet: str


def search_nodes(actor: Actor, text: str, on_map: Entity | None = None, *, limit: int = 15) -> Listing[Hit]:
    """Nodes with every word, even as part of a longer one, or else the nearest. Archived maps only if named."""
    check_length(text)
    view = View(scope_of(actor, on_map.id if on_map else None))
    maps = {on_map.id: on_map} if on_map else maps_in(actor, [State.LIVE]).in_bulk()
    ranking = search_entities(view, text, limit=_POOL)
    with_parts = view.resolve(Substrings.of(actor.vault_id).holding(*text.lower().split()) if text.strip() else [])
    ranked = [one for one in ranking.items if one.entity.map_id in maps]
    complete = [one.entity for one in ranked if one.has_every_word or one.entity.id in with_parts]
    complete += sorted((one for one in with_parts.values() if one.map_id in maps), key=lambda one: one.position)
    words, whole = fold(text).split(), fold_name(text)

    def title_first(entity: Entity) -> tuple[bool, bool]:
        return fold_name(entity.name) != whole, not all(word in fold(entity.name) for word in words)

    found = sorted(dict.fromkeys(complete), key=title_first) or [one.entity for one in ranked]
    nearest = "No node has every word; these are the nearest." if found and not complete else ""
    hits = [
        _hit(node, maps[node.entity.map_id], words) for node in with_texts(actor, found[:limit]) if node.entity.map_id
    ]
    return Listing(hits, len(found), remark=f"{nearest} {ranking.remark}".strip())


def _hit(node: Node, on_map: Entity, words: list[str]) -> Hit:
    fields = {name: " ".join(node.texts(role)) for name, role in _FIELDS.items()} | {"title": node.entity.name}
    matched = [name for name, text in fields.items() if any(word in fold(text) for word in words)]
    shown = one_line(fields[matched[0]] if matched else node.summary)
    at = min((found for word in words if (found := shown.lower().find(word)) >= 0), default=0)
    snippet = clip(shown if at < 80 else f"…{shown[at - 40 :]}", 160)
    return Hit(node, on_map, sorted(matched, key=lambda name: name != "title"), snippet)
