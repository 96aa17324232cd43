"""A decision's options, constraints and outcome."""

from collections.abc import Mapping, Sequence
from typing import Any

from knowledge.actions.graph.draft import Draft, name_rows
from knowledge.actions.reasoning.capturing import summed_up
from knowledge.actions.reasoning.placing import Answer, NewNode, Placer, Tie
from knowledge.actions.reasoning.recording import Ids, Recorded, Retry, record
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Entity
from knowledge.queries.reasoning.items import get_node, get_rows
from knowledge.refusals import Refusal
from knowledge.text.folding import clip

_EDGE_TO = {"Option": "HAS_OPTION", "Constraint": "CONSTRAINED_BY"}


def add_to_decision(
    actor: Actor, decision_uid: str, new: NewNode, answer: Answer | None = None, retry: Retry | None = None
) -> Recorded:
    """An option or a constraint."""

    def write(draft: Draft) -> Ids:
        placer, decision = Placer(draft), get_node(actor, decision_uid, "Decision")
        node = placer.place(new, answer) if answer and answer != Answer() else placer.attached(decision, new)
        placer.relate(decision, node, _EDGE_TO[new.type])
        return summed_up(draft, node) | {"decision_uid": str(decision.id)}

    return record(actor, "add_to_decision", write, retry)


def resolve_decision(
    actor: Actor,
    decision_uid: str,
    option_uid: str,
    *,
    rationale: str = "",
    informed_by: Sequence[str] = (),
    details: Mapping[str, Any] | None = None,
    ties: Sequence[Tie] = (),
    retry: Retry | None = None,
) -> Recorded:
    """Choosing anew takes the place of the earlier choice, which is only proposed if a person made that."""

    def write(draft: Draft) -> Ids:
        placer, decision = Placer(draft), get_node(actor, decision_uid, "Decision")
        option = get_node(actor, option_uid, "Option")
        if option not in [edge.target for edge in placer.outgoing(decision, "HAS_OPTION")]:
            raise Refusal(
                "INVALID_ARGUMENT",
                say('"{name}" is no option of this decision. add_option adds one.', name=clip(option.name, 80)),
            )
        for edge in placer.outgoing(decision, "DECIDED_ON"):
            if edge.target != option:
                draft.remove(edge.relation)
            elif actor.is_person:
                draft.change(edge.relation, by_person=True)
        placer.relate(decision, option, "DECIDED_ON")
        # Reasons for earlier choices stay, so each says which it was for.
        reason = rationale.strip() and f"{option.name}: {rationale}"
        placer.add_to(
            decision,
            NewNode("Decision", decision.name, content=reason, status="resolved", details=details or {}, ties=ties),
        )
        for ground in get_rows(actor, informed_by):
            if isinstance(ground, Entity):
                placer.relate(ground, decision, "INFORMS")
            else:
                # An edge can only lead to a document, never from one.
                placer.relate(decision, ground, "INFORMED_BY")
        draft.summarise(say("Resolve decision {names}", names=name_rows([decision.name])))
        return {"uid": str(decision.id), "created": False, "chosen_option_uid": str(option.id)}

    return record(actor, "resolve_decision", write, retry)
