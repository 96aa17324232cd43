"""Changing the texts of a node with the fewest changes, so that what stays keeps its author."""

from collections.abc import Sequence

from knowledge.actions.graph.draft import Draft, check_size
from knowledge.models import Entity, Observation
from knowledge.models.graph import BETWEEN_PARTS, GraphRow
from knowledge.queries.graph.finding import version_of
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable


def rewrite(draft: Draft, row: GraphRow, field: str, text: str) -> None:
    """What a person rewrites is theirs from then on."""
    if text != getattr(row, field):
        draft.change(row, **{field: text}, by_person=row.by_person or draft.scope.actor.is_person)


def set_parts(draft: Draft, entity: Entity, role: str, parts: Sequence[Observation], text: str) -> None:
    """The parts that the new text begins with are kept, so a text sent back with more at its end is only added to."""
    check_size(text)
    rest, rows = storable(text), list(parts)
    while rows and (rest + BETWEEN_PARTS).startswith(rows[0].text + BETWEEN_PARTS):
        rest = rest[len(rows.pop(0).text) + len(BETWEEN_PARTS) :]
    for row in rows:
        draft.remove(row)
    if rest.strip():
        draft.observe(entity, rest, role=role)


def check_node_version(draft: Draft, entity: Entity, expected: int | None) -> None:
    if expected is not None and expected != (version := version_of(draft.scope.actor, entity)):
        raise Refusal(
            "VERSION_CONFLICT", f"The node is at version {version}, not {expected}. Read it again and redo your change."
        )
