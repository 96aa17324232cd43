import sys
import uuid
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from knowledge.actor import Actor, ActorKind
from knowledge.installation.schema import OnPostgres
from knowledge.jobs.embedding import background_embedding
from knowledge.jobs.in_process import background_reading
from knowledge.management.base import GraphiumCommand
from knowledge.queries.vaults import find_vault
from mcpbridge.management.options import add_server_arguments
from mcpbridge.registry import choose_tools
from mcpbridge.server import serve_stdio


class Command(GraphiumCommand):
    help = "Serve MCP over standard input and output. It needs no other process and no earlier command."
    migrates_postgres = OnPostgres.NEVER

    def add_arguments(self, parser: CommandParser) -> None:
        add_server_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        tools = choose_tools(options["tools"], read_only=options["read_only"])
        vault = find_vault(options["vault"])
        connection.close()
        actor = Actor(
            kind=ActorKind.ASSISTANT,
            vault_id=vault.id,
            user=settings.GRAPHIUM_USER,
            session=f"stdio-{uuid.uuid4().hex[:12]}",
            read_only=options["read_only"],
        )
        print(f"Serving vault {vault.slug} from the data folder {settings.GRAPHIUM_ROOT}", file=sys.stderr)
        reading = nullcontext() if actor.read_only else background_reading(vault.id)
        with reading, background_embedding(vault.id, may_write=not actor.read_only):
            serve_stdio(tools, actor)
