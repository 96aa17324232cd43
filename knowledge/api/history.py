"""Operations, undo, and the purge that nothing undoes."""

from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from knowledge.actions import purging, undo
from knowledge.api.base import Done, Given, Paged, Paging, Request, Writer, answering, done, paged
from knowledge.models import Operation
from knowledge.queries import history

router = Router(tags=["operations"])


class OperationFilter(Paging):
    row_id: UUID | None = Field(None, description="Only those that changed this page or material.")


class OperationOut(BaseModel):
    id: UUID
    action: str
    summary: str
    at: datetime
    by: Writer
    is_undone: bool


class Undoing(Given):
    confirm: bool = Field(False, description="Go ahead although something is in the way.")
    dry_run: bool = Field(False, description="Give the estimate and change nothing.")
    seen: str = Field("", description="The `token` of an estimate. If that has changed, nothing is done.")
    leave_out: list[UUID] = Field([], max_length=1000, description="Rows to leave as they are, such as `conflicts`.")


class Undone(Done):
    effects: list[str]
    obstacles: list[str]
    conflicts: list[UUID]
    token: str


class Purging(Given):
    ids: list[UUID] = Field(min_length=1, max_length=1000)


class Purged(BaseModel):
    purged: int


@router.get("/operations", response=answering(Paged[OperationOut]))
def list_operations(request: Request, given: Query[OperationFilter]) -> Any:
    """Newest first. An import is one entry."""
    listing = history.list_operations(request.auth, row_id=given.row_id, offset=given.offset, limit=given.limit)
    return paged(listing, given, _operation)


@router.get("/operations/{uuid:id}", response=answering(OperationOut))
def get_operation(request: Request, id: UUID) -> Any:
    return _operation(history.get_operation(request.auth, id))


def _operation(operation: Operation) -> dict[str, Any]:
    by = {"kind": operation.actor_kind, "user": operation.user, "client": operation.client, "model": operation.model}
    return vars(operation) | {"by": by, "is_undone": operation.undone_by_id is not None}


@router.post("/operations/{uuid:id}/undo", response=answering(Undone, statuses=(200, 202)))
def undo_operation(request: Request, id: UUID, given: Undoing = Undoing()) -> Any:  # noqa: B008
    """The undo is an operation too, and can be undone."""
    undone = undo.undo_operation(request.auth, id, **given.model_dump())
    estimate = undone.estimate
    answer = done(undone.outcome, warnings=[estimate.protected] if estimate.protected else estimate.left)
    return Status(
        answer.status_code,
        Undone(
            **vars(answer.value),
            effects=estimate.effects,
            obstacles=estimate.obstacles,
            conflicts=[one.row_id for one in estimate.conflicts],
            token=estimate.token,
        ),
    )


@router.post("/purge", response=answering(Purged))
def purge(request: Request, given: Purging) -> Any:
    """Removes pages, materials and entities from the trash for good. Only for a token that acts as a person."""
    return {"purged": purging.purge(request.auth, given.ids)}
