"""The web process: the admin and the API through Django, and MCP beside them."""

import gc
import os
import warnings

import django
from django.conf import settings
from starlette.types import Receive, Scope, Send

os.environ["DJANGO_SETTINGS_MODULE"] = "graphium_site.settings"
# WhiteNoise hands over static files as ordinary iterators, which is harmless at their size.
warnings.filterwarnings("ignore", message="StreamingHttpResponse must consume synchronous iterators")

_database = settings.DATABASES["default"]
if "postgresql" in _database["ENGINE"]:
    # Only here: Django gives each request a new thread, while a job worker forks, which a pool does not survive.
    _database["CONN_MAX_AGE"] = 0
    _database["OPTIONS"]["pool"] = {"min_size": 2, "max_size": settings.GRAPHIUM_DATABASE_CONNECTIONS, "timeout": 15}

django.setup(set_prefix=False)

from graphium_site.handler import Handler  # noqa: E402
from knowledge.jobs.embedding import background_embedding  # noqa: E402
from knowledge.jobs.indexing import background_indexing  # noqa: E402
from knowledge.jobs.watching import background_watching  # noqa: E402
from mcpbridge import http  # noqa: E402

_django = Handler()


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await receive()
        # What is loaded by now stays for good, so the collector need not go through it again and again.
        gc.freeze()
        with background_embedding(None), background_watching(None), background_indexing():
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})
    elif scope["type"] == "http":
        await (http.application if scope["path"] in ("/mcp", "/mcp/") else _django)(scope, receive, send)  # type: ignore[arg-type]
