import asyncio
import io
import os
import sys
import tempfile
from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from graphium_site import environment
from graphium_site.launching import command_line, own_command
from knowledge.actions.importing.graphium_app.vault import comes_from_app
from knowledge.actor import Actor, ActorKind
from knowledge.management.base import GraphiumCommand
from knowledge.models import Page
from knowledge.queries.first_question import first_question, is_mostly_not_english
from knowledge.queries.vaults import find_vault
from knowledge.search import meaning
from mcpbridge.client_configs import CLIENTS, Launch
from mcpbridge.client_settings import ClientSettings, settings_by_client
from mcpbridge.management.options import add_server_arguments, launch_for
from mcpbridge.registry import choose_tools

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SECONDS_FOR_THE_TRIAL = 120


class Command(GraphiumCommand):
    help = "Import and watch a folder, register the server with your MCP client, and try it with a question."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help="your notes, or a notebook's export")
        parser.add_argument("--client", choices=[*CLIENTS], help="asked for, unless only one seems to be installed")
        parser.add_argument(
            "--multilingual", action=BooleanOptionalAction, help="search by meaning in any language (470 MB)"
        )
        parser.add_argument("--fetch", action=BooleanOptionalAction, help="fetch the web pages that notes name")
        parser.add_argument("--undo", action="store_true", help="remove the client's entry, and stop watching FOLDER")
        add_server_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["undo"]:
            self.undo(options)
            return
        tools = choose_tools(options["tools"])
        client = self.choose_client(options["client"])
        client.check()
        self.bring_in_notes(options)
        reader = Actor(kind=ActorKind.ASSISTANT, vault_id=find_vault(options["vault"]).id, user=settings.GRAPHIUM_USER)
        self.choose_model(reader, options["multilingual"])
        launch, asked = launch_for(options), first_question(reader)
        self.stdout.write(_tried(launch, asked[1].title if asked and "search_notes" in tools else ""))
        name = client.register(launch)
        kept = f" The file as it was is {client.copy.name}." if client.copy.exists() else ""
        self.stdout.write(f'\nRegistered as "{name}" in {client.file}.{kept}')
        self.stdout.write(f"To take it out again: {command_line([*own_command(), 'setup', '--undo'])}")
        self.stdout.write(
            f"\nRestart {client.client}" + (f", and ask: {asked[0]}" if asked else ". No note is there yet.")
        )

    def choose_client(self, name: str | None) -> ClientSettings:
        clients = settings_by_client()
        found = [one.client for one in clients.values() if one.seems_installed]
        if not name and not sys.stdin.isatty():
            if len(found) != 1:
                raise CommandError(f"Say which assistant to connect: --client, with one of {', '.join(clients)}.")
            name = found[0]
        while name not in clients:
            usual = "".join(found[:1])
            name = _ask(f"Which assistant? {', '.join(clients)}{usual and f' [{usual}]'}: ").lower() or usual
        return clients[name]

    def bring_in_notes(self, options: dict[str, Any]) -> None:
        folder = options["folder"]
        if not folder and Page.objects.filter(vault__slug=options["vault"]).exists():
            return
        if not folder and sys.stdin.isatty():
            folder = _ask("Which folder holds your notes? Enter alone loads a sample lab: ").strip("'\"")
        if not folder:
            call_command("demo", stdout=io.StringIO())
            options["vault"] = "demo"
            self.stdout.write("Loaded the sample lab. Run setup again with a folder to connect your own notes.")
            return
        folder = Path(folder).expanduser()
        watch = folder.is_dir() and not comes_from_app(folder)
        given = {"vault": options["vault"], "fetch": options["fetch"], "watch": watch, "no_wait": watch}
        try:
            call_command("import_notes", folder, **given, stdout=self.stdout)
        except CommandError as error:
            # A file that fails has been named, and is no reason to leave the others unconnected.
            if error.__cause__ or not folder.exists():
                raise
            self.stdout.write(str(error))

    def choose_model(self, reader: Actor, multilingual: bool | None) -> None:
        chosen = settings.GRAPHIUM_ROOT / "embedding_model"
        if os.environ.get("GRAPHIUM_EMBEDDING_MODEL"):
            if multilingual is not None:
                self.stdout.write("GRAPHIUM_EMBEDDING_MODEL is set, and decides which model is used.")
        elif multilingual is None and not chosen.exists() and is_mostly_not_english(reader):
            offer = (
                "Most of your notes are not in English. A multilingual model (470 MB) also searches them by meaning."
            )
            if sys.stdin.isatty():
                self.choose_model(reader, _ask(f"{offer} Use it? [Y/n]: ").lower() in ("", "y", "yes"))
                return
            self.stdout.write(f"{offer} To use it, run setup again with --multilingual.")
        elif multilingual is not None:
            chosen.write_text(MULTILINGUAL * multilingual, encoding="utf-8")
            settings.GRAPHIUM_EMBEDDING_MODEL = environment.embedding_model(settings.GRAPHIUM_ROOT)
        if meaning.model_name():
            # A client gives its server few variables, so a proxy or a mirror may work only from here.
            self.stdout.write(f"Loading {meaning.model_name()}, which is downloaded the first time.")
            if not meaning.load_model():
                self.stdout.write(f"Search goes by words only for now: {meaning.why_no_model()}.")

    def undo(self, options: dict[str, Any]) -> None:
        clients = [one for one in settings_by_client().values() if options["client"] in (None, one.client)]
        ours = [one for one in clients if one.file.is_file() and b"mcp_serve" in one.file.read_bytes()]
        removed = [f"Removed our entry from {one.file}." for one in ours if one.unregister()]
        self.stdout.write("\n".join(removed) or "No client's settings have an entry of ours.")
        if options["folder"]:
            call_command("import_notes", options["folder"], unwatch=True, vault=options["vault"], stdout=self.stdout)
        self.stdout.write(f"Your notes stay in {settings.GRAPHIUM_ROOT}. The admin's Operations can undo an import.")


def _ask(question: str) -> str:
    try:
        return input(question).strip()
    except EOFError:
        raise CommandError("No answer was given. --help lists the options that give them.") from None


def _tried(launch: Launch, words: str) -> str:
    """Starts the server exactly as the client will."""

    async def search() -> str:
        server = StdioServerParameters(command=launch.command, args=launch.args, env=launch.env)
        named = types.Implementation(name="setup", version="1")
        async with (
            asyncio.timeout(_SECONDS_FOR_THE_TRIAL),
            Client(stdio_client(server, errlog=log), client_info=named) as client,
        ):
            if not words:
                return "\nThe server starts."
            reply = await client.call_tool("search_notes", {"query": words, "limit": 1})
        lines = "".join(part.text for part in reply.content if isinstance(part, types.TextContent)).splitlines()
        if reply.is_error:
            raise RuntimeError(" ".join(lines))
        hit = [line for line in lines if line.startswith(("1. ", "   "))][:3]
        return "\n".join(["\nThe server starts, and names the source of what it finds:", *hit])

    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            return asyncio.run(search())
        except Exception as error:  # The SDK wraps whatever went wrong in groups, and the server's log says more.
            log.seek(0)
            raise CommandError(
                f"The server did not answer, so no client was changed: {error}\n{log.read()[-1000:]}"
            ) from error
