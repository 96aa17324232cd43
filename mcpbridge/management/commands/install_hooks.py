import os
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from knowledge.management.base import GraphiumCommand
from mcpbridge.hooks.installing import install, is_registered
from mcpbridge.management.options import add_hook_arguments, project_in

_PASSED_ON = ("GRAPHIUM_DATABASE_URL", "GRAPHIUM_USER", "GRAPHIUM_HOOK_AUTOUPDATE", "GRAPHIUM_FETCH")


class Command(GraphiumCommand):
    help = "Have Claude Code or Codex begin each session with the brief of its unfinished task, and keep its lease."
    migrates_postgres = None

    def add_arguments(self, parser: CommandParser) -> None:
        add_hook_arguments(parser)
        parser.add_argument(
            "--agent-id", default="", help="a name of its own, if it is not to share your other agents' tasks"
        )
        parser.add_argument("--vault", default="", metavar="SLUG")
        parser.add_argument("--url", default="", help="a team's server, with its token in GRAPHIUM_TOKEN")

    def handle(self, *args: Any, **options: Any) -> None:
        harness, project, token = options["harness"], project_in(options), os.environ.get("GRAPHIUM_TOKEN", "").strip()
        url = options["url"].rstrip("/").removesuffix("/mcp")
        if url and not (token and url.startswith(("https://", "http://")) and "?" not in url):
            raise CommandError("Give --url the server's http or https address, and put your token in GRAPHIUM_TOKEN.")
        variables = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
            "GRAPHIUM_ROOT": str(settings.GRAPHIUM_ROOT)
        }
        connection = {
            "agent": options["agent_id"] or settings.GRAPHIUM_AGENT_ID,
            "vault": options["vault"],
            "url": url,
            "token": token if url else "",
            "env": variables,
        }
        self.stdout.write(f"The hooks are in {install(harness, project, connection)}.")
        if harness == "codex":
            self.stdout.write("Codex runs them once you have reviewed them with /hooks.")
        if not is_registered(harness, project or Path.cwd()):
            self.stdout.write(
                f"No MCP server called graphium is registered yet. Run: graphium mcp_config {harness} --tools"
                f" mindgraph-coding"
            )
