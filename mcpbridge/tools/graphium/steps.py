"""A note's procedure, as text or as a diagram."""

from typing import Literal

from knowledge.queries.listing import Listing
from knowledge.queries.pages import LabelledStep, get_page, steps_of
from knowledge.text import mermaid
from knowledge.text.folding import clip
from knowledge.text.labels import ROLES
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import MATERIAL_NOTICE, counted, markers, paged, reply_bytes, size, title_of


class GetNoteSteps(Paged):
    note_id: str
    format: Literal["text", "mermaid"] = "text"


@tool(Effect.READS)
def get_note_steps(call: Call, args: GetNoteSteps) -> str:
    """Get a note's procedure in order, with each step's materials, tools, conditions and outputs, as text or as a
    Mermaid flowchart."""
    page = get_page(call.actor, args.note_id)
    steps = steps_of(call.actor, page, offset=args.offset, limit=mermaid.MOST_STEPS)
    head = f"# {title_of(page)}: {counted(steps.total, 'step')}\nnoteId: {page.id}"
    if not steps.total:
        return f"{head}\nSteps are numbered items under a heading such as Procedure. get_note reads the prose."
    if args.format == "text" or not steps.items:
        return paged(call, head, steps, "steps", _step)
    return _diagram(call, head, steps)


def _step(labelled: LabelledStep) -> str:
    step = labelled.step
    lines = [f"{step.position + 1}. {step.title}  {markers(blockId=step.block_id)}"]
    if len(step.title) > 1000:
        lines = [f"{step.position + 1}. {clip(step.title, 80)}  {markers(blockId=step.block_id)}"]
    lines += [f"   {role}: {', '.join(texts)}" for role in ROLES if (texts := labelled.texts(role))]
    rest = [*([step.title] if len(step.title) > 1000 else []), *step.text.splitlines()]
    return "\n".join([*lines, *(f"   {line}" for line in rest)])


def _diagram(call: Call, head: str, steps: Listing[LabelledStep]) -> str:
    drawn = [labelled.drawn() for labelled in steps.items]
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
