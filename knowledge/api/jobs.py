from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from knowledge.actions.jobs import queue_ingest, retry_jobs
from knowledge.actor import Actor
from knowledge.api.base import Given, Paged, Paging, Request, Text, answering, paged
from knowledge.models import Job, JobKind, JobState
from knowledge.queries.listing import page_of
from knowledge.queries.sources import get_source
from knowledge.refusals import Refusal

router = Router(tags=["jobs"])


class JobFilter(Paging):
    state: JobState | None = None


class JobOut(BaseModel):
    id: UUID
    kind: JobKind
    state: JobState
    subject_id: UUID | None
    summary: str
    attempts: int
    message: str = Field(description="Its progress, result or cause of failure.")
    created_at: datetime
    finished_at: datetime | None


class Ingesting(Given):
    source_id: Text


@router.get("", response=answering(Paged[JobOut]))
def list_jobs(request: Request, given: Query[JobFilter]) -> Any:
    jobs = Job.objects.visible_to(request.auth).order_by("-created_at", "id")
    return paged(
        page_of(jobs.filter(state=given.state) if given.state else jobs, given.offset, given.limit), given, vars
    )


@router.post("", response=answering(JobOut, statuses=(202,)))
def add_to_knowledge(request: Request, given: Ingesting) -> Any:
    """Has the server's own language model draw topics and claims from a source."""
    return Status(202, vars(queue_ingest(request.auth, [get_source(request.auth, given.source_id)])[0]))


@router.get("/{uuid:id}", response=answering(JobOut))
def get_job(request: Request, id: UUID) -> Any:
    return _job(request.auth, id)


@router.post("/{uuid:id}/retry", response=answering(JobOut))
def retry_job(request: Request, id: UUID) -> Any:
    """Gives a failed job new attempts. Only for a token that acts as a person."""
    retry_jobs(request.auth, [id])
    return _job(request.auth, id)


def _job(actor: Actor, job_id: UUID) -> dict[str, Any]:
    for job in Job.objects.visible_to(actor).filter(id=job_id):
        return vars(job)
    raise Refusal("NOT_FOUND", "No job has that id.")
