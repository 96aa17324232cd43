"""Having the assistant label a procedure."""

from pydantic import Field

from knowledge.actions.tasks import procedures
from knowledge.jobs.in_process import read_source_now
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.task_text import Submission, report_reply, task_reply
from mcpbridge.tools.graphium.topics import StartTopicTask


class StartProcedureTask(StartTopicTask):
    folder: str = Field("", description="For the new note.")


@tool(Effect.PREPARES)
def start_procedure_task(call: Call, args: StartProcedureTask) -> str:
    """Begin labelling a procedure's materials, tools and conditions. A paper gives a new note; a person's note gives a
    proposal that only adds marks. Answer with submit_procedure."""
    read_source_now(call.actor, args.source_id)
    language = args.language or ""
    return task_reply(
        procedures.start_procedure_task(call.actor, args.source_id, language=language, folder=args.folder)
    )


@tool(Effect.ADDS)
def submit_procedure(call: Call, args: Submission) -> str:
    """Answer start_procedure_task. Each label's value is looked up in the source."""
    return report_reply(procedures.submit_procedure(call.actor, args.task_id, args.output))
