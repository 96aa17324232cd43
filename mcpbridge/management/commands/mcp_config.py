import re
import sys
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.management.base import GraphiumCommand
from mcpbridge.client_configs import CLIENTS
from mcpbridge.management.options import add_server_arguments, launch_for
from mcpbridge.registry import choose_tools


class Command(GraphiumCommand):
    help = "Print the configuration that connects an MCP client to this installation and data folder."
    migrates_postgres = None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("client", nargs="?", metavar="CLIENT", help=f"one of {', '.join(CLIENTS)} (default: all)")
        add_server_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        choose_tools(options["tools"])
        launch = launch_for(options)
        if not options["client"]:
            self.stdout.write("\n\n".join(f"# {client.where}\n{client.config(launch)}" for client in CLIENTS.values()))
            return
        by_letters = {name.replace("-", ""): client for name, client in CLIENTS.items()}
        client = by_letters.get(re.sub(r"[-_ ]", "", options["client"].lower()))
        if not client:
            raise CommandError(f"There is no client {options['client']!r}. Choose one of: {', '.join(CLIENTS)}.")
        # Only the configuration goes to stdout, so that it can be piped into a file.
        print(client.where, file=sys.stderr)
        self.stdout.write(client.config(launch))
