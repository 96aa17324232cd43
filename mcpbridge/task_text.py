"""Tasks and their results, as replies."""

from pydantic import Field

from knowledge.actions.tasks.protocol import Report
from knowledge.models import Task
from knowledge.refusals import Refusal
from mcpbridge.arguments import Stamped
from mcpbridge.balancing import first_lines, part_length
from mcpbridge.replies import as_json, moment, prefix_within, reply_bytes, size, written

_MOST_LINES = 220


class Submission(Stamped):
    task_id: str
    output: str = Field(description="The JSON that the task asks for.")


def task_text(task: Task, offset: int) -> str:
    """All of it, once `offset` is known to be inside."""
    whole = (
        f"=== SYSTEM PROMPT ===\n{task.instructions}\n=== END SYSTEM PROMPT ===\n"
        f"=== USER MESSAGE ===\n{task.material}\n=== END USER MESSAGE ==="
    )
    if offset >= len(whole):
        raise Refusal("OUT_OF_RANGE", f"offset is past the end: the task has {len(whole)} characters.")
    return whole


def task_reply(task: Task, head: str = "", offset: int = 0) -> str:
    """A task of any length, a part at a time. Nothing is left out."""
    whole = task_text(task, offset)
    head = "\n".join(filter(None, [head, f"taskId: {task.id}  expires: {moment(task.expires_at)}"]))
    room = reply_bytes() - size(head) - 400
    fitting = first_lines(prefix_within(whole[offset : offset + room], room), _MOST_LINES)
    part = fitting[: part_length(fitting, len(whole) - offset)]
    end = offset + len(part)
    shown = f"Showing characters {offset}-{end} of {len(whole)}. " if len(part) < len(whole) else ""
    onward = f" Next: get_task {as_json({'taskId': str(task.id), 'offset': end})}" if end < len(whole) else ""
    if task.result:
        request = "This task has been answered, and takes no other answer."
    elif onward:
        request = "Read all of it before you answer."
    else:
        request = f"Give your answer to {task.get_kind_display()} as output, with this taskId."
    return f"{head}\n{part}\n{shown}{request}{onward}"


def report_reply(report: Report, closing: str = "") -> str:
    """What was saved and what was dropped share the room, so that neither can crowd out the other or the ids."""
    room = (reply_bytes() - size(closing) - 1000) // 2
    repeat = (
        "This task was answered before. Nothing was saved now; here is the first result." if report.is_repeat else ""
    )
    saved = written(report.outcome, _within(report.lines, room), warnings=_within(report.remarks, room))
    return "\n".join(filter(None, [repeat, saved, closing]))


def _within(lines: list[str], room: int) -> list[str]:
    for count, line in enumerate(lines):
        room -= size(line) + 1
        if room < 0:
            return [*lines[:count], f"… and {len(lines) - count} more lines like these."]
    return lines
