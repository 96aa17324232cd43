"""Drawing claims from sources and insights from claims, with the assistant as the model."""

from pydantic import Field

from knowledge.actions.tasks import claims, insight_review, insights, rewrites
from knowledge.actions.tasks.protocol import task_to_read
from knowledge.jobs.in_process import read_source_now
from knowledge.queries.insights import coverage_of
from knowledge.text.folding import clip
from mcpbridge.arguments import Arguments
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import MATERIAL_NOTICE, reply_bytes, size, some
from mcpbridge.task_text import Submission, report_reply, task_reply
from mcpbridge.tools.graphium.topics import LANGUAGE, Language


class StartClaimTask(Arguments):
    note_id: str = Field(description="A note, or pdf:…, document:…, url:…, memo:….")
    language: Language | None = Field(None, description=LANGUAGE)


@tool(Effect.PREPARES)
def start_claim_task(call: Call, args: StartClaimTask) -> str:
    """Begin drawing claims from one note or material. You get instructions, the source and the related claims; answer
    with submit_claims."""
    read_source_now(call.actor, args.note_id)
    return task_reply(claims.start_claim_task(call.actor, args.note_id, language=args.language or ""))


class FindClaimsForTask(Arguments):
    task_id: str
    query: str
    limit: int = Field(20, description="1 to 50.")


@tool(Effect.PREPARES)
def find_claims_for_task(call: Call, args: FindClaimsForTask) -> str:
    """Look for existing claims that a claim task did not list. Those found may be added to as well."""
    limit, room = max(1, min(args.limit, 50)), reply_bytes() - size(MATERIAL_NOTICE)
    lines = claims.find_claims_for_task(call.actor, args.task_id, args.query, limit, room=room)
    return "\n".join([MATERIAL_NOTICE, *lines]) if lines else "No claim matches beyond those that the task has listed."


@tool(Effect.CHANGES)
def submit_claims(call: Call, args: Submission) -> str:
    """Answer start_claim_task. The claims are checked against the source and saved as one operation; the reply gives
    the reason for whatever was dropped."""
    report = claims.submit_claims(call.actor, args.task_id, args.output)
    tasks = some((f"taskId: {task_id}" for task_id in report.next_tasks), 20)
    return report_reply(
        report, tasks and f"Optional: tidy each claim you added to. Read get_task, answer submit_rewrite. {tasks}"
    )


@tool(Effect.CHANGES)
def submit_rewrite(call: Call, args: Submission) -> str:
    """Answer the optional task of tidying a claim that submit_claims added to."""
    return report_reply(rewrites.submit_rewrite(call.actor, args.task_id, args.output))


class StartInsightTask(Arguments):
    language: Language | None = Field(None, description="Default: that of the claims.")
    restart: bool = Field(False, description="Begin a new round over all claims.")


@tool(Effect.PREPARES)
def start_insight_task(call: Call, args: StartInsightTask) -> str:
    """Begin looking for insights in the next bundle of up to 50 related claims; answer with submit_insights. Call it
    again until the coverage is complete."""
    task = insights.start_insight_task(call.actor, language=args.language or "", restart=args.restart)
    bundle = f'A bundle of {len(task.data["claims"])} claims around "{clip(task.data["seed"], 100)}".'
    return task_reply(task, f"{bundle} {coverage_of(call.actor)}")


@tool(Effect.PREPARES)
def submit_insights(call: Call, args: Submission) -> str:
    """Answer start_insight_task. Nothing is saved yet: you get a review task, best given to a sub-agent or another
    fresh context, and answered with submit_insight_review."""
    report = insights.submit_insights(call.actor, args.task_id, args.output)
    said = report_reply(report)
    if not report.next_tasks:
        return said
    if size(said) > reply_bytes() // 2:
        return report_reply(report, f"Read the review task with get_task. taskId: {report.next_tasks[0]}")
    advice = "Have the review answered in a context that has not seen how the candidates were written."
    return task_reply(task_to_read(call.actor, report.next_tasks[0]), f"{said}\n{advice}")


@tool(Effect.CHANGES)
def submit_insight_review(call: Call, args: Submission) -> str:
    """Answer the review task from submit_insights. The insights are saved now, as one operation."""
    return report_reply(insight_review.submit_insight_review(call.actor, args.task_id, args.output))
