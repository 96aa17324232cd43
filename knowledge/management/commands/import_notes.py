import signal
import time
from argparse import BooleanOptionalAction
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from knowledge.actions.importing.folder import import_folder
from knowledge.actions.importing.graphium_app.vault import AppReport
from knowledge.actions.importing.results import ImportReport, Status
from knowledge.actions.importing.watched import stop_watching
from knowledge.actions.vaults import ensure_vault
from knowledge.extract.addresses import fetching_is_on
from knowledge.extract.readers import GUESSED_ENCODING
from knowledge.extract.result import Cause
from knowledge.jobs.in_process import read_waiting
from knowledge.jobs.watching import background_watching
from knowledge.management.base import GraphiumCommand, add_vault_argument, counted, person_at_terminal, progress_bar
from knowledge.models import Job, JobKind, JobState, PageKind
from knowledge.queries.vaults import find_vault

_ALWAYS_COUNTED = (Status.ADDED, Status.UPDATED, Status.UNCHANGED)
_KIND_NAMES = {PageKind.ANSWER: "Q&A page"}
_SECONDS_BETWEEN_READINGS = 0.5
_LINES_IN_A_LIST = 20
_WHY_NO_TEXT = {Cause.UNSUPPORTED_FORMAT: "as the format is not read", Cause.IMAGE_ONLY: "as pictures"}


def _extension(name: str) -> str:
    return Path(name).suffix.lower() or "no extension"


