"""A connection's current branch and session: kept in the process on stdio, and in the database for a token."""

import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import UUID

from django.conf import settings

from knowledge.actor import Actor
from knowledge.models import Seat
from knowledge.queries.graph.branches import on_branch, on_branch_with_id
from knowledge.queries.graph.view import Scope


@dataclass(frozen=True)
class Place:
    branch_id: UUID | None = None
    session: str = ""


_places_of_this_process: dict[tuple[Path, int], Place] = {}


def place_of(actor: Actor) -> Place:
    if actor.token_id is None:
        return _places_of_this_process.get((settings.GRAPHIUM_ROOT, actor.vault_id), Place())
    stored = Seat.objects.visible_to(actor).filter(token_id=actor.token_id).values_list("branch", "session").first()
    return Place(*stored) if stored else Place()


def current_scope(actor: Actor, branch: str = "", session: str = "") -> Scope:
    """`branch` and `session` stand in for the connection's own in one call."""
    place = place_of(actor)
    scope = Scope(replace(actor, session=session or place.session or actor.session))
    return on_branch(scope, branch) if branch else on_branch_with_id(scope, place.branch_id)


def switch_to(actor: Actor, branch_id: UUID | None) -> None:
    _move(actor, replace(place_of(actor), branch_id=branch_id), "branch")


def start_session(actor: Actor, session: str = "") -> str:
    session = session or f"session-{uuid.uuid4().hex[:12]}"
    _move(actor, replace(place_of(actor), session=session), "session")
    return session


def end_session(actor: Actor) -> None:
    _move(actor, replace(place_of(actor), session=""), "session")


def _move(actor: Actor, place: Place, changed: str) -> None:
    """A seat is about the connection, not the vault's contents, so a connection that may only read has one too."""
    if actor.token_id is None:
        _places_of_this_process[settings.GRAPHIUM_ROOT, actor.vault_id] = place
        return
    seat = Seat(vault_id=actor.vault_id, token_id=actor.token_id, branch_id=place.branch_id, session=place.session)
    Seat.objects.bulk_create(
        [seat], update_conflicts=True, unique_fields=["vault", "token_id"], update_fields=[changed]
    )
