"""How far a digest or synthesis has come, whether a job or the assistant is doing it, in MindGraph's states."""

from dataclasses import dataclass
from uuid import UUID

from django.utils import timezone

from knowledge.actor import Actor
from knowledge.models import (
    EmbeddedRow,
    Extraction,
    Job,
    JobKind,
    JobState,
    LinkType,
    Material,
    Operation,
    PageKind,
    Relation,
    Task,
    TaskKind,
)
from knowledge.queries.links import links_to
from knowledge.queries.reasoning.items import view_of
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.search import meaning
from knowledge.text.link_keys import id_in

_STATES = {
    JobState.QUEUED: "pending",
    JobState.RUNNING: "processing",
    JobState.DONE: "completed",
    JobState.FAILED: "failed",
}


@dataclass(frozen=True)
class Progress:
    work: Job | Task
    status: str
    message: str

    @property
    def will_move(self) -> bool:
        """Waiting is no use for a task that only the caller can answer."""
        return isinstance(self.work, Job) and self.status in ("pending", "processing")


def progress_of(actor: Actor, work_id: str | UUID) -> Progress:
    if identity := id_in(str(work_id)):
        for rows in (Job.objects, Task.objects):
            if work := rows.visible_to(actor).filter(id=identity).first():
                return _progress(work)
    raise Refusal("NOT_FOUND", "No job has that id. job_status without an id lists the latest.")


def latest_work(actor: Actor, kind: str, count: int = 20) -> list[Progress]:
    """`kind` is both a JobKind and a TaskKind."""
    jobs = Job.objects.visible_to(actor).filter(kind=JobKind(kind)).order_by("-created_at")[:count]
    tasks = Task.objects.visible_to(actor).filter(kind=TaskKind(kind), job=None).order_by("-created_at")[:count]
    work: list[Job | Task] = [*jobs, *tasks]
    return [*map(_progress, sorted(work, key=lambda one: one.created_at, reverse=True)[:count])]


def readiness_of(actor: Actor, document: Source) -> dict[str, str]:
    """Whether it can be found by words, found by meaning, and has been drawn from."""
    lexical = "completed"
    if isinstance(document, Material):
        read = Extraction.objects.visible_to(actor).filter(material=document).first()
        lexical = "pending" if not read else "failed" if read.cause else "completed"
    embedded = EmbeddedRow.objects.filter(
        set__vault_id=actor.vault_id, set__model=meaning.model_name(), row_id=document.id
    )
    vector = "off" if not meaning.model_name() else "completed" if embedded.exists() else "pending"
    return {"lexical": lexical, "vector": vector, "extraction": _extraction(actor, document)}


def _extraction(actor: Actor, document: Source) -> str:
    job = (
        Job.objects.visible_to(actor).filter(kind=JobKind.DIGEST, subject_id=document.id).order_by("created_at").last()
    )
    tasks = Task.objects.visible_to(actor).filter(kind=TaskKind.DIGEST, job=None, data__source=document.source_id)
    if begun := [*filter(None, [job, tasks.order_by("created_at").last()])]:
        return _progress(max(begun, key=lambda work: work.created_at)).status
    # Tasks are kept for two days. After that, what was drawn tells.
    drawn = view_of(actor).stored(Relation).filter(target_key=document.id, type__in=("MENTIONED_IN", "EXTRACTED_FROM"))
    citing = links_to(actor, [document], [LinkType.DERIVED_FROM])
    return (
        "completed" if drawn.exists() or any(one.link.page.kind == PageKind.CLAIM for one in citing) else "not_started"
    )


def _progress(work: Job | Task) -> Progress:
    results = [task.result for task in (work.tasks.only("result") if isinstance(work, Job) else [work]) if task.result]
    saved = Operation.objects.filter(id__in=[result["operation"] for result in results if result["operation"]])
    if (undos := list(saved.values_list("undone_by", flat=True))) and all(undos):
        return Progress(work, "cancelled", "What it saved has been undone.")
    if isinstance(work, Job):
        is_partial = work.state == JobState.FAILED and bool(results)
        return Progress(work, "completed_with_errors" if is_partial else _STATES[JobState(work.state)], work.message)
    if work.result:
        return Progress(work, "completed", " ".join([*work.result["lines"], *work.result["remarks"]]))
    if work.expires_at < timezone.now():
        return Progress(work, "cancelled", "The task expired unanswered.")
    return Progress(work, "pending", 'It waits for your answer. Read it with the action "task", then "submit".')
