"""What the API's routes share: the actor, paging, and the answer to a write."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar
from uuid import UUID

from django.http import HttpRequest
from ninja import Status
from ninja.security import HttpBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from knowledge.actions.proposing import Outcome
from knowledge.actions.throttle import authenticate, secret_in
from knowledge.actor import Actor
from knowledge.api.errors import ERROR_STATUSES
from knowledge.models import Tracked
from knowledge.queries.access import find_access, token_actor
from knowledge.queries.listing import Listing
from knowledge.text.decoding import storable

Item = TypeVar("Item")
Shown = TypeVar("Shown")

Text = Annotated[str, AfterValidator(storable)]
Version = Annotated[int, Field(ge=1, lt=2**31, description="The version that you read. A newer one refuses the write.")]


class Request(HttpRequest):
    auth: Actor


class TokenAuth(HttpBearer):
    def __call__(self, request: HttpRequest) -> Actor:
        header, vault = request.headers.get("Authorization", ""), request.GET.get("vault", "")
        if access := find_access(secret_in(header)):
            return token_actor(access[0], vault, access[1])
        # This counts the bad token and refuses it.
        return token_actor(authenticate(header, request.META.get("REMOTE_ADDR", "")), vault)

    def authenticate(self, request: HttpRequest, token: str) -> Actor:
        return self(request)


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Paging(BaseModel):
    offset: int = Field(0, ge=0, lt=2**31)
    limit: int = Field(50, ge=1, le=200)


class Paged(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    next_offset: int | None = Field(description="Null on the last page.")
    remark: str = ""


class Error(BaseModel):
    error: str = Field(description="A code, such as NOT_FOUND or VERSION_CONFLICT.")
    message: str
    obstacles: list[str] = Field([], description="With CONFIRM_REQUIRED, what is in the way.")
    conflicts: list[UUID] = Field([], description="With CONFIRM_REQUIRED, the rows that `leave_out` could spare.")
    token: str = Field("", description="With CONFIRM_REQUIRED, what to give as `seen`.")
    candidates: list[dict[str, Any]] = Field([], description="With POSSIBLE_DUPLICATE, each one's id and title.")


class Writer(BaseModel):
    kind: str = Field(description="person, assistant or job")
    user: str
    client: str
    model: str


class Done(BaseModel):
    """With a `proposal_id` and status 202, nothing was changed: the write waits for a curator."""

    id: UUID | None = None
    version: int | None = None
    operation_id: UUID | None = Field(description="Null if there was nothing to change.")
    proposal_id: UUID | None
    warnings: list[str] = []


def answering(schema: Any, statuses: tuple[int, ...] = (200,)) -> dict[Any, Any]:
    return dict.fromkeys(statuses, schema) | {ERROR_STATUSES: Error}


CREATED = answering(Done, statuses=(201,))
WRITTEN = answering(Done, statuses=(200, 202))


def paged(listing: Listing[Item], paging: Paging, show: Callable[[Item], Shown]) -> dict[str, Any]:
    end = paging.offset + paging.limit
    items = [show(item) for item in listing.items]
    return {
        "items": items,
        "total": listing.total,
        "next_offset": end if end < listing.total else None,
        "remark": listing.remark,
    }


def done(
    outcome: Outcome, source: Tracked | None = None, warnings: Sequence[str] = (), *, status: int = 200
) -> Status[Done]:
    operation, proposal = outcome.operation, outcome.proposal
    written = Done(
        id=source.id if source else None,
        version=source.version if source else None,
        operation_id=operation.id if operation else None,
        proposal_id=proposal.id if proposal else None,
        warnings=[proposal.reason] if proposal else list(warnings),
    )
    return Status(202 if proposal else status, written)
