"""Getting started: bringing notes in, loading the sample lab, and connecting an assistant."""

import io
import re
import time
from collections.abc import Iterator
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.core.management import CommandError, call_command
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import FiniteFloat, NonNegativeInt, TypeAdapter, ValidationError

from knowledge import limits
from knowledge.actions.importing.uploads import Upload, queue_import
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import actor_of, visitor_of
from knowledge.admin.wording import said
from knowledge.connections import last_connection
from knowledge.models import Job, JobKind
from knowledge.refusals import Refusal

_CHUNK = 2**20
STATUSES = {
    "added": gettext_lazy("added"),
    "updated": gettext_lazy("updated"),
    "merged": gettext_lazy("merged"),
    "renamed": gettext_lazy("renamed"),
    "restored": gettext_lazy("restored"),
    "unchanged": gettext_lazy("unchanged"),
    "conflict": gettext_lazy("in conflict"),
    "missing": gettext_lazy("not in this upload"),
    "skipped": gettext_lazy("skipped"),
    "failed": gettext_lazy("failed"),
}


def first_steps(request: HttpRequest) -> dict[str, Any]:
    """For _first_steps.html. The server's own paths and settings are only its owner's business."""
    actor, vault, printed = actor_of(request), visitor_of(request).vault, io.StringIO()
    if vault and getattr(request.user, "is_superuser", False):
        call_command("mcp_config", "--vault", vault.slug, stdout=printed)
    jobs = Job.objects.visible_to(actor).filter(kind=JobKind.IMPORT).order_by("-created_at")[:3]
    return {
        "set_ups": [part.strip().split("\n", 1) for part in re.split(r"(?m)^# ", printed.getvalue())[1:]],
        "imports": [(job, _worded(job.options.get("report"))) for job in jobs],
        "connection": last_connection(actor.vault_id),
        "most": {"files": limits.ARCHIVE_FILES, "bytes": limits.ARCHIVE_BYTES},
    }


def _worded(report: dict[str, Any] | None) -> dict[str, Any] | None:
    lists = ("notes", "files", "remarks")
    return report and report | {
        name: [(STATUSES.get(one, one), *rest) for one, *rest in report[name]] for name in lists
    }


@screen("admin/start/", "start")
def start(request: HttpRequest) -> HttpResponse:
    return show(request, "start", _("Get started"), **first_steps(request))


@screen("admin/start/connection/", "connection")
def connection(request: HttpRequest) -> HttpResponse:
    return TemplateResponse(
        request, "knowledge/_connection.html", {"connection": last_connection(actor_of(request).vault_id)}
    )


@screen("admin/start/import/", "upload_notes", posts=True)
def upload(request: HttpRequest) -> HttpResponse:
    files = request.FILES.getlist("files")
    if listing := request.POST.get("listing"):
        uploads = _cut_apart(files, listing)
    else:
        uploads = [Upload(one.name or "", one.size or 0, time.time(), one.chunks()) for one in files]
    if not uploads:
        messages.error(request, _("Choose a folder or some files first."))
        return redirect("start")
    try:
        queue_import(actor_of(request), uploads, fetch="fetch" in request.POST, is_newer="is_newer" in request.POST)
    except Refusal as refusal:
        return HttpResponse(said(refusal.message), content_type="text/plain; charset=utf-8", status=422)
    return redirect("start")


def _cut_apart(files: list[UploadedFile], listing: str) -> list[Upload]:
    """start.js sends a folder as one stream and a listing, since a form drops the paths and takes only 500 files."""
    try:
        entries = TypeAdapter(list[tuple[str, NonNegativeInt, FiniteFloat]]).validate_json(listing)
    except ValidationError as error:
        raise BadRequest("`listing` gives each file's path, size and time.") from error
    if len(files) != 1 or files[0].size != sum(entry[1] for entry in entries):
        raise BadRequest("The files are not as long as `listing` says.")

    def chunks(size: int) -> Iterator[bytes]:
        return (files[0].read(min(_CHUNK, size - done)) for done in range(0, size, _CHUNK))

    return [Upload(path, size, modified, chunks(size)) for path, size, modified in entries]


@screen("admin/start/sample/", "load_sample", posts=True)
def load_sample(request: HttpRequest) -> HttpResponse:
    if not getattr(request.user, "is_superuser", False):
        raise PermissionDenied
    try:
        call_command("demo", stdout=io.StringIO())
    except CommandError as error:
        messages.error(request, str(error))
        return redirect("start")
    messages.success(request, _("This is the sample lab, a vault of its own. The menu at the top left leads back."))
    return redirect("use_vault", "demo")
