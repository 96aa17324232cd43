import os
import re
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from graphium_site.launching import own_command
from knowledge.management.base import GraphiumCommand
from knowledge.models import DEFAULT_VAULT
from mcpbridge.client_configs import CLIENTS, Launch
from mcpbridge.management.options import add_server_arguments
from mcpbridge.registry import CODING, DEFAULT_TOOLSET, choose_tools

# The stdio server has no use for these, and they should not spread into clients' files.
_NOT_PASSED_ON = ("GRAPHIUM_SECRET_KEY", "GRAPHIUM_ALLOWED_HOSTS", "GRAPHIUM_TEST_")


class Command(GraphiumCommand):
    help = "Print the configuration that connects an MCP client to this installation and data folder."
    migrates_postgres = None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("client", nargs="?", metavar="CLIENT", help=f"one of {', '.join(CLIENTS)} (default: all)")
        add_server_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        choose_tools(options["tools"])
        launch = _launch(options)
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


def _launch(options: dict[str, Any]) -> Launch:
    command, *arguments = [*own_command(), "mcp_serve"]
    if options["tools"] != [DEFAULT_TOOLSET]:
        arguments += ["--tools", ",".join(options["tools"])]
    if options["vault"] != DEFAULT_VAULT:
        arguments += ["--vault", options["vault"]]
    if options["read_only"]:
        arguments.append("--read-only")
    ours = {name: value for name, value in sorted(os.environ.items()) if name.startswith("GRAPHIUM_") and value}
    # Only one toolset starts model jobs, and the key should not spread without need.
    left_out = _NOT_PASSED_ON if {"mindgraph", CODING} & {*options["tools"]} else (*_NOT_PASSED_ON, "GRAPHIUM_LLM_")
    variables = {name: value for name, value in ours.items() if not name.startswith(left_out)}
    return Launch(command, arguments, variables | {"GRAPHIUM_ROOT": str(settings.GRAPHIUM_ROOT)})
