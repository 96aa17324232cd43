from django.core.management.base import CommandParser

from knowledge.management.base import add_vault_argument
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
