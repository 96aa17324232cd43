"""Bringing a node's texts to what was asked with the fewest changes, so that what stays keeps its author."""

from collections.abc import Iterable

from knowledge.actions.graph.draft import Draft, check_size
from knowledge.models.graph import GraphRow
from knowledge.queries.mindmap.nodes import BETWEEN_NOTES, Node, Role
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import fold_name, one_line

TITLE_CHARACTERS = 300
SUMMARY_CHARACTERS = 2000
LABEL_CHARACTERS = 200


def within(what: str, text: str, most: int) -> str:
    if len(text) > most:
        raise Refusal("INVALID_ARGUMENT", f"The {what} has {len(text):,} characters, and may have {most:,}.")
    return storable(text)


def clean_title(title: str) -> str:
    if not (title := one_line(title)):
        raise Refusal("INVALID_ARGUMENT", "The title is empty. Give one.")
    return within("title", title, TITLE_CHARACTERS)


def rewrite(draft: Draft, row: GraphRow, field: str, text: str) -> None:
    """What a person rewrites is theirs from then on."""
    if text != getattr(row, field):
        draft.change(row, **{field: text}, by_person=row.by_person or draft.scope.actor.is_person)


def set_summary(draft: Draft, node: Node, text: str) -> None:
    text, rows = within("summary", text, SUMMARY_CHARACTERS).strip(), node.rows(Role.SUMMARY)
    if text == node.summary:
        return
    if text and rows:
        rewrite(draft, rows.pop(0), "text", text)
    elif text:
        draft.observe(node.entity, text, role=Role.SUMMARY)
    for row in rows:
        draft.remove(row)


def set_notes(draft: Draft, node: Node, text: str) -> None:
    """The parts that the new text begins with are kept, so notes sent back with more at the end are only added to."""
    check_size(text)
    rest, rows = storable(text), node.rows(Role.NOTES)
    while rows and (rest + BETWEEN_NOTES).startswith(rows[0].text + BETWEEN_NOTES):
        rest = rest[len(rows.pop(0).text) + len(BETWEEN_NOTES) :]
    for row in rows:
        draft.remove(row)
    if rest.strip():
        draft.observe(node.entity, rest, role=Role.NOTES)


def set_list(draft: Draft, node: Node, role: Role, texts: Iterable[str]) -> None:
    """Tags or questions, each once whatever its case."""
    most = LABEL_CHARACTERS if role == Role.TAG else SUMMARY_CHARACTERS
    wanted: dict[str, str] = {}
    for text in filter(None, map(one_line, texts)):
        wanted.setdefault(fold_name(text), within(role, text, most))
    for row in node.rows(role):
        if (text := wanted.pop(fold_name(row.text), "")) and draft.scope.actor.is_person:
            rewrite(draft, row, "text", text)
        elif not text:
            draft.remove(row)
    for text in wanted.values():
        draft.observe(node.entity, text, role=role)
