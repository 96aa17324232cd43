"""The entry point of the child process: one request in, one reply out."""

import json
import os
import time
from pathlib import Path
from typing import NoReturn

from knowledge.extract.confinement import confine
from knowledge.extract.protocol import OUT_OF_MEMORY_STATUS, Request, encode_reply
from knowledge.extract.readers import read_file
from knowledge.extract.result import Cause, Extracted, ExtractionError, Picture, View
from knowledge.messages import say

# How libxml2, zlib, the loader, ONNX Runtime, OpenCV and Python's threads word a failed allocation.
_ALLOCATION_FAILURES = (
    "memory allocation failed",
    "out of memory",
    "cannot allocate memory",
    "failed to map segment",
    "bad_alloc",
    "failed to allocate",
    "can't start new thread",
)


def main(request_json: str) -> NoReturn:
    request = Request(**json.loads(request_json))
    deadline = time.monotonic() + request.seconds
    # Whatever a library prints goes the way of stderr, and cannot get into the reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        confine(request.parent_id, request.memory_mb)
        replies.write(b"\n" + encode_reply(_outcome(request, deadline)))
        replies.flush()
    except MemoryError:
        os._exit(OUT_OF_MEMORY_STATUS)
    # An orderly exit would spend seconds freeing a large document, and could still crash in a native library.
    os._exit(0)


def _outcome(request: Request, deadline: float) -> Extracted | Picture | ExtractionError:
    try:
        if request.view is not None:
            from knowledge.extract.views import view_file

            return view_file(Path(request.path), request.name, View(**request.view))
        return read_file(
            Path(request.path), request.name, request.content_type, deadline, request.encoding, request.layout
        )
    except ExtractionError as error:
        return error
    except Exception as error:
        if _is_lack_of_memory(error):
            raise MemoryError from error
        if isinstance(error, ImportError):
            return ExtractionError(
                Cause.UNAVAILABLE,
                say("The library {name} could not be loaded; reinstall graphium-server.", name=error.name),
            )
        # Parsers fed with broken files raise nearly every exception there is.
        return ExtractionError(
            Cause.DAMAGED,
            say("The file is damaged or cut short ({error}); save or download it again.", error=type(error).__name__),
        )


def _is_lack_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in _ALLOCATION_FAILURES)
