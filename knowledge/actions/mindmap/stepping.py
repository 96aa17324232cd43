"""An editor's Undo and Redo: the one undo, aimed at the actor's own last step on a map."""

from knowledge.actions.undo import ConfirmRequired, Undone, undo_operation
from knowledge.actor import Actor
from knowledge.models import Entity
from knowledge.queries.mindmap.history import own_steps
from knowledge.refusals import Refusal


def take_step_back(actor: Actor, on_map: Entity, *, redo: bool = False) -> Undone:
    """It overwrites no later change. The refusal names the operation, so that the caller can confirm that very one."""
    steps = own_steps(actor, on_map)
    for target in steps.to_redo if redo else steps.to_undo:
        try:
            return undo_operation(actor, target.id)
        except ConfirmRequired as refusal:
            refusal.details["operation_id"] = str(target.id)
            raise
        except Refusal as refusal:
            # A step that others have put back by hand would otherwise block all those before it.
            if refusal.code != "NOTHING_TO_UNDO":
                raise
    raise Refusal("NOTHING_TO_UNDO", "There is nothing to redo." if redo else "You have no change to undo on this map.")
