import signal
import socket
import sys
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import connection

from graphium_site.launching import job_worker
from knowledge.jobs.embedding import background_embedding
from knowledge.management.base import GraphiumCommand
from knowledge.management.database import OnPostgres
from knowledge.management.owner import first_sign_in_path

_EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(GraphiumCommand):
    help = "Set up or upgrade the database and serve the admin, with a job worker."
    migrates_postgres = OnPostgres.ALWAYS

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port (default: %(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        host = options["host"]
        listener = _listen(host, options["port"])
        shown = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(shown)
        base_url = settings.GRAPHIUM_BASE_URL or f"http://{shown}:{listener.getsockname()[1]}"
        self.stdout.write(f"Data folder: {settings.GRAPHIUM_ROOT}")
        if path := first_sign_in_path():
            self.stdout.write(f"Sign in with this one-time link: {base_url}{path}")
        self.stdout.write(f"Serving {base_url}/admin/ (Ctrl+C stops it)")
        self.stdout.flush()
        connection.close()
        # No access log: it would keep the sign-in link.
        config = uvicorn.Config("graphium_site.asgi:application", lifespan="off", log_level="warning", access_log=False)
        # uvicorn raises the signal again once it has stopped, and SIGTERM's default would not wait for the worker.
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
        with job_worker(), background_embedding(None):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host} port {port}: {error}. Choose another with --port.") from error
