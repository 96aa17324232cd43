import re
from collections.abc import Iterator, Sequence
from uuid import UUID

from knowledge.actions.derived import refresh_materials
from knowledge.actions.jobs import queue_reading
from knowledge.actions.tables.base import Protected, TableRules, Write, is_stamp_of
from knowledge.actions.tables.pages import cited_by_others
from knowledge.actor import Actor
from knowledge.messages import aside, join, named, say
from knowledge.models import Material, State
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import clip

_NAMES = ("name", "folder", "paths", "aliases")
# A curator who downloads one of these may run it with a click.
_RUNNABLE = re.compile(
    r"\.(app|appimage|bat|cmd|com|command|cpl|deb|desktop|dll|dmg|exe|hta|jar|jse?|lnk|msi|pif|pkg|ps1|reg|rpm|scr|sh|url"
    r"|vb[es]|webloc|wsf)[. ]*$",
    re.IGNORECASE,
)


class MaterialRules(TableRules[Material]):
    model = Material
    groups = (("name",), ("folder",), ("paths",), ("aliases",), ("state",))
    searchable = True
    unshown_fields = ("paths",)
    is_exported = False

    def describe(self, row: Material) -> str:
        return join("", [named("material", clip(row.name, 80)), aside(f" (id: {clip(row.source_id, 200)})")])

    def guard(self, actor: Actor, writes: Sequence[Write[Material]], *, undoing: bool) -> None:
        for write in writes:
            if write.row.url and not write.before:
                # Fetching an address that an assistant chose could carry notes out in it.
                raise Refusal("FORBIDDEN", "Only a person registers a URL, in the admin or in an imported note.")
            if not write.before and _RUNNABLE.search(write.row.name):
                raise Refusal(
                    "UNSUPPORTED_FORMAT", "Programs and shortcuts are not taken from assistants. Use the admin."
                )
            if not write.before:
                continue
            brings_file_back = write.row.state == State.LIVE and not write.row.url and not undoing
            if write.alters(*_NAMES) or not (brings_file_back or is_stamp_of(actor, write.before.editor)):
                raise Protected(say("Someone else added or changed the {row}.", row=self.describe(write.before)))

    def prepare(self, actor: Actor, row: Material) -> None:
        row.folder_key = paths.folder_key(row.folder)

    def dependants(self, actor: Actor, writes: Sequence[Write[Material]], changing: set[UUID]) -> Iterator[str]:
        leaving = [write.row for write in writes if write.row.state == State.TRASHED and write.alters("state")]
        return cited_by_others(actor, leaving, changing)

    def refresh(self, writes: Sequence[Write[Material]]) -> None:
        refresh_materials([write.row for write in writes if write.alters(*_NAMES)])
        queue_reading([write.row for write in writes if write.row.state == State.LIVE and write.alters("state")])
