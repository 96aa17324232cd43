from pathlib import Path
from typing import Any

from knowledge.management.base import GraphiumCommand
from knowledge.refusals import Refusal
from mcpbridge.coding.codegraph import Codegraph
from mcpbridge.coding.workspaces import find_workspace
from mcpbridge.hooks import ledger
from mcpbridge.hooks.calling import call_plan
from mcpbridge.hooks.installing import is_registered, standing


class Command(GraphiumCommand):
    help = "Show where hooks are installed, and whether their server and codegraph answer."
    migrates_postgres = None

    def handle(self, *args: Any, **options: Any) -> None:
        installs = ledger.read(ledger.installs_file())
        for name, given in installs.items():
            state, reply = (
                standing(Path(name), given),
                call_plan(given, [{"action": "get_assessments", "format": "json"}], 10),
            )
            server = "answers" if "total" in reply else f"does not answer. {reply.get('error', '')}"
            is_known = is_registered(given["harness"], Path(given["project"] or Path.cwd()))
            self.stdout.write(f"{name}: {state}{'' if state in ('current', 'newer') else '; run install_hooks'}")
            self.stdout.write(f"  Agent {given['agent']}. {given['url'] or given['env']['GRAPHIUM_ROOT']} {server}")
            self.stdout.write(f"  MCP server in {given['harness']}: {'registered' if is_known else 'not registered'}")
        if not installs:
            self.stdout.write("No hooks are installed.")
        try:
            Codegraph(find_workspace(Path.cwd()).named())
            self.stdout.write("codegraph: ready in this repository")
        except Refusal as refusal:
            self.stdout.write(f"codegraph: not in use here. {refusal.message if refusal.code == 'UNAVAILABLE' else ''}")
