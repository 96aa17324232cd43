"""Purging a memory entity, a mind map or a typed node, after asking once."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from knowledge.actions.purging import purge
from knowledge.admin.site import attempt, show
from knowledge.admin.spaces import SCREENS
from knowledge.admin.visitors import actor_of, is_curator
from knowledge.models import Entity


def confirm_and_purge(request: HttpRequest, entity: Entity, trash: str, **context: Any) -> HttpResponse:
    """`trash` is the address to go back to."""
    if not is_curator(request):
        raise PermissionDenied
    if "confirm" not in request.POST:
        return show(
            request,
            "graph_purge",
            _("Purge"),
            entity=entity,
            extent=SCREENS[entity.space].purge_extent,
            trash=trash,
            **context,
        )
    attempt(request, lambda: purge(actor_of(request), [entity.id]), _("Purged for good."))
    return redirect(trash)
