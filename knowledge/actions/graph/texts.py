"""Changing the texts of a node with the fewest changes, so that what stays keeps its author."""

from collections.abc import Sequence

from knowledge.actions.graph.draft import Draft, check_size
from knowledge.messages import say
from knowledge.models import Entity, Observation
from knowledge.models.graph import BETWEEN_PARTS, GraphRow, joined
from knowledge.queries.graph.finding import version_of
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable


def rewrite(draft: Draft, row: GraphRow, field: str, text: str) -> None:
    """What a person rewrites is theirs from then on."""
    if text != getattr(row, field):
        draft.change(row, **{field: text}, by_person=row.by_person or draft.scope.actor.is_person)


def set_parts(draft: Draft, entity: Entity, role: str, parts: Sequence[Observation], text: str) -> None:
    """Parts that the new text still holds stay as they are, and what follows the last is a new part.

    The others are rewritten or emptied in place, never trashed, so that an undo or a proposal meets any later edit.
    """
    check_size(text)
    text = storable(text)
    if text == joined(parts):
        return
    changes, rest = _aligned(parts, text)
    # A person's words may have moved into any of the changed parts, and must stay protected there.
    is_persons = draft.scope.actor.is_person or any(row.by_person for row in changes)
    for row, wording in changes.items():
        draft.change(row, text=wording, by_person=is_persons and bool(wording))
    if rest.strip():
        draft.observe(entity, rest, role=role, by_person=is_persons)


def _aligned(parts: Sequence[Observation], text: str) -> tuple[dict[Observation, str], str]:
    """The new wording of each part that changes, and the text that is left after them all."""
    changes: dict[Observation, str] = {}
    gone: list[Observation] = []
    rest, gap = BETWEEN_PARTS + text + BETWEEN_PARTS, len(BETWEEN_PARTS)

    def fill(wording: str) -> None:
        changes.update(dict.fromkeys(gone, "") | {gone[0]: wording if wording.strip() else ""})
        gone.clear()

    for row in parts:
        at = rest.find(BETWEEN_PARTS + row.text + BETWEEN_PARTS) if row.text else -1
        if at < 0:
            gone.append(row)
            continue
        if gone:
            fill(rest[gap:at])
        elif rest[gap:at].strip():
            changes[row] = rest[gap : at + gap] + row.text
        rest = rest[at + gap + len(row.text) :]
    rest = rest[gap:-gap]
    if gone:
        fill(rest)
        rest = ""
    return {row: wording for row, wording in changes.items() if wording != row.text}, rest


def check_node_version(draft: Draft, entity: Entity, expected: int | None) -> None:
    if expected is not None and expected != (version := version_of(draft.scope.actor, entity)):
        raise Refusal(
            "VERSION_CONFLICT",
            say(
                "The node is at version {version}, not {expected}. Read it again and redo your change.",
                version=version,
                expected=expected,
            ),
        )
