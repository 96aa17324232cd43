"""Objects and their context, as text and as JSON."""

from collections.abc import Iterator, Sequence
from datetime import UTC

from knowledge.models import Entity
from knowledge.queries.objects.context import context_of
from knowledge.queries.objects.reading import TYPED, Said, Thing, things
from knowledge.queries.reasoning.items import describe
from knowledge.text.folding import clip
from knowledge.text.object_definitions import NAME
from mcpbridge.json_replies import Json
from mcpbridge.registry import Call
from mcpbridge.replies import counted, markers, some
from mcpbridge.tools.mindgraph.rendering import Bounded, Piece, bounded, item_piece

_OTHERS_SHOWN = 3
_SHOWN_IN_A_GROUP = 12


def _origin(said: Said) -> str:
    if not said.source:
        return "typed by a person" if said.way == TYPED else said.place
    stale = ", which has been edited since" * said.is_stale
    return f'"{clip(said.source.title, 80)}" {markers(uid=said.source.source_id)}, {said.place}{stale}'


def _said_json(said: Said, with_sources: bool) -> Json:
    origin: Json = {"uid": said.source.source_id, "label": clip(said.source.title, 80)} if said.source else {}
    origin |= {"way": said.way, "place": said.place, "quote": clip(said.quote, 300), "stale": said.is_stale}
    value = clip(said.value, 400) if isinstance(said.value, str) else said.value
    shape = {"value": value} | ({"unit": said.field.unit} if said.field.unit else {})
    return shape | ({"source": {key: fact for key, fact in origin.items() if fact}} if with_sources else {})


def object_piece(thing: Thing, with_sources: bool = True) -> Piece:
    lines, fields = [f"- [{thing.type.name}] {clip(thing.node.name, 200)} {markers(uid=thing.node.id)}"], {}
    for name, (first, *rest) in thing.fields.items():
        others = [one for one in rest if one.value != first.value][:_OTHERS_SHOWN]
        told = [clip(one.shown, 300) + f" (from {_origin(one)})" * with_sources for one in (first, *others)]
        lines.append(f"{name}: " + "; BUT ALSO ".join(told))
        differing = {"differing": [_said_json(one, with_sources) for one in others]} if others else {}
        fields[name] = _said_json(first, with_sources) | differing
    if with_sources and not fields:
        lines.append(f"from: {some(map(_origin, thing.said.get(NAME, ())), 3, '; ')}")
    least: Json = {"uid": str(thing.node.id)}
    shape = least | {"label": clip(thing.node.name, 200), "object_type": thing.type.name, "fields": fields}
    return Piece("objects", "\n  ".join(lines), shape, least)


def context_pieces(call: Call, thing: Thing, depth: int, groups: Sequence[str] = ()) -> Iterator[Piece]:
    context, about = context_of(call.actor, thing, depth), {"about": str(thing.node.id)}
    for series in [] if groups else context.series:
        from mcpbridge.series_replies import latest_json

        shape = latest_json(call.actor, series, UTC)
        latest = (
            f", latest {shape['latest_value']:.12g} {series.unit} at {shape['latest_at']}" if shape["n_points"] else ""
        )
        text = (
            f"- [Series] {series.name} {markers(series_uid=series.id)}: {counted(shape['n_points'], 'point')}{latest}"
        )
        yield Piece("series", text, shape | about, {"series_uid": str(series.id)})
    for group, entries in context.groups.items():
        shown = entries if groups else entries[:_SHOWN_IN_A_GROUP]
        for at, item in enumerate(
            describe(call.actor, shown if group in (groups or [group]) else [], with_edges=False)
        ):
            more = f" (the first {len(shown)} of {len(entries)})" * (len(shown) < len(entries))
            if group == "objects":
                item.props = {}
            piece, heading = (
                item_piece(item),
                f"{group.capitalize()} of {clip(thing.node.name, 80)}{more}:\n" * (not at),
            )
            yield Piece("context", heading + piece.text, piece.shape | about | {"group": group}, piece.least)


def objects_reply(call: Call, args: Bounded, nodes: Sequence[Entity], total: int) -> str:
    """`nodes` begin at the offset."""
    pieces = map(object_piece, things(call.actor, nodes))
    return bounded(call, args, f"{counted(total, 'object')}.", pieces, total, keys=["objects"])


def context_reply(
    call: Call, args: Bounded, found: Sequence[Thing], *, depth: int, with_sources: bool = True, total: int = 0
) -> str:
    """A `depth` of 0 leaves the context out."""
    pieces = [
        piece
        for thing in found
        for piece in (object_piece(thing, with_sources), *(context_pieces(call, thing, depth) if depth else ()))
    ]
    head = f"{counted(len(found), 'object')}" + (f" of {total} that match" if total > len(found) else "") + "."
    return bounded(call, args, head, pieces[args.offset :], len(pieces), keys=["objects", "series", "context"])
