"""Listing operations and undoing them."""

from pydantic import Field

from knowledge.actions import undo
from knowledge.actor import Actor
from knowledge.models import Operation
from knowledge.queries import history
from knowledge.queries.pages import get_page
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.link_keys import id_in
from mcpbridge.arguments import Paged, Stamped
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, markers, moment, paged, some, written

# Foreseeing an undo reads every snapshot of the operation, which a list cannot afford for a whole import.
_MOST_CHANGES_FORESEEN = 50
_LINES_SHOWN = 15


class ListOperations(Paged):
    limit: int = Field(20, ge=1, le=100)
    page_id: str = Field("", description="Only operations on this note or page.")


@tool(Effect.READS)
def list_operations(call: Call, args: ListOperations) -> str:
    """List recent writes, newest first: who made each, whether it can be undone, and what is in the way if not."""
    row_id = get_page(call.actor, args.page_id).id if args.page_id else None
    operations = history.list_operations(call.actor, row_id=row_id, offset=args.offset, limit=args.limit)
    if not operations.total:
        return "No operations are recorded."
    sizes = history.change_counts(call.actor, operations.items)

    def render(operation: Operation) -> str:
        ids = markers(operationId=operation.id, runId=operation.group)
        state = _state(call.actor, operation, sizes[operation.group])
        return f"- {clip(operation.summary, 300)} {ids}\n  {moment(operation.at)} by {operation.who}. {state}"

    return paged(call, f"{counted(operations.total, 'operation')}.", operations, "operations", render)


def _state(actor: Actor, operation: Operation, changes: int) -> str:
    if operation.undone_by_id:
        return f"Undone by operation {operation.undone_by_id}."
    if changes > _MOST_CHANGES_FORESEEN:
        return f"{changes} rows changed; undo_operation with dryRun says what undoing it takes."
    try:
        estimate = undo.foresee_undo(actor, operation)
    except Refusal as refusal:
        return f"Cannot be undone: {refusal.message}"
    if estimate.protected:
        return f"Undoing it takes a curator: {estimate.protected}"
    return f"Undoing it needs confirm: {some(estimate.obstacles, 2, ' ')}" if estimate.obstacles else "Can be undone."


class UndoOperation(Stamped):
    operation_id: str
    run_id: str = Field("", description="Accepted, not needed.")
    confirm: bool = Field(False, description="Go ahead after CONFIRM_REQUIRED, once the user agrees.")
    dry_run: bool = Field(False, description="Give the estimate and change nothing.")
    seen: str = Field("", description="The estimate's token, so that only what was shown is done.")
    leave_out: list[str] = Field([], max_length=1000, description="Ids of pages or rows to leave as they are.")


@tool(Effect.CHANGES)
def undo_operation(call: Call, args: UndoOperation) -> str:
    """Undo one operation. It happens at once unless later work would be lost; then you get an estimate under
    CONFIRM_REQUIRED. An undo can itself be undone. Undoing a person's change only files a proposal."""
    if len(leave_out := set(filter(None, map(id_in, args.leave_out)))) < len(set(args.leave_out)):
        raise Refusal("INVALID_ARGUMENT", "leaveOut takes the ids that the estimate gives.")
    try:
        undone = undo.undo_operation(
            call.actor,
            args.operation_id,
            confirm=args.confirm,
            dry_run=args.dry_run,
            seen=args.seen,
            leave_out=leave_out,
        )
    except undo.ConfirmRequired as needed:
        advice = f"If the user agrees, call {call.again(confirm=True, seen=needed.estimate.token)}"
        head = "The estimate has changed, so nothing was." if needed.has_changed else "Nothing was changed."
        raise Refusal(needed.code, "\n".join([head, *_estimate(needed.estimate), advice])) from None
    summary = clip(undone.target.summary, 300)
    if not args.dry_run:
        return written(
            undone.outcome,
            [f"Undid: {summary}", _bullets(undone.estimate.effects), *undone.estimate.left[:_LINES_SHOWN]],
        )
    if undone.estimate.protected:
        return f"Dry run: nothing was changed. {undone.estimate.protected} Undoing it would only file a proposal."
    verdict = (
        f"It needs confirm: true, with seen: {undone.estimate.token}"
        if undone.estimate.obstacles
        else f"Nothing is in the way. seen: {undone.estimate.token}"
    )
    return "\n".join([f"Dry run of undoing: {summary}. Nothing was changed.", *_estimate(undone.estimate), verdict])


def _estimate(estimate: undo.Estimate) -> list[str]:
    in_the_way = ["In the way:", _bullets(estimate.obstacles)] if estimate.obstacles else []
    if estimate.conflicts and estimate.effects[1:]:
        ids = some((str(one.row_id) for one in estimate.conflicts), _LINES_SHOWN, ", ")
        in_the_way.append(f"To undo the rest and keep these, give leaveOut: {ids}")
    return ["The undo would do this:", _bullets(estimate.effects), *in_the_way]


def _bullets(lines: list[str]) -> str:
    return some((f"- {line}" for line in lines), _LINES_SHOWN, "\n")
