"""Which branch of memory a screen is on, and the addresses that keep it."""

from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest
from django.urls import reverse
from django.utils.dateparse import parse_datetime
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import Space
from knowledge.models.graph import MAIN, GraphRow
from knowledge.queries.graph.branches import live_branches, on_branch
from knowledge.queries.graph.view import Scope
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable

Row = TypeVar("Row", bound=GraphRow)


def scope_of(request: HttpRequest) -> Scope:
    try:
        return on_branch(Scope(actor_of(request)), storable(request.GET.get("branch") or MAIN))
    except Refusal as refusal:
        raise Http404 from refusal


def row_in_scope(request: HttpRequest, model: type[Row], row_id: UUID) -> tuple[Row, Scope]:
    """A branch's row is seen from that branch, whichever the address names."""
    row = find_row(request, model, row_id)
    if row.space != Space.MEMORY:
        raise Http404
    return row, Scope(actor_of(request), branch=row.branch) if row.branch_id else scope_of(request)


def moment_of(request: HttpRequest) -> datetime | None:
    """None is the present."""
    if not (written := request.GET.get("at")):
        return None
    try:
        moment = parse_datetime(written)
    except ValueError:
        moment = None
    if not moment or not moment.tzinfo or not 1 < moment.year < 9999:
        raise BadRequest("`at` takes an ISO time with an offset.")
    return moment


def branch_query(scope: Scope) -> str:
    return f"?{urlencode({'branch': scope.branch_name})}" if scope.branch else ""


def memory_url(scope: Scope, name: str, *arguments: object) -> str:
    return reverse(name, args=arguments) + branch_query(scope)


def within(scope: Scope) -> dict[str, Any]:
    """What a screen below the list is given."""
    return {"scope": scope, "on": branch_query(scope), "section": (_("Memory"), memory_url(scope, "memory"))}


def branch_choice(scope: Scope) -> dict[str, Any]:
    names = [MAIN, *live_branches(scope).values_list("name", flat=True)]
    return {"scope": scope, "on": branch_query(scope), "branches": names}
