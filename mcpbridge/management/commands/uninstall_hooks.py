from typing import Any

from django.core.management.base import CommandParser

from knowledge.management.base import GraphiumCommand
from mcpbridge.hooks.installing import uninstall
from mcpbridge.management.options import add_hook_arguments, project_in


class Command(GraphiumCommand):
    help = "Remove the entries of install_hooks, and no others."
    migrates_postgres = None

    def add_arguments(self, parser: CommandParser) -> None:
        add_hook_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"{uninstall(options['harness'], project_in(options))} has none of Graphium's hooks now.")