class Command(GraphiumCommand):
    help = "Import a folder of notes and other files. Run it again to bring in changes. The files are only read."
    lists_everything = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "path",
            type=Path,
            metavar="PATH",
            help="a folder, a single file, an .eln, Notion or .enex export, or a vault of the Graphium app",
        )
        parser.add_argument("--name", default="", help="what the folder is known as (default: its own name)")
        watching = parser.add_mutually_exclusive_group()
        watching.add_argument(
            "--watch",
            action="store_true",
            help="follow its changes until Ctrl+C, and afterwards whenever a server runs",
        )
        watching.add_argument("--unwatch", action="store_true", help="stop following it, and import nothing")
        parser.add_argument("--no-wait", action="store_true", help="leave reading files and watching to a server")
        parser.add_argument(
            "--fetch",
            action=BooleanOptionalAction,
            help="whether web pages that notes name as their source are fetched; remembered for this folder",
        )
        parser.add_argument(
            "--exclude",
            action="append",
            metavar="PATTERN",
            help="leave out a folder or files, as in Archive or '*.log'; repeatable, remembered; '' clears the list",
        )
        parser.add_argument(
            "--include", action="append", metavar="PATTERN", help="import these although they are excluded; likewise"
        )
        parser.add_argument(
            "--encoding",
            metavar="NAME",
            help="of the files that are not in Unicode, such as cp1250; remembered; '' guesses again",
        )
        add_vault_argument(parser, "the vault to import into, made if it is new")

    def handle(self, *args: Any, **options: Any) -> None:
        self.lists_everything = options["verbosity"] > 1
        if options["unwatch"]:
            stop_watching(person_at_terminal(find_vault(options["vault"]), "import_notes"), options["path"])
            self.stdout.write("The folder is no longer watched. What was imported from it stays.")
            return
        if not options["path"].expanduser().exists():
            raise CommandError(f"There is no folder or file at {options['path']}.")
        vault = ensure_vault(options["vault"])
        actor = person_at_terminal(vault, "import_notes")
        with progress_bar("Importing") as progress:
            report = import_folder(
                actor,
                options["path"],
                name=options["name"],
                watch=options["watch"],
                progress=progress,
                fetch=options["fetch"],
                exclude=options["exclude"],
                include=options["include"],
                read_ahead=True,
                encoding=options["encoding"],
            )
        if options["watch"] and not options["no_wait"]:
            self.summarise(report, vault.slug)
            self.watch(vault.id)
            return
        if not options["no_wait"]:
            self.read_files(vault.id)
        self.summarise(report, vault.slug)
        if options["watch"]:
            self.stdout.write("serve and mcp_serve keep the folder in step from now on; --unwatch ends that.")
        if failed := sum(result.status is Status.FAILED for result in report.results):
            raise CommandError(f"{counted(failed, 'file')} could not be imported, as listed above. The rest are in.")

    def watch(self, vault_id: int) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), background_watching(vault_id, self.tell):
            self.stdout.write("Watching (Ctrl+C stops it). serve and mcp_serve go on with it until --unwatch.")
            while True:
                self.stdout.flush()
                self.tell_unread(read_waiting(vault_id, (JobKind.EXTRACT,), lambda done, total: None))
                time.sleep(_SECONDS_BETWEEN_READINGS)

    def tell(self, report: ImportReport) -> None:
        for result in report.results:
            self.stdout.write(f"{result.status}: {result.path}{result.remark and f': {result.remark}'}")
        self.stdout.flush()

    def read_files(self, vault_id: int) -> None:
        with progress_bar("Reading files") as progress:
            jobs = read_waiting(vault_id, (JobKind.EXTRACT,), progress)
        self.tell_unread(jobs)

    def tell_unread(self, jobs: list[Job]) -> None:
        names: dict[Cause, list[str]] = defaultdict(list)
        for job in jobs:
            name = job.summary.removeprefix("Read ")
            if job.state == JobState.FAILED:
                self.stdout.write(f"stored without text: {name}: {job.message}")
            elif cause := next((cause for cause in _WHY_NO_TEXT if job.message.startswith(cause)), None):
                names[cause].append(name)
            elif (at := job.message.find(GUESSED_ENCODING)) >= 0:
                self.stdout.write(f"read: {name}: {job.message[at:]}")
        for cause, found in names.items():
            kinds = ", ".join(f"{kind} {count}" for kind, count in Counter(map(_extension, found)).most_common(12))
            self.stdout.write(f"stored without text, {_WHY_NO_TEXT[cause]}: {counted(len(found), 'file')} ({kinds})")
            self.write_list(sorted(found) if self.lists_everything else [])

    def summarise(self, report: ImportReport, vault: str) -> None:
        for result in report.results:
            if result.remark:
                self.stdout.write(f"{result.status}: {result.path}: {result.remark}")
        if report.remark:
            self.stdout.write(report.remark)
        self.stdout.write(f'Imported "{report.name}" into vault {vault} (data folder: {settings.GRAPHIUM_ROOT}).')
        pages = "Pages" if isinstance(report, AppReport) else "Notes"
        for heading, is_note in ((pages, True), ("Other files", False)):
            counts = Counter(result.status for result in report.results if result.is_note == is_note)
            if counts or is_note:
                shown = (status for status in Status if counts[status] or status in _ALWAYS_COUNTED)
                self.stdout.write(f"{heading}: " + ", ".join(f"{counts[status]} {status}" for status in shown) + ".")
        if isinstance(report, AppReport):
            self.describe_conversion(report)
        self.describe_gaps(report)
        self.describe_web_pages(report)
        if report.operation_id:
            self.stdout.write(f"It can be undone under Operations in the admin. operationId: {report.operation_id}")

    def describe_gaps(self, report: ImportReport) -> None:
        if report.left_out:
            self.stdout.write("Left out (--include PATTERN takes them in; what was imported before stays):")
            self.write_list([f"{reason}: {counted(count, 'file')}" for reason, count in report.left_out.items()])
        if report.undated:
            notes, example = counted(len(report.undated), "note"), report.undated[0]
            self.stdout.write(f"No date was found in {notes}, such as {example}. The file's own time is used.")

    def describe_web_pages(self, report: ImportReport) -> None:
        if report.pages_to_fetch:
            pages = counted(len(report.pages_to_fetch), "web page")
            self.stdout.write(f"{pages} will be fetched when serve or mcp_serve runs (--no-fetch prevents that):")
            self.write_list(report.pages_to_fetch)
        if report.pages_not_fetched:
            pages = counted(len(report.pages_not_fetched), "web page")
            how = "with --fetch" if fetching_is_on() else "with --fetch and without GRAPHIUM_FETCH=off"
            self.stdout.write(f"{pages} will not be fetched, because fetching is off. To fetch, import again {how}.")
            self.write_list(report.pages_not_fetched)

    def write_list(self, lines: list[str]) -> None:
        shown = lines if self.lists_everything else lines[:_LINES_IN_A_LIST]
        for line in shown:
            self.stdout.write(f"  {line}")
        if len(shown) < len(lines):
            self.stdout.write(f"  and {len(lines) - len(shown)} more (--verbosity 2 lists them all)")

    def describe_conversion(self, report: AppReport) -> None:
        if report.kinds:
            kinds = (counted(count, _KIND_NAMES.get(kind, kind)) for kind, count in report.kinds.items())
            self.stdout.write(f"The app's pages are {', '.join(kinds)}.")
        if report.kept:
            self.stdout.write("Without a counterpart here, and kept as text:")
            for what, count in sorted(report.kept.items()):
                self.stdout.write(f"  {what}: {count}")
