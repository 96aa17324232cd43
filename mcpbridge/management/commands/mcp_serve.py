import gc
import sys
import uuid
from contextlib import ExitStack
from functools import cache
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from knowledge.actor import Actor, ActorKind, Role
from knowledge.installation.schema import OnPostgres
from knowledge.jobs.embedding import background_embedding
from knowledge.jobs.in_process import background_reading
from knowledge.jobs.indexing import background_indexing
from knowledge.jobs.watching import background_watching
from knowledge.management.base import GraphiumCommand
from knowledge.queries.access import choose_vault, local_roles
from mcpbridge.management.options import add_server_arguments
from mcpbridge.registry import choose_tools
from mcpbridge.sdk_loading import load_sdk
from mcpbridge.vault_choice import VaultChoice


class Command(GraphiumCommand):
    help = "Serve MCP over standard input and output. It needs no other process and no earlier command."
    migrates_postgres = OnPostgres.NEVER

    def add_arguments(self, parser: CommandParser) -> None:
        add_server_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        load_sdk()
        from mcpbridge.server import serve_stdio

        roles = local_roles(settings.GRAPHIUM_USER)
        vault = choose_vault(roles, options["vault"])
        read_only = options["read_only"] or roles[vault] is Role.READER
        tools = choose_tools(options["tools"], read_only=read_only)
        connection.close()
        actor = Actor(
            kind=ActorKind.ASSISTANT,
            vault_id=vault.id,
            user=settings.GRAPHIUM_USER,
            session=f"stdio-{uuid.uuid4().hex[:12]}",
            role=roles[vault],
            read_only=read_only,
        )
        print(f"Serving vault {vault.slug} from the data folder {settings.GRAPHIUM_ROOT}", file=sys.stderr)
        with ExitStack() as background:

            @cache
            def tend(vault_id: int) -> None:
                if not actor.read_only:
                    background.enter_context(background_reading(vault_id))
                    background.enter_context(background_watching(vault_id))
                background.enter_context(background_embedding(vault_id, may_write=not actor.read_only))

            tend(vault.id)
            background.enter_context(background_indexing())
            gc.freeze()
            gc.enable()
            serve_stdio(tools, actor, VaultChoice(on_switch=tend))
