import re
from collections.abc import Iterator, Sequence
from uuid import UUID

from knowledge.actions.derived import refresh_materials
from knowledge.actions.jobs import queue_reading
from knowledge.actions.references.joining import refresh_references, store_abstracts
from knowledge.actions.tables.base import Protected, TableRules, Write, copy_fields, is_stamp_of
from knowledge.actions.tables.pages import cited_by_others
from knowledge.actor import Actor
from knowledge.messages import aside, join, named, say
from knowledge.models import Material, MaterialType, State
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import clip

_NAMES = ("name", "folder", "paths", "aliases")
_REFERENCE = ("entry", "reference_edits")
# A curator who downloads one of these may run it with a click.
_RUNNABLE = re.compile(
    r"\.(app|appimage|bat|cmd|com|command|cpl|deb|desktop|dll|dmg|exe|hta|jar|jse?|lnk|msi|pif|pkg|ps1|reg|rpm|scr|sh|url"
    r"|vb[es]|webloc|wsf)[. ]*$",
    re.IGNORECASE,
)


class MaterialRules(TableRules[Material]):
    model = Material
    groups = (
        ("name",),
        ("folder",),
        ("paths",),
        ("aliases",),
        ("state",),
        ("entry",),
        ("reference_edits",),
        ("table_layout",),
    )
    searchable = True
    unshown_fields = ("paths", "entry")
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
            if write.alters(*_NAMES, *_REFERENCE, "table_layout") or not (
                brings_file_back or is_stamp_of(actor, write.before.editor)
            ):
                raise Protected(say("Someone else added or changed the {row}.", row=self.describe(write.before)))

    def prepare(self, actor: Actor, row: Material) -> None:
        row.folder_key = paths.folder_key(row.folder)

    def dependants(self, actor: Actor, writes: Sequence[Write[Material]], changing: set[UUID]) -> Iterator[str]:
        leaving = [write.row for write in writes if write.row.state == State.TRASHED and write.alters("state")]
        return cited_by_others(actor, leaving, changing)

    def word_for(self, column: str) -> str:
        if column == "table_layout":
            return say("layout of its tables")
        return say("reference") if column in _REFERENCE else super().word_for(column)

    def before_storing(self, writes: Sequence[Write[Material]]) -> None:
        for write in writes:
            if write.before and write.after:
                copy_fields(write.before, write.after, Material.UNRECORDED)

    def refresh(self, writes: Sequence[Write[Material]]) -> None:
        refresh_materials([write.row for write in writes if write.alters(*_NAMES, *_REFERENCE)])
        store_abstracts(
            [write.row for write in writes if write.row.type == MaterialType.REFERENCE and write.alters(*_REFERENCE)]
        )
        queue_reading([write.row for write in writes if write.row.state == State.LIVE and write.alters("state")])
        queue_reading([write.row for write in writes if write.before and write.alters("table_layout")], again=True)

    def refresh_related(self, writes: Sequence[Write[Material]]) -> Sequence[Material]:
        return refresh_references([write.row for write in writes])
