"""Sending a stored file without holding it in memory."""

from collections.abc import AsyncIterator

from asgiref.sync import sync_to_async
from django.core.files import File
from django.core.handlers.asgi import ASGIRequest
from django.http import FileResponse, HttpRequest


def streamed(request: HttpRequest, response: FileResponse, stream: "File[bytes]") -> FileResponse:
    """Under ASGI, Django would read an ordinary file whole before sending any of it."""

    async def chunks() -> AsyncIterator[bytes]:
        while chunk := await sync_to_async(stream.read)(2**20):
            yield chunk

    if isinstance(request, ASGIRequest):
        response.streaming_content = chunks()
    return response
