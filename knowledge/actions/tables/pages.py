"""The rules for pages, including the one that matters most: people's writing is theirs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from uuid import UUID

from knowledge.actions.derived import refresh_pages
from knowledge.actions.free_paths import take_free_paths
from knowledge.actions.tables.base import Loss, Protected, TableRules, Write, is_stamp_of
from knowledge.actions.tables.page_merging import block_text, keep_additions, merge_text, successors
from knowledge.actor import Actor
from knowledge.messages import aside, join, named, say
from knowledge.models import DRAWN, LINEAGE_TYPES, Page, PageKind, State
from knowledge.models.batching import batches
from knowledge.queries.assistant_labels import ACCEPTED
from knowledge.queries.links import links_to
from knowledge.queries.sources import Source
from knowledge.queries.vaults import switches_of
from knowledge.text import paths
from knowledge.text.block_ids import BlockSpan, wordings_at
from knowledge.text.concealment import concealments
from knowledge.text.folding import clip, one_line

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
_SHELVES: dict[str, set[str]] = {
    State.LIVE: set(),
    State.ARCHIVED: {State.ARCHIVED},
    State.TRASHED: {State.ARCHIVED, State.TRASHED},
}
_DEFINITION = re.compile(r"^ {0,3}(\[[^\]\n^][^\]\n]{0,200}\]):\s*\S+", re.MULTILINE)
_SLOW_TO_READ = 20_000


def persons_wording(page: Page) -> list[str]:
    spans = [BlockSpan(*entry) for entry in page.blocks if entry[-1]]
    return wordings_at(page.body, spans, page.parsed.blocks) if spans else []


def _persons_blocks(page: Page) -> list[tuple[str, frozenset[str]]]:
    """The wording of each, with all that keeps it out of sight."""
    if not (wordings := persons_wording(page)):
        return []
    covers = concealments(page.body, page.parsed.blocks, [span.start for span in page.spans if span.by_person])
    written = " ".join(wordings).casefold()
    # The address of a link in their text is theirs too, though its definition lies in no block.
    definitions = [one_line(found[0]) for found in _DEFINITION.finditer(page.body) if found[1].casefold() in written]
    pairs = [*zip(wordings, covers, strict=True), *((one, frozenset[str]()) for one in dict.fromkeys(definitions))]
    return [(wording, cover | _SHELVES[page.state]) for wording, cover in pairs]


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
    unshown_fields = ("blocks",)
    is_exported = False
    has_own_words = True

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
            is_shelving = _SHELVES[write.row.state] > _SHELVES[write.before.state]
            if is_shelving and "title" in write.before.curated:
                raise Protected(
                    say("A person chose the title of the {row}.", row=self.describe(write.before)), write.row.id
                )
            if write.alters("curated") or (is_shelving and write.row.state == State.TRASHED and write.before.curated):
                raise Protected(
                    say("A curator set the type of the {row}.", row=self.describe(write.before)), write.row.id
                )
        self._guard_blocks([write for write in writes if not write.row.belongs_to_person])

    def _only_toggles_own_creation(self, actor: Actor, write: Write[Page]) -> bool:
        assert write.before is not None
        is_own = is_stamp_of(actor, write.before.author)
        return is_own and not write.before.touched_by_person and not write.alters("body", "title", "date", "folder")

    def _guard_blocks(self, writes: Sequence[Write[Page]]) -> None:
        """A person's block may move, as in a merge, but it must stand word for word, and no less in sight."""
        kept = defaultdict(list)
        for write in writes:
            if write.after and write.after.state != State.TRASHED:
                for wording, cover in _persons_blocks(write.after):
                    kept[wording].append(cover)
        for write in writes:
            if not write.before or (write.before.state == State.TRASHED and not write.alters("body")):
                continue
            had = Counter(_persons_blocks(write.before))
            # Two pages may share one copy of a block, but a page that says a thing twice has a reason.
            if lost := [
                text for (text, cover), count in had.items() if sum(now <= cover for now in kept[text]) < count
            ]:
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

    def named_by(self, row: Page) -> Iterable[str]:
        return row.source_ids

    def shrink_for_purging(self, ids: Sequence[UUID]) -> None:
        # It takes the vault's lock, from a module that imports this one.
        from knowledge.actions.catching_up import drop_rows_ahead

        drop_rows_ahead(ids)

    def before_purging(self, ids: Sequence[UUID]) -> None:
        refresh_pages([], replacing=list(Page.objects.filter(id__in=ids)))

    def merge(self, row: Page, start: Page, goal: Page, group: tuple[str, ...]) -> list[Loss]:
        if "body" not in group:
            return super().merge(row, start, goal, group)
        details = super().merge(row, start, goal, ("details",)) if "details" in group else []
        return merge_text(row, start, goal) + details

    def uncreated(self, row: Page, created: Page) -> tuple[Page | None, list[Loss]]:
        """It stays with what others have added. A claim's or insight's additions say nothing without the rest."""
        if row.body == created.body or row.kind in DRAWN or row.state == State.TRASHED:
            return super().uncreated(row, created)
        edited = copy(row)
        stays, losses = keep_additions(row, created)
        if row.body == edited.body and stays:
            # Others have replaced all of it, so to take anything back is to take their page away.
            return super().uncreated(edited, created)
        if stays:
            return row, losses
        page, others = super().uncreated(row, created)
        return page, losses + [loss for loss in others if loss.field not in ("body", "blocks", "sources")]

    def part(self, row: Page, loss: Loss) -> object:
        return block_text(row, loss.block_id) if loss.block_id else super().part(row, loss)

    def accepted(self, actor: Actor, write: Write[Page]) -> None:
        """A person's block stays theirs through a change that they accepted, and proposed labels get their name."""
        if not (page := write.after):
            return
        if write.before and (theirs := successors(write.before, page)):
            page.blocks = [list(span._replace(by_person=span.by_person or span.id in theirs)) for span in page.spans]
        if ACCEPTED in page.curated:
            signed = [one | {"accepted_by": one["accepted_by"] or actor.user} for one in page.curated[ACCEPTED]]
            page.curated = page.curated | {ACCEPTED: signed}

    def read_ahead(self, write: Write[Page]) -> None:
        if write.after and len(write.after.body) > _SLOW_TO_READ and write.alters(*_READ_FOR_DERIVED_ROWS):
            write.after.remember_parse(write.after.parsed.with_values_read())

    def reuse(self, row: Page, read: Page) -> None:
        if len(row.body) > _SLOW_TO_READ and row.body == read.body:
            row.remember_parse(read.parsed)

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
        refresh_pages([write.row for write in stale], replacing=[write.before for write in stale if write.before])


def cited_by_others(actor: Actor, leaving: Sequence[Source], changing: set[UUID]) -> Iterator[str]:
    links = links_to(actor, leaving, LINEAGE_TYPES)
    pairs = {(found.link.page, found.target): None for found in links if found.link.page_id not in changing}
    for page, target in pairs:
        yield say(
            'The {row} relies on "{target}", which would go to the trash.',
            row=PageRules().describe(page),
            target=clip(str(target), 80),
        )
