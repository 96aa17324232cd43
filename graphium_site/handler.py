"""Django's ASGI handler, for a site whose middleware and views are all synchronous."""

from typing import Any

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.http import FileResponse, HttpRequest, HttpResponseBase
from starlette.responses import JSONResponse

from knowledge.api.errors import error_body, status_of
from knowledge.disk import disk_full, is_disk_full


class Handler(ASGIHandler):
    """Answers a request in one visit to its thread. Django's own goes back to the event loop around every hook."""

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        response = await sync_to_async(self.get_response)(request)
        if isinstance(response, FileResponse):
            response.block_size = self.chunk_size
        return response

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().handle(scope, receive, send)
        except OSError as error:
            # A large upload is put in a temporary file before any middleware runs.
            if not is_disk_full(error):
                raise
            await JSONResponse(error_body(disk_full()), status_of(disk_full()))(scope, receive, send)
