import os
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from graphium_site.launching import own_command
from knowledge.management.base import add_vault_argument
from knowledge.models import DEFAULT_VAULT
from mcpbridge.client_configs import Launch
from mcpbridge.hooks.installing import HARNESSES
from mcpbridge.registry import CHOICES, CODING, DEFAULT_TOOLSET

# The stdio server has no use for these, and they should not spread into clients' files.
_NOT_PASSED_ON = ("GRAPHIUM_SECRET_KEY", "GRAPHIUM_ALLOWED_HOSTS", "GRAPHIUM_TEST_")


def toolsets_in(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()] or [DEFAULT_TOOLSET]


def add_server_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "--tools",
        default=[DEFAULT_TOOLSET],
        type=toolsets_in,
        metavar="A,B",
        help=f"toolsets, out of {', '.join(CHOICES)} (default: {DEFAULT_TOOLSET})",
    )
    parser.add_argument("--read-only", action="store_true", help="offer only the tools that read")
    add_vault_argument(parser)


def add_hook_arguments(parser: CommandParser) -> None:
    parser.add_argument("--harness", choices=HARNESSES, default=HARNESSES[0], help="the client (default: %(default)s)")
    parser.add_argument("--scope", choices=("user", "project"), default="user", help="(default: %(default)s)")
    parser.add_argument("--project-dir", type=Path, metavar="FOLDER", help="for --scope project (default: this folder)")


def project_in(options: dict[str, Any]) -> Path | None:
    if options["scope"] == "user":
        if options["project_dir"]:
            raise CommandError("--project-dir goes with --scope project.")
        return None
    if not (project := Path(options["project_dir"] or ".").expanduser().resolve()).is_dir():
        raise CommandError(f"There is no folder {project}.")
    return project


def launch_for(options: dict[str, Any]) -> Launch:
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
