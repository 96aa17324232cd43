import json
import re
import sys
from argparse import SUPPRESS, ArgumentTypeError
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from knowledge.actions.graph import rewinding
from knowledge.actions.graph.rewinding import WentBack
from knowledge.actions.memory import entity_merging, removing
from knowledge.actions.undo import ConfirmRequired
from knowledge.jobs.embedding import load_stored
from knowledge.management import memory_reports as reports
from knowledge.management.base import GraphiumCommand, add_vault_argument, counted, person_at_terminal
from knowledge.models.graph import MAIN
from knowledge.queries.graph.branches import on_branch
from knowledge.queries.graph.past import view_at
from knowledge.queries.graph.view import Scope, View
from knowledge.queries.memory.export import mnemograph_export, official_lines
from knowledge.queries.memory.health import check_health
from knowledge.queries.vaults import find_vault
from knowledge.text.decoding import storable
from knowledge.text.moments import read_moment

_TIME = 'a time such as "2 days ago", "yesterday" or 2026-03-01T14:30'
_EFFECTS_SHOWN = 20
# Assistants wrote this text, and a terminal would obey escape sequences in it.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Command(GraphiumCommand):
    help = "Read, tidy and rewind the assistants' memory graph."

    def add_arguments(self, parser: CommandParser) -> None:
        add_vault_argument(parser)
        parser.add_argument("--branch", default=MAIN, help="the branch to use (default: %(default)s)")
        subcommands = parser.add_subparsers(dest="subcommand", required=True, metavar="SUBCOMMAND")

        def add(name: str, purpose: str) -> Callable[..., object]:
            subparser = subcommands.add_parser(name, help=purpose, description=purpose)
            for option in ("--vault", "--branch"):
                subparser.add_argument(option, default=SUPPRESS, help="as before the subcommand")
            return subparser.add_argument

        add("status", "counts, branches and the latest operations")
        log = add("log", "operations, newest first")
        log("--session", default="", type=storable)
        log("-n", "--limit", type=_positive, default=20)
        add("sessions", "the sessions that have written")
        export = add("export", "the graph, on standard output")
        export("--format", choices=["json", "jsonl"], default="json", help="Mnemograph's, or the official server's")
        export("--at", help=_TIME)
        show = add("show", "the graph or one entity, now or at a past time")
        show("name", nargs="?", default="", type=storable)
        show("--at", help=_TIME)
        diff = add("diff", "what changed between two times")
        diff("start", help=_TIME)
        diff("end", nargs="?", default="now")
        add("history", "every change to one entity")("name", type=storable)
        restore = add("restore", "put the graph back as it was at a past time")
        restore("--to", required=True, help=_TIME)
        restore("--reason", default="", type=storable)
        add("rewind", "take back the last writes")("-n", "--steps", type=_positive, default=1)
        revert = add("revert", "undo one operation, or all that a session did")
        revert("operation", nargs="?", default="", help="an id from log")
        revert("--event", default="", metavar="ID", help="the same as giving the operation")
        revert("--session", default="", type=storable)
        revert("-y", "--yes", action="store_true", help="go ahead although later work is lost with it")
        add("health", "duplicates, orphans and weak relations")("--fix", action="store_true", help="ask what to merge")
        similar = add("similar", "entities with a similar name")
        similar("name", type=storable)
        similar("--threshold", type=float, default=0.7)
        add("orphans", "entities without a relation")
        suggest = add("suggest", "relations that an entity may lack")
        suggest("name", type=storable)
        suggest("-n", "--limit", type=_positive, default=5)
        clear = add("clear", "empty the graph; rewind brings it back")
        clear("--reason", default="from the command line", type=storable)
        clear("-y", "--yes", action="store_true", help="do not ask")

    def handle(self, *args: Any, **options: Any) -> None:
        scope = on_branch(Scope(person_at_terminal(find_vault(options["vault"]), "memory")), options["branch"])
        subcommands: dict[str, Callable[[], Iterable[str]]] = {
            "status": lambda: reports.status(scope),
            "log": lambda: reports.log(scope, options["session"], options["limit"]),
            "sessions": lambda: reports.sessions(scope),
            "export": lambda: _export(view_at(scope, _moment(options["at"])), options["format"]),
            "show": lambda: reports.show(scope, _moment(options["at"]), options["name"]),
            "diff": lambda: reports.diff(scope, _read(options["start"]), _read(options["end"])),
            "history": lambda: reports.entity_history(scope, options["name"]),
            "restore": lambda: _done(rewinding.restore_state_at(scope, _read(options["to"]), options["reason"])),
            "rewind": lambda: _done(rewinding.rewind(scope, options["steps"])),
            "revert": lambda: _revert(
                scope, options["operation"] or options["event"], options["session"], options["yes"]
            ),
            "health": lambda: _fix(scope) if options["fix"] else reports.health(scope),
            "similar": lambda: reports.similar(scope, options["name"], options["threshold"]),
            "orphans": lambda: reports.orphans(scope),
            "suggest": lambda: _suggest(scope, options["name"], options["limit"]),
            "clear": lambda: _clear(scope, options["reason"], options["yes"]),
        }
        for line in subcommands[options["subcommand"]]():
            self.stdout.write(_harmless(line))


