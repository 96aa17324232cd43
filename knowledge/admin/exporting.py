"""Downloading a vault."""

import tempfile

from django.core.files import File
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext as _

from knowledge.actions.exporting.archives import export_archive
from knowledge.actions.exporting.folder import left_out
from knowledge.admin.site import screen, show
from knowledge.admin.visitors import actor_of, visitor_of
from knowledge.downloads import streamed


@screen("admin/export/", "export")
def export(request: HttpRequest) -> HttpResponseBase:
    actor, vault, kind = actor_of(request), visitor_of(request).vault, request.GET.get("format")
    if not vault or kind not in ("zip", "eln"):
        return _page(request, [])
    name, packed = f"{vault.slug}-{timezone.localdate()}.{kind}", tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    if (failures := export_archive(actor, packed, name).failures) and "anyway" not in request.GET:
        packed.close()
        return _page(request, failures)
    packed.seek(0)
    return streamed(request, FileResponse(packed, as_attachment=True, filename=name), File(packed))


def _page(request: HttpRequest, failures: list[str]) -> HttpResponse:
    return show(request, "export", _("Export"), left_out=left_out(actor_of(request)), failures=failures)
