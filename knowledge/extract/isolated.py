"""Extraction in a child process, so that no file can hang, exhaust or crash the caller."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from knowledge.extract.protocol import OUT_OF_MEMORY_STATUS, Request, decode_picture, decode_reply, out_of_memory
from knowledge.extract.result import Cause, Extracted, ExtractionError, Picture, View
from knowledge.messages import say

_PACKAGE_FOLDER = Path(__file__).resolve().parent
# The child must run this very copy of the package, installed or not. Its folder leaves the path again at once,
# so that nothing lying beside the package can shadow a library.
_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv[1]); import knowledge; del sys.path[0]; "
    "from knowledge.extract.child import main; main(sys.argv[2])"
)
# Native code aborts or traps when an allocation fails, and the kernel kills when the machine runs short.
_MEMORY_SIGNALS = {getattr(signal, name, None) for name in ("SIGABRT", "SIGTRAP", "SIGILL", "SIGKILL")}
_ARGUMENT_CHARACTERS = 1000
_MEMORY_MB = 2048


def extract_file(
    path: Path,
    name: str,
    *,
    content_type: str = "",
    seconds: float = 120,
    memory_mb: int = _MEMORY_MB,
    encoding: str = "",
    layout: dict[str, Any] | None = None,
) -> Extracted:
    """The text of a stored file. Raises ExtractionError and nothing else, whatever the file holds.

    `name` is what the user called the file, and `content_type` the HTTP header of a saved web page.
    """
    return decode_reply(
        _ask_child(path, name, seconds, memory_mb, content_type=content_type, encoding=encoding, layout=layout)
    )


def picture_of(path: Path, name: str, view: View, *, seconds: float) -> Picture:
    """Raises ExtractionError and nothing else."""
    view = replace(view, caption=view.caption[:_ARGUMENT_CHARACTERS], passage=view.passage[: 4 * _ARGUMENT_CHARACTERS])
    return decode_picture(_ask_child(path, name, seconds, _MEMORY_MB, view=view))


def _ask_child(
    path: Path,
    name: str,
    seconds: float,
    memory_mb: int,
    *,
    content_type: str = "",
    encoding: str = "",
    view: View | None = None,
    layout: dict[str, Any] | None = None,
) -> bytes:
    try:
        request = Request(
            path=str(path.absolute()),
            name=name[-_ARGUMENT_CHARACTERS:],
            content_type=content_type[:_ARGUMENT_CHARACTERS],
            seconds=seconds,
            memory_mb=memory_mb,
            parent_id=os.getpid(),
            encoding=encoding,
            view=asdict(view) if view else None,
            layout=layout,
        )
        child = subprocess.run(
            [sys.executable, "-P", "-c", _BOOTSTRAP, str(_PACKAGE_FOLDER.parents[1]), json.dumps(asdict(request))],
            # An inherited stdin would be the MCP client's pipe.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=_PACKAGE_FOLDER,
            env=_child_environment(),
            timeout=seconds,
            # Ctrl-C at the terminal is for the parent; in the child it would be recorded as the file's fault.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ExtractionError(
            Cause.TIMED_OUT,
            say("Reading the file took more than {seconds:g} seconds; split it into smaller files.", seconds=seconds),
        ) from None
    except OSError as error:
        raise ExtractionError(
            Cause.UNAVAILABLE,
            say("The file reader could not be started ({error}); try again later.", error=error.strerror),
        ) from error
    if child.returncode or not child.stdout:
        raise _explain_exit(child.returncode, memory_mb)
    return child.stdout


def _child_environment() -> dict[str, str]:
    # A relative entry stands for the working directory, which under an MCP client is somebody else's project.
    search_path = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if Path(entry).is_absolute()]
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(search_path),
        # These reserve buffers for every core, which on a large machine would use up the memory cap by itself.
        "OPENBLAS_NUM_THREADS": "1",
        "OPENCV_FOR_THREADS_NUM": "1",
        # ONNX Runtime reports to Microsoft unless this is set before it loads.
        "ORT_DISABLE_TELEMETRY": "1",
    }


def _explain_exit(status: int, memory_mb: int) -> ExtractionError:
    if status == OUT_OF_MEMORY_STATUS or -status in _MEMORY_SIGNALS:
        return out_of_memory(memory_mb)
    if status in (0, 1, -signal.SIGTERM):
        return ExtractionError(
            Cause.UNAVAILABLE, "The file reader stopped before it answered; check the installation and try again."
        )
    return ExtractionError(
        Cause.DAMAGED, "The file crashed its reader and is probably damaged; save or download it again."
    )
