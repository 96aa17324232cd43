import os
import signal
import socket
import sys
from contextlib import nullcontext
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import connection
from uvicorn.supervisors import Multiprocess

from graphium_site.launching import job_worker
from knowledge.installation.schema import OnPostgres
from knowledge.management.base import GraphiumCommand
from knowledge.management.owner import first_sign_in_path

_EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(GraphiumCommand):
    help = "Set up or upgrade the database and serve the admin, the API and MCP, with a job worker."
    migrates_postgres = OnPostgres.ALWAYS

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port (default: %(default)s)")
        parser.add_argument("--workers", type=int, default=1, metavar="N", help="web processes (default: %(default)s)")
        parser.add_argument(
            "--no-jobs", action="store_true", help="start no job worker, since `qcluster` runs elsewhere"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        host = options["host"]
        if options["workers"] < 1:
            raise CommandError("--workers takes 1 or more.")
        listener = _listen(host, options["port"])
        shown = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(shown)
        base_url = settings.GRAPHIUM_BASE_URL or f"http://{shown}:{listener.getsockname()[1]}"
        # The other web processes and the job worker read their settings afresh.
        settings.GRAPHIUM_BASE_URL = os.environ["GRAPHIUM_BASE_URL"] = base_url
        self.stdout.write(f"Data folder: {settings.GRAPHIUM_ROOT}")
        if path := first_sign_in_path():
            self.stdout.write(f"Sign in with this one-time link: {base_url}{path}")
        self.stdout.write(f"Serving {base_url}/admin/ (Ctrl+C stops it)")
        self.stdout.flush()
        connection.close()
        # No access log: it would keep the sign-in link.
        config = uvicorn.Config(
            "graphium_site.asgi:application",
            workers=options["workers"],
            forwarded_allow_ips=settings.GRAPHIUM_TRUSTED_PROXIES,
            log_level="warning",
            access_log=False,
            ws="none",
        )
        # uvicorn raises the signal again once it has stopped, and SIGTERM's default would not wait for the worker.
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
        with nullcontext() if options["no_jobs"] else job_worker():
            if config.workers > 1:
                Multiprocess(config, sockets=[listener]).run()
            else:
                uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host} port {port}: {error}. Choose another with --port.") from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for the client to acknowledge its headers.
    # asyncio sets it only on sockets that name their protocol, which those of create_server do not.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
