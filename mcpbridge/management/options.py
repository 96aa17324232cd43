from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.management.base import add_vault_argument
from mcpbridge.hooks.installing import HARNESSES
from mcpbridge.registry import CHOICES, DEFAULT_TOOLSET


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
