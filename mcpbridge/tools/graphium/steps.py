"""A note's procedure, as text or as a diagram."""

from typing import Literal

from knowledge.queries.assistant_labels import describe_assistant_labels
from knowledge.queries.listing import Listing
from knowledge.queries.pages import LabelledStep, get_page
from knowledge.queries.procedures import procedure_of
from knowledge.text import mermaid
from knowledge.text.folding import clip
from knowledge.text.labels import ROLES
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import MATERIAL_NOTICE, counted, markers, paged, reply_bytes, size, some, title_of


class GetNoteSteps(Paged):
    note_id: str
    format: Literal["text", "mermaid"] = "text"


@tool(Effect.READS)
def get_note_steps(call: Call, args: GetNoteSteps) -> str:
    """Get a note's procedure in order, with each step's materials, tools, conditions and outputs, as text or as a
    Mermaid flowchart. Needs no labels."""
    page = get_page(call.actor, args.note_id)
    steps = procedure_of(call.actor, page, offset=args.offset, limit=mermaid.MOST_STEPS)
    head = f"# {title_of(page)}: {counted(steps.total, 'step')}\nnoteId: {page.id}"
    if not steps.total:
        return (
            f"{head}\nIt has no numbered items under a heading such as Procedure, and no list or paragraph of actions"
            " was recognised (English and Japanese are read; tables, code and files are not). get_note reads the prose."
        )
    head = "\n".join([head, *describe_assistant_labels(page)])
    are_all_read = not page.parsed.steps
    if are_all_read:
        head += "\nThe steps and their values were read from the text; none is labelled."
    if args.format == "text" or not steps.items:
        return paged(call, head, steps, "steps", lambda step: _step(step, is_marked=not are_all_read))
    return _diagram(call, head, steps)


def _step(labelled: LabelledStep, *, is_marked: bool) -> str:
    step = labelled.step
    lines = [f"{step.position + 1}. {step.title}  {markers(blockId=step.block_id)}"]
    if len(step.title) > 1000:
        lines = [f"{step.position + 1}. {clip(step.title, 80)}  {markers(blockId=step.block_id)}"]
    lines[0] += " (read from the text)" * (is_marked and labelled.is_read)
    if order := labelled.order:
        earlier = [
            *(f"step {one + 1}" for one in order.after),
            *(f'"{clip(one, 80)}", which is no step' for one in order.unknown),
        ]
        lines.append(f"   after: {', '.join(earlier) or 'no step; it starts a branch'}")
    lines += [f"   {role}: {', '.join(texts)}" for role in ROLES if (texts := labelled.texts(role))]
    if values := some(dict.fromkeys(str(value.read) for value in labelled.values), 12, "; "):
        lines.append(f"   read from the text: {values}" if is_marked else f"   {values}")
    rest = [*([step.title] if len(step.title) > 1000 else []), *filter(str.strip, step.text.splitlines())]
    return "\n".join([*lines, *(f"   {line}" for line in rest)])


def _diagram(call: Call, head: str, steps: Listing[LabelledStep]) -> str:
    drawn = [labelled.drawn_with_values() for labelled in steps.items]
    while True:
        end = steps.offset + len(drawn)
        lines = [head, MATERIAL_NOTICE, "```mermaid", mermaid.flowchart(drawn, more=steps.total - end), "```"]
        if len(drawn) < steps.total:
            lines.append(f"Showing steps {steps.offset + 1}-{end} of {steps.total}.")
        if end < steps.total:
            lines.append(f"Next: {call.again(offset=end)}")
        reply = "\n".join(lines)
        if size(reply) <= reply_bytes() or len(drawn) == 1:
            return reply
        drawn.pop()
