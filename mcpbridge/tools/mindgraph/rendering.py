"""Nodes, edges and paths as text and as JSON, within a size that the caller may lower. Only whole items are dropped."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from django.utils import timezone
from pydantic import Field

from knowledge.models import Entity, Material, Page
from knowledge.queries.graph.paths import Path
from knowledge.queries.graph.view import Edge
from knowledge.queries.listing import MoreThan
from knowledge.queries.reasoning.items import (
    ASSERTED,
    Item,
    Row,
    date_of,
    far_end,
    label_of,
    layer_of,
    other_end,
    standing_of,
    type_of,
    uid_of,
)
from knowledge.text.folding import clip
from mcpbridge.arguments import Offset, Plain
from mcpbridge.json_replies import NOTICE, Json
from mcpbridge.registry import Call
from mcpbridge.replies import MATERIAL_NOTICE, as_json, markers, prefix_within, reply_bytes, size, some

_EDGES_SHOWN = 8
_SOURCES_SHOWN = 5
_MOST_LINES = 240


class Bounded(Plain):
    format: Literal["text", "json"] = "text"
    offset: Offset = 0
    max_output_chars: int = Field(24_000, ge=512, le=24_000)


_CREDITS = {"status_by": "status", "label_by": "name"}


@dataclass(frozen=True)
class Piece:
    """One item of a reply in both forms. `key` names its list in JSON. `least` stands in if it alone is too long."""

    key: str
    text: str
    shape: Json
    least: Json


def named_json(row: Row) -> Json:
    return {"uid": uid_of(row), "label": clip(label_of(row), 300), "node_type": type_of(row)} | (
        {"standing": standing} if (standing := standing_of(row)) else {}
    )


def edge_json(edge: Edge) -> Json:
    relation = edge.relation
    ends = {"from_uid": str(relation.source_id), "to_uid": uid_of(far_end(edge))}
    return {"uid": str(relation.id), **ends, "edge_type": relation.type, "weight": relation.importance}


def item_json(item: Item) -> Json:
    row, entry = item.row, item.entry
    optional = {
        "status": item.status,
        "standing": item.standing,
        "content": clip(item.told_content, 600),
        "kind": getattr(row, "kind", ""),
        "sources": [named_json(source) for source in item.sources[:_SOURCES_SHOWN]],
        "why": entry.why,
        "score": entry.score and round(entry.score, 5),
        "passage": clip(entry.passage, 400),
        "edges": [
            edge_json(edge) | {"other": clip(label_of(other_end(edge, row)), 80)} for edge in item.edges[:_EDGES_SHOWN]
        ],
        "more_edges": len(item.edges[_EDGES_SHOWN:]),
    }
    return {
        **named_json(row),
        "layer": layer_of(row),
        "summary": clip(item.told_summary, 600),
        "confidence": item.confidence,
        "salience": item.salience,
        "props": item.props if size(as_json(item.props)) < 4500 else {"cut": "The action read has them."},
        "created_at": int(date_of(row).timestamp()),
        "made_by": _maker(row),
        **{key: kind for key, name in _CREDITS.items() if (kind := _set_by(row, name))},
        **entry.place,
        **{name: value for name, value in optional.items() if value},
    }


def item_piece(item: Item) -> Piece:
    row, entry = item.row, item.entry
    measures = {"confidence": item.confidence, "salience": item.salience}
    facts = [
        row.kind if isinstance(row, Page | Material) else "",
        item.status and item.status + _set_by(row, "status", ", set by {}"),
        item.standing,
        *(f"{name} {value:g}" for name, value in measures.items() if value is not None),
        f"{timezone.localdate(date_of(row))} by {_maker(row)}" + _set_by(row, "name", ", reworded by {}"),
        entry.why,
    ]
    lines = [
        f"- [{type_of(row)}] {clip(label_of(row), 300)} {markers(uid=uid_of(row), **entry.place)}",
        f"({'; '.join(filter(None, facts))})",
        clip(entry.passage or item.told_summary, 400),
        clip(item.told_content, 400),
        f"props: {clip(as_json(item.props), 300)}" if item.props else "",
        f"from: {some(map(named, item.sources), _SOURCES_SHOWN)}" if item.sources else "",
        *(_edge_seen_from(edge, row) for edge in item.edges[:_EDGES_SHOWN]),
        f"… and {len(item.edges) - _EDGES_SHOWN} more edges; neighborhood has them"
        if item.edges[_EDGES_SHOWN:]
        else "",
    ]
    return Piece("nodes", "\n  ".join(filter(None, lines)), item_json(item), {"uid": uid_of(row)})


def edge_piece(edge: Edge) -> Piece:
    ends = (clip(label_of(end), 60) for end in (edge.source, far_end(edge)) if end)
    text = f" -{edge.relation.type}-> ".join(f'"{label}"' for label in ends)
    return Piece(
        "edges", f"- {text} (weight {edge.relation.importance:g})", edge_json(edge), {"uid": str(edge.relation.id)}
    )


def path_piece(path: Path) -> Piece:
    steps = [f"- cost {path.cost:.3f}: {named(path.entities[0])}"]
    steps += [_edge_seen_from(edge, entity) for entity, edge in zip(path.entities, path.edges, strict=False)]
    shape = {"cost": path.cost, "nodes": [*map(named_json, path.entities)], "edges": [*map(edge_json, path.edges)]}
    return Piece("paths", "\n  ".join(steps), shape, {"cost": path.cost})


def named(row: Row) -> str:
    return f'{type_of(row)} "{clip(label_of(row), 80)}" [uid: {uid_of(row)}]' + " (asserted)" * (
        standing_of(row) == ASSERTED
    )


def bounded(
    call: Call,
    args: Bounded,
    head: str,
    pieces: Iterable[Piece],
    total: int,
    *,
    remark: str = "",
    keys: Iterable[str] = ("nodes",),
) -> str:
    """`pieces` begin at `args.offset`. JSON has a list for each of `keys`, even if it is empty."""
    is_json, keys = args.format == "json", list(keys)

    def written(shown: list[Piece], *, quoting_the_call: bool = True) -> str:
        end = args.offset + len(shown)
        following = call.again(offset=end) if quoting_the_call else f"the same call with offset {end}"
        if is_json:
            lists: Json = {"total_is_at_least": True} if isinstance(total, MoreThan) else {}
            lists |= {key: [piece.shape for piece in shown if piece.key == key] for key in keys}
            onward = (
                {"showing": f"{args.offset + 1}-{end}", "nextOffset": end, "next": following} if end < total else {}
            )
            return as_json(
                {"notice": NOTICE, **({"remark": remark} if remark else {}), **lists, "total": total, **onward}
            )
        extent = f"Showing {args.offset + 1}-{end} of {total}." if shown else f"Offset {args.offset} is past the end."
        footer = f"{extent} Next: {following}" if end < total else extent if args.offset else ""
        return "\n".join(
            filter(None, [head, remark, MATERIAL_NOTICE * bool(shown), *(one.text for one in shown), footer])
        )

    def fits(text: str) -> bool:
        return len(text) <= args.max_output_chars and size(text) <= reply_bytes() and text.count("\n") < _MOST_LINES

    shown: list[Piece] = []
    for piece in pieces:
        if fits(written([*shown, piece])):
            shown.append(piece)
        elif shown:
            break
        else:
            advice = "too long for max_output_chars"
            stand_in = Piece(piece.key, f"- {markers(**piece.least)} is {advice}.", piece.least | {"cut": advice}, {})
            reply = written([stand_in], quoting_the_call=False)
            return reply if is_json else prefix_within(reply, args.max_output_chars)
    return written(shown)


def _edge_seen_from(edge: Edge, row: Row) -> str:
    arrow = f"-{edge.relation.type}->" if edge.source == row else f"<-{edge.relation.type}-"
    return f"{arrow} {named(other_end(edge, row))}"


def _set_by(row: Row, column: str, layout: str = "{}") -> str:
    """Empty unless it was another kind of writer than the row's maker."""
    kind = row.credits.get(column, {}).get("kind") if isinstance(row, Entity) else None
    return layout.format(kind) if kind and kind != _maker(row) else ""


def _maker(row: Row) -> str:
    return str(row.author.get("kind", "person"))
