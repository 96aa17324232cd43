"""Changing a typed node, as a form does."""

from uuid import UUID

from knowledge.actions.graph.draft import check_size, drafting
from knowledge.actions.operation import check_version
from knowledge.actions.proposing import Outcome
from knowledge.actions.reasoning.placing import clean_label, clean_status
from knowledge.actor import Actor
from knowledge.queries.reasoning.items import Role, get_node, view_of
from knowledge.text.decoding import storable


def edit_node(
    actor: Actor,
    uid: str | UUID,
    *,
    label: str | None = None,
    summary: str | None = None,
    status: str | None = None,
    expected_version: int | None = None,
) -> Outcome:
    """Change the parts that are given."""
    view = view_of(actor)
    with drafting(view.scope, "edit_node") as draft:
        node = get_node(actor, uid)
        check_version(node, expected_version)
        draft.summarise("Edit node", [node.name])
        if label is not None and (label := clean_label(label)) != node.name:
            draft.change(node, name=label, by_person=node.by_person or actor.is_person)
        if status is not None:
            draft.change(node, status=clean_status(status))
        rows = [one for one in view.observations([node])[node.id] if one.role == Role.SUMMARY]
        if summary is not None and summary != "\n\n".join(row.text for row in rows):
            check_size(summary)
            for row in rows:
                draft.remove(row)
            if summary.strip():
                draft.observe(node, storable(summary), role=Role.SUMMARY)
    return draft.outcome
