"""Taking in a document, and drawing checked claims and typed nodes from it."""

from typing import Literal

from pydantic import Field

from knowledge.actions.jobs import model_is_set, queue_digest
from knowledge.actions.reasoning.documents import Kept, add_to_project, keep_text
from knowledge.actions.tasks.claims import source_to_draw_from
from knowledge.actions.tasks.digest import start_digest_task, submit_digest, types_drawn_in
from knowledge.actions.tasks.protocol import text_for_task
from knowledge.actor import Actor
from knowledge.jobs.in_process import read_source_now
from knowledge.models import TaskKind
from knowledge.queries.objects.types import types_of
from knowledge.queries.reasoning.progress import readiness_of
from knowledge.queries.reasoning.types import Layer
from knowledge.refusals import Refusal
from knowledge.text.folding import clip
from knowledge.text.front_matter import read_front_matter
from mcpbridge.arguments import Plain
from mcpbridge.json_replies import answer
from mcpbridge.registry import Call, Effect
from mcpbridge.tools.mindgraph.conventions import graph_tool, needed
from mcpbridge.tools.mindgraph.model_work import LONGEST_WAIT, ModelWork, follow, job_reply, task_reply, waited_for

_CHARACTERS_PER_TOKEN = 4


class Participant(Plain):
    name: str
    organization: str = ""
    role: str = ""


class Ingest(ModelWork):
    action: Literal["chunk", "document", "session", "job_status", "document_status", "task", "submit"]
    content: str = Field("", description="The text itself, word for word.")
    document_uid: str = Field("", description="A note or material that is stored already, such as a PDF.")
    title: str = ""
    project_uid: str = Field("", description="The project that the document belongs to.")
    source_uri: str = ""
    content_type: Literal["article", "meeting_notes", "report", "journal", "transcript"] | None = None
    document_type: str = ""
    participants: list[Participant] = Field([], max_length=200)
    occurred_at: str = ""
    context: str = ""
    chunk_index: int | None = Field(None, ge=0)
    layers: list[Layer] = Field([], description="Draw only nodes of these layers.")
    chunk_size: int | None = Field(None, ge=1, le=10**6, description="Tokens that a configured model reads at a time.")
    chunk_overlap: float | None = Field(None, ge=0, le=1, description="Not used: parts overlap by 400 characters.")
    ontology_schema_id: str = Field("", description="Also propose objects of this schema's types.")
    until: Literal["lexical", "vector", "extraction"] = Field(
        "extraction", description="What document_status waits for."
    )
    attempt_id: str = ""


@graph_tool(Effect.ADDS)
def mindgraph_ingest(call: Call, args: Ingest) -> str:
    """Keep a document, chunk or session transcript as a note, and draw claims and typed nodes from it, each checked
    against its words. Give content, or the document_uid of a stored note or file. If the server has a language model,
    this starts a job to follow with job_status. Otherwise it gives you a task: read it to the end, then submit."""
    actor, action = args.actor(call), args.action
    if action in ("job_status", "task", "submit"):
        return follow(call, args, action, TaskKind.DIGEST, submit_digest)
    if action == "document_status":
        document = source_to_draw_from(actor, needed(args.document_uid, "document_uid", action))
        stages = waited_for(
            lambda: readiness_of(actor, document),
            lambda now: now[args.until] in ("pending", "processing"),
            args.wait_seconds,
        )
        return answer({"document_uid": document.source_id, **stages, "ready": stages[args.until] == "completed"})
    kept = _kept(actor, args)
    document, operation = kept.document, kept.outcome.operation
    head = {
        "document_uid": document.source_id,
        "title": clip(document.title, 200),
        "operationId": operation and str(operation.id),
    }
    if not model_is_set():
        return task_reply(
            call, start_digest_task(actor, document.source_id, layers=args.layers, schema=args.ontology_schema_id), head
        )
    characters = args.chunk_size and args.chunk_size * _CHARACTERS_PER_TOKEN
    job = queue_digest(actor, document, layers=args.layers, characters=characters, schema=args.ontology_schema_id)
    return job_reply(actor, str(job.id), args.wait_seconds or (LONGEST_WAIT if action == "chunk" else 0), head)


def _kept(actor: Actor, args: Ingest) -> Kept:
    """Whatever would refuse the task refuses now, before anything is stored."""
    types_drawn_in(args.layers)
    if args.ontology_schema_id:
        types_of(actor, args.ontology_schema_id)
    if bool(args.content) == bool(args.document_uid):
        raise Refusal("INVALID_ARGUMENT", "Give either content or document_uid.")
    if args.document_uid:
        read_source_now(actor, args.document_uid)
        document = source_to_draw_from(actor, args.document_uid)
        text_for_task(actor, document)
        return add_to_project(actor, document, args.project_uid)
    facts = {
        "source": args.source_uri,
        "date": args.occurred_at,
        "type": args.document_type or args.content_type or ("transcript" if args.action == "session" else ""),
        "participants": [", ".join(filter(None, (one.name, one.role, one.organization))) for one in args.participants],
        "context": args.context,
        "chunk": "" if args.chunk_index is None else str(args.chunk_index),
    }
    return keep_text(
        actor, args.title or _title_in(args.content) or args.action, args.content, facts, project_uid=args.project_uid
    )


def _title_in(content: str) -> str:
    front_matter = read_front_matter(content)
    lines = (line.strip("#- \t\ufeff") for line in content[front_matter.end :].splitlines())
    return clip(front_matter.first("title") or next(filter(None, lines), ""), 80)
