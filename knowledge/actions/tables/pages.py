"""The rules for pages, including the one that matters most: people's writing is theirs."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from knowledge.actions.derived import refresh_pages
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.tables.base import Protected, TableRules, Write, is_stamp_of
from knowledge.actor import Actor
from knowledge.messages import aside, join, named, say
from knowledge.models import LINEAGE_TYPES, Page, PageKind, State
from knowledge.models.batching import batches
from knowledge.queries.links import links_to
from knowledge.queries.sources import Source
from knowledge.queries.vaults import switches_of
from knowledge.text import paths
from knowledge.text.block_ids import wordings_at
from knowledge.text.folding import clip

_READ_FOR_DERIVED_ROWS = ("body", "blocks", "sources", "details", "title", "path", "folder", "date", "state")
# A note's details are its former paths. They go with its path, so that taking back a rename leaves later writing alone.
_GROUPS_OF_A_NOTE = (
    ("body", "blocks", "sources"),
    ("title",),
    ("curated",),
    ("date",),
    ("folder", "path", "details"),
    ("state",),
)


def persons_wording(page: Page) -> list[str]:
    spans = [span for span in page.spans if span.by_person]
    return wordings_at(page.body, spans, page.parsed.blocks) if spans else []


class PageRules(TableRules[Page]):
    model = Page
    groups = (
        # A claim's evidence and frames come with the text and the source that gave them, and must go with them.
        ("body", "blocks", "sources", "details"),
        ("title",),
        ("curated",),
        ("date",),
        ("folder", "path"),
        ("state",),
    )
    searchable = True

    def groups_of(self, row: Page) -> tuple[tuple[str, ...], ...]:
        return _GROUPS_OF_A_NOTE if row.kind == PageKind.NOTE else self.groups

    def describe(self, row: Page) -> str:
        return join("", [named(row.kind, clip(row.title, 80)), aside(f" (noteId: {row.id})")])

    def guard(self, actor: Actor, writes: Sequence[Write[Page]], *, undoing: bool) -> None:
        changed = [write for write in writes if write.before]
        if not changed or switches_of(actor).assistants_edit_directly:
            return
        for write in changed:
            assert write.before is not None
            if write.before.belongs_to_person and not (undoing and self._only_toggles_own_creation(actor, write)):
                raise Protected(say("The {row} is a person's.", row=self.describe(write.before)), write.row.id)
            if write.before.touched_by_person and write.alters("title"):
                raise Protected(
                    say("A person may have chosen the title of {row}.", row=self.describe(write.before)), write.row.id
                )
            is_trashing = write.row.state == State.TRASHED and write.alters("state")
            if is_trashing and "title" in write.before.curated:
                raise Protected(
                    say("A person chose the title of the {row}.", row=self.describe(write.before)), write.row.id
                )
            if write.alters("curated") or (is_trashing and write.before.curated):
                raise Protected(
                    say("A curator set the type of the {row}.", row=self.describe(write.before)), write.row.id
                )
        self._guard_blocks([write for write in writes if not write.row.belongs_to_person])

    def _only_toggles_own_creation(self, actor: Actor, write: Write[Page]) -> bool:
        assert write.before is not None
        is_own = is_stamp_of(actor, write.before.author)
        return is_own and not write.before.touched_by_person and not write.alters("body", "title", "date", "folder")

    def _guard_blocks(self, writes: Sequence[Write[Page]]) -> None:
        """A person's block may move, as in a merge, but it must stand word for word on a page outside the trash."""
        kept = {
            wording
            for write in writes
            if write.after and write.after.state != State.TRASHED
            for wording in persons_wording(write.after)
        }
        for write in writes:
            if not write.before or (write.before.state == State.TRASHED and not write.alters("body")):
                continue
            if lost := [wording for wording in persons_wording(write.before) if wording not in kept]:
                reason = say(
                    'A person wrote "{lost}" in the {row}.', lost=clip(lost[0], 80), row=self.describe(write.before)
                )
                raise Protected(reason, write.row.id)

    def prepare(self, actor: Actor, row: Page) -> None:
        row.folder_key = paths.folder_key(row.folder)
        row.path_key = paths.path_key(row.path) if row.path else ""
        if actor.is_person:
            row.touched_by_person = True
            row.belongs_to_person |= row.kind == PageKind.NOTE

    def retired(self, row: Page) -> Page:
        row.state = State.TRASHED
        return row

    def make_room(self, actor: Actor, writes: Sequence[Write[Page]]) -> Iterator[str]:
        moving = [write.after for write in writes if write.after and write.alters("path", "state")]
        for page, wanted in take_free_paths(actor, moving):
            yield say(
                "The path {wanted} has been taken since, so the {row} goes to {path}.",
                wanted=wanted,
                row=self.describe(page),
                path=page.path,
            )

    def dependants(self, actor: Actor, writes: Sequence[Write[Page]], changing: set[UUID]) -> Iterator[str]:
        leaving = [write.row for write in writes if write.row.state == State.TRASHED and write.alters("state")]
        return cited_by_others(actor, leaving, changing)

    def before_storing(self, writes: Sequence[Write[Page]]) -> None:
        # One page may take the path that another gives up, and the database checks each row as it is written.
        if len(writes) > 1:
            for batch in batches(write.row.id for write in writes if write.before and write.alters("path", "state")):
                Page.objects.filter(id__in=batch).update(path_key="")

    def refresh(self, writes: Sequence[Write[Page]]) -> None:
        stale = [write for write in writes if write.after and write.alters(*_READ_FOR_DERIVED_ROWS)]
        refresh_pages([write.row for write in stale], replacing=[write.row for write in stale if write.before])


def cited_by_others(actor: Actor, leaving: Sequence[Source], changing: set[UUID]) -> Iterator[str]:
    links = links_to(actor, leaving, LINEAGE_TYPES)
    pairs = {(found.link.page, found.target): None for found in links if found.link.page_id not in changing}
    for page, target in pairs:
        yield say(
            'The {row} relies on "{target}", which would go to the trash.',
            row=PageRules().describe(page),
            target=clip(str(target), 80),
        )
