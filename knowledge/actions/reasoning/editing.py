"""Changing a typed node, as a form does."""

from uuid import UUID

from knowledge.actions.graph.draft import drafting, name_rows
from knowledge.actions.graph.texts import check_node_version, rewrite, set_parts
from knowledge.actions.proposing import Outcome
from knowledge.actions.reasoning.fields import clean_label
from knowledge.actions.reasoning.placing import Placer
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.queries.reasoning.items import Role, get_node, view_of


def edit_node(
    actor: Actor,
    uid: str | UUID,
    *,
    label: str | None = None,
    summary: str | None = None,
    content: str | None = None,
    status: str | None = None,
    expected_version: int | None = None,
) -> Outcome:
    """Change the parts that are given."""
    with drafting(view_of(actor).scope, "edit_node") as draft:
        node = get_node(actor, uid)
        check_node_version(draft, node, expected_version)
        draft.summarise(say("Edit node {names}", names=name_rows([node.name])))
        if label is not None:
            rewrite(draft, node, "name", clean_label(label))
        if status is not None:
            Placer(draft).set_status(node, status)
        texts = draft.view.observations([node])[node.id]
        for role, text in ((Role.SUMMARY, summary), (Role.CONTENT, content)):
            if text is not None:
                set_parts(draft, node, role, [one for one in texts if one.role == role], text)
    return draft.outcome