def _harmless(text: str) -> str:
    """The escapes are JSON's, so an export stays exact."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _read(text: str) -> datetime:
    return read_moment(text, timezone.localtime())


def _moment(text: str | None) -> datetime | None:
    return _read(text) if text else None


def _export(view: View, layout: str) -> Iterable[str]:
    if layout == "jsonl":
        return (json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in official_lines(view))
    return [json.dumps(mnemograph_export(view), ensure_ascii=False, indent=2)]


def _suggest(scope: Scope, name: str, limit: int) -> Iterable[str]:
    load_stored(scope.actor.vault_id)
    return reports.suggest(scope, name, limit)


def _done(went: WentBack) -> Iterator[str]:
    if not (operation := went.outcome.operation):
        yield "It is in that state already. Nothing was changed."
        return
    yield f"{operation.summary}. {counted(len(went.estimate.effects), 'row')} changed."
    yield from (
        f"  {line}" for line in (*went.estimate.effects[:_EFFECTS_SHOWN], *went.estimate.obstacles[:_EFFECTS_SHOWN])
    )
    yield f"`memory revert` can undo this. operationId: {operation.id}"


def _revert(scope: Scope, operation_id: str, session: str, confirm: bool) -> Iterator[str]:
    if bool(operation_id) == bool(session):
        raise CommandError("Give an operation's id or --session, not both. `memory log` shows them.")
    revert = rewinding.revert_session if session else rewinding.revert_operation
    try:
        yield from _done(revert(scope, session or operation_id, confirm=confirm))
    except ConfirmRequired as needed:
        yield from needed.estimate.obstacles[:_EFFECTS_SHOWN]
        raise CommandError("Nothing was changed, because later work would be lost. --yes goes ahead.") from None


def _ask(question: str) -> str:
    print(_harmless(question), end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower()


def _clear(scope: Scope, reason: str, confirmed: bool) -> Iterator[str]:
    count = len(View(scope, brief=True).entities())
    if not confirmed and _ask(f"Clear {count:,} entities from {scope.branch_name}? [y/N]") not in ("y", "yes"):
        raise CommandError("Nothing was cleared. Answer y, or pass --yes.")
    operation = removing.clear(scope, reason or "no reason given", removing.clear_token(count)).outcome.operation
    yield (
        f"Cleared. `memory rewind` brings it back. operationId: {operation.id}" if operation else "It is empty already."
    )


def _fix(scope: Scope) -> Iterator[str]:
    gone = set()
    for first, second, _ in check_health(View(scope)).duplicates:
        if first in gone or second in gone:
            continue
        choice = _ask(f'Merge into [1] "{first.name}" or [2] "{second.name}"? Anything else keeps both.')
        if choice in ("1", "2"):
            target, source = (first, second) if choice == "1" else (second, first)
            entity_merging.merge_entities(scope, source.name, target.name)
            gone.add(source)
            yield f'Merged "{source.name}" into "{target.name}".'
    yield from reports.health(scope)
