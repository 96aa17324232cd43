from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from knowledge.actions.jobs import queue_ingest
from knowledge.admin.base import GatedAdmin
from knowledge.admin.site import attempt
from knowledge.admin.visitors import actor_of


@admin.action(description=_("Add to knowledge"), permissions=["change"])
def add_to_knowledge(screen: GatedAdmin, request: HttpRequest, sources: QuerySet[Any]) -> None:
    attempt(request, lambda: queue_ingest(actor_of(request), list(sources)), _("Queued for the model; see Jobs."))
