"""The limits on a map's texts, and setting a node's summary, tags and questions."""

from collections.abc import Iterable

from knowledge.actions.graph.draft import Draft
from knowledge.actions.graph.texts import rewrite
from knowledge.queries.mindmap.nodes import Node, Role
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
