import json
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from knowledge.actor import Actor, ActorKind, Role
from knowledge.installation.schema import OnPostgres
from knowledge.management.base import GraphiumCommand, add_vault_argument
from knowledge.queries.access import choose_vault, local_roles
from mcpbridge.dispatch import dispatch
from mcpbridge.registry import choose_tools


class Command(GraphiumCommand):
    help = "Used by the hooks: calls of mindgraph_plan, from a list on standard input. Prints the last reply."
    migrates_postgres = OnPostgres.NEVER

    def add_arguments(self, parser: CommandParser) -> None:
        add_vault_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        roles = local_roles(user := settings.GRAPHIUM_USER)
        vault = choose_vault(roles, options["vault"])
        actor = Actor(
            kind=ActorKind.ASSISTANT,
            vault_id=vault.id,
            user=user,
            client="hooks",
            role=roles[vault],
            read_only=roles[vault] is Role.READER,
        )
        tools = choose_tools(["mindgraph"])
        replies = [dispatch(tools, actor, "mindgraph_plan", one) for one in json.load(sys.stdin.buffer)]
        self.stdout.write(replies[-1].text)
