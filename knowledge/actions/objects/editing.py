"""Typing an object's values, and linking objects."""

from collections.abc import Mapping
from typing import Any

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.objects.refreshing import write_rows
from knowledge.actions.objects.rows import links_of, rows_for
from knowledge.actions.reasoning.fields import checked_details, clean_label
from knowledge.actions.reasoning.placing import Placer, Tie
from knowledge.actions.reasoning.recording import Ids, Recorded, record
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity, ObjectType, Observation, Relation, State
from knowledge.models.graph import GraphRow
from knowledge.queries.objects.reading import TYPED, get_thing, nodes_of
from knowledge.queries.objects.records import Record
from knowledge.queries.objects.types import get_type, live_types
from knowledge.queries.reasoning.items import get_node, get_rows
from knowledge.queries.reasoning.types import DEFAULT_WEIGHT
from knowledge.refusals import Refusal
from knowledge.text.object_definitions import key_of_field


def with_links(actor: Actor, kind: ObjectType, rows: list[GraphRow]) -> list[GraphRow]:
    """With an edge for each value that names an object which exists."""
    types = live_types(actor)
    links = [link for row in rows for link in links_of(kind, row, {one.name.lower(): one for one in types})]
    targets = set(nodes_of(actor, types).filter(id__in=[link.target_id for link in links]).values_list("id", flat=True))
    return [*rows, *(link for link in links if link.target_id in targets)]


def type_values(actor: Actor, kind: ObjectType, name: str, written: Mapping[str, str]) -> Recorded:
    """Make the object if need be. A typed value goes before its sources', and a blank one takes that back."""
    if not actor.is_person:
        raise Refusal("FORBIDDEN", "Only a person types an object's values.")
    problems: list[str] = []
    given = {field: text for field, text in written.items() if text.strip()}
    rows = list(rows_for(kind, Record(clean_label(name), given, TYPED, None, ""), problems))
    if problems:
        raise Refusal("INVALID_ARGUMENT", problems[0])

    def write(draft: Draft) -> Ids:
        typed = draft.view.stored(Observation).filter(
            entity=rows[0].id, details__way=TYPED, details__field__in=list(written)
        )
        kept = {row.id: row for row in with_links(actor, kind, rows)}
        former = [row for row in with_links(actor, kind, list(typed)) if row.id not in kept]
        for row in kept.values():
            row.by_person = True
        draft.summarise(say("Edit the object {names}", names=name_rows([name])))
        write_rows(draft, [*((row, State.LIVE) for row in kept.values()), *((row, State.TRASHED) for row in former)])
        return {"uid": str(rows[0].id)}

    return record(actor, "edit_object", write)


def link_object(actor: Actor, from_uid: str, to_uid: str, relation: str, fields: Mapping[str, Any]) -> Recorded:
    """`relation` is a field of the first object's type, or an edge type of the graph."""

    def write(draft: Draft) -> Ids:
        start, [end] = get_node(actor, from_uid), get_rows(actor, [to_uid])
        types, placer = live_types(actor), Placer(draft)
        kind = next((one for one in types if str(one.id) == start.details.get("object_type")), None)
        declared = kind.declared.values() if kind else ()
        field = next(
            (one for one in declared if one.is_relation and key_of_field(one.name) == key_of_field(relation)), None
        )
        known = {edge.relation.id for edge in placer.edges_of(start)}
        if field:
            end = get_thing(actor, to_uid, [get_type(types, field.kind)]).node
            placer.relate(start, end, field.edge_type, weight=DEFAULT_WEIGHT)
        else:
            placer.tie(start, [Tie(to_uid, relation)])
        added: list[Relation] = [edge.relation for edge in placer.edges_of(start) if edge.relation.id not in known]
        for one in added:
            one.details = {"fields": checked_details(fields)} if fields else {}
        draft.summarise(
            say("Link {names}", names=name_rows([start.name, end.name if isinstance(end, Entity) else end.title]))
        )
        return {"uid": str(start.id), "to_uid": to_uid, "created": bool(added)}

    return record(actor, "link_object", write)
