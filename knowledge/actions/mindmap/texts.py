"""The limits on a map's texts, and setting a node's summary, tags and questions."""

from collections.abc import Iterable

from knowledge.actions.graph.draft import Draft
from knowledge.actions.graph.texts import set_parts
from knowledge.messages import say, term
from knowledge.queries.mindmap.nodes import Node, Role
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import one_line

TITLE_CHARACTERS = 300
SUMMARY_CHARACTERS = 2000
LABEL_CHARACTERS = 200


def within(what: str, text: str, most: int) -> str:
    if len(text) > most:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "The {what} has {count:,} characters, and may have {most:,}.",
                what=term(what),
                count=len(text),
                most=most,
            ),
        )
    return storable(text)


def clean_title(title: str) -> str:
    if not (title := one_line(title)):
        raise Refusal("INVALID_ARGUMENT", "The title is empty. Give one.")
    return within("title", title, TITLE_CHARACTERS)


def set_summary(draft: Draft, node: Node, text: str) -> None:
    set_parts(
        draft, node.entity, Role.SUMMARY, node.rows(Role.SUMMARY), within("summary", text, SUMMARY_CHARACTERS).strip()
    )


def set_list(draft: Draft, node: Node, role: Role, texts: Iterable[str]) -> None:
    """Tags or questions, each once. Case counts: Co is not CO."""
    most = LABEL_CHARACTERS if role == Role.TAG else SUMMARY_CHARACTERS
    wanted = dict.fromkeys(within(role, text, most) for text in map(one_line, texts) if text)
    for row in node.rows(role):
        if row.text not in wanted:
            draft.remove(row)
    known = set(node.texts(role))
    for text in wanted:
        if text not in known:
            draft.observe(node.entity, text, role=role)
