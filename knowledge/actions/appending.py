"""Adding lines to a long note: the block ids and derived rows that a whole reading would give, from its tail alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from django.db.models import Max, QuerySet

from knowledge.actions.derived import READERS, last_refresh, remember_changes, unfinished_rows
from knowledge.actions.row_edits import RowEdit, splice
from knowledge.models import Label, Link, LinkType, Page, PageKind, Reading, State, Step, Tag, Todo
from knowledge.models.batching import batches
from knowledge.models.derived import OnPage
from knowledge.text.block_ids import BlockSpan, assign_ids, id_at
from knowledge.text.notes import front_matter_links
from knowledge.text.tails import Appended, read_appended

Row = dict[str, Any]

_OFFSETS = ("start", "end", "sentence_start", "sentence_end", "scope")
_LINK_COLUMNS = ("type", "target", "anchor", "text")


class _TailIsNotEnough(Exception):
    """The new lines change something that rows from before the tail depend on."""


def put_appended(page: Page, text: str, *, by_person: bool) -> bool:
    """`put_body` and `prepare_rows`, if `text` is the stored body with more lines. If not, the page is left alone."""
    is_plain_note = page.kind == PageKind.NOTE and page.state == State.LIVE and not page.sources
    if not is_plain_note or text == page.body or not (appended := read_appended(page.body, text, page.tail)):
        return False
    refreshed = last_refresh(page)
    if unfinished_rows(page).exists():
        return False
    try:
        grown = copy(page)
        grown.blocks = _block_map(page, text, appended, by_person=by_person)
        edits = _AddedRows(page, grown, appended).edits()
    except _TailIsNotEnough:
        return False
    page.body, page.blocks, page.tail = text, grown.blocks, appended.tail.as_json()
    remember_changes(page, refreshed, edits)
    return True


def _block_map(page: Page, text: str, appended: Appended, *, by_person: bool) -> list[list[Any]]:
    old, new = (appended.offsets.placed(note.blocks[appended.headings :]) for note in (appended.before, appended.after))
    kept, old_spans = page.blocks[: -len(old)], [BlockSpan(*entry) for entry in page.blocks[-len(old) :]]
    ids_before = [entry[0] for entry in kept]
    if [(span.start, span.end) for span in old_spans] != [(block.start, block.end) for block in old]:
        raise _TailIsNotEnough
    if (written := {block.written_id for block in new if block.written_id}) and not written.isdisjoint(ids_before):
        raise _TailIsNotEnough
    spans = assign_ids(
        text,
        new,
        seed=f"{page.id}:{page.version}",
        by_person=by_person,
        old_body=page.body,
        old_spans=old_spans,
        old_blocks=old,
        ids_before=ids_before,
    )
    if appended.offsets.excerpt.gap and spans[0].id != old_spans[0].id:
        raise _TailIsNotEnough
    return [*kept, *map(list, spans)]


class _AddedRows:
    """The excerpt's rows are the last of the page's, so where its two readings part, the page's rows do."""

    def __init__(self, page: Page, grown: Page, appended: Appended) -> None:
        self.page, self.appended = page, appended
        self.readings = [
            (note, [id_at(side.blocks, appended.offsets.in_body(block.start)) for block in note.blocks])
            for side, note in ((page, appended.before), (grown, appended.after))
        ]

    def edits(self) -> list[RowEdit]:
        steps, step_numbers = self._steps()
        old_todos, new_todos = self._rows(Todo)
        todos = self._at_end(Todo, old_todos, new_todos)
        return [*steps, *self._labels(step_numbers), *self._values(), *todos, *self._tags(), *self._links()]

    def _rows(self, table: type[OnPage]) -> list[list[Row]]:
        return [list(READERS[table](self.page, note, ids)) for note, ids in self.readings]

    def _stored(self, table: type[OnPage]) -> QuerySet[Any]:
        return table.objects.filter(page=self.page)

    def _at_end(self, table: type[OnPage], old: list[Row], new: list[Row], end: int | None = None) -> list[RowEdit]:
        same = _same_at_start(old, new)
        if same == len(old) == len(new):
            return []
        end = _end_of(self._stored(table)) if end is None else end
        if len(old) - same > end:
            raise _TailIsNotEnough
        return [splice(self.page, table, end - (len(old) - same), end, new[same:])]

    def _steps(self) -> tuple[list[RowEdit], list[int]]:
        """With the page's number for each step of the excerpt. A step that is still open may lie far back."""
        old, new = self._rows(Step)
        before, after = self.appended.before.steps, self.appended.after.steps
        if [step.blocks[0] for step in before] != [step.blocks[0] for step in after[: len(before)]]:
            raise _TailIsNotEnough
        steps = self._stored(Step)
        found = (steps.filter(block_id__in=ids) for ids in batches(row["block_id"] for row in old))
        numbers = sorted(number for rows in found for number in rows.values_list("position", flat=True))
        if len(numbers) != len(old):
            raise _TailIsNotEnough
        edits = []
        for number, step, was, row in zip(numbers, before, old, new, strict=False):
            if was == row:
                continue
            # Without a block in the excerpt, nothing shows whether a line end has to go before the new text.
            if step.blocks[-1] < self.appended.headings:
                raise _TailIsNotEnough
            stored = steps.values_list("text", flat=True).filter(position=number).first() or ""
            same = _same_at_start(was["text"], row["text"])
            text = stored.removesuffix(was["text"][same:]) + row["text"][same:]
            edits.append(splice(self.page, Step, number, number + 1, [row | {"text": text}]))
        for edit in self._at_end(Step, [], new[len(old) :]):
            edits.append(edit)
            numbers += [row["position"] for row in edit.added]
        return edits, numbers

    def _labels(self, step_numbers: list[int]) -> Iterator[RowEdit]:
        """Only an entity's first label in a note is listed, and that one counts the uses of all."""
        old, new = self._rows(Label)
        for row in (*old, *new):
            row.update(step=None if row["step"] is None else step_numbers[row["step"]], is_listed=False, uses=0)
        same = _same_at_start(old, new)
        if same == len(old) == len(new):
            return
        end = _end_of(self._stored(Label))
        if (start := end - (len(old) - same)) < 0:
            raise _TailIsNotEnough
        gained = Counter(row["entity_id"] for row in new[same:])
        gained.subtract(row["entity_id"] for row in old[same:])
        listed = self._stored(Label).filter(vault_id=self.page.vault_id, is_listed=True, position__lt=start)
        for batch in batches(list(gained)):
            for row in listed.filter(entity_id__in=batch).values("id", "position", *(old or new)[0]):
                if change := gained.pop(row["entity_id"], 0):
                    yield RowEdit(Label, deleted=[row.pop("id")], added=[row | {"uses": row["uses"] + change}])
        uses = Counter(row["entity_id"] for row in new[same:] if row["entity_id"] in gained)
        for row in new[same:]:
            row.update(is_listed=row["entity_id"] in uses, uses=uses.pop(row["entity_id"], 0))
        yield splice(self.page, Label, start, end, new[same:])

    def _values(self) -> list[RowEdit]:
        if not self.appended.has_room_for_values:
            return []
        old, new = self._rows(Reading)
        for row in (*old, *new):
            row.update({name: self.appended.offsets.in_body(row[name]) for name in _OFFSETS})
        return self._at_end(Reading, old, new)

    def _tags(self) -> list[RowEdit]:
        old, new = self._rows(Tag)
        if new[: len(old)] != old:
            raise _TailIsNotEnough
        found = (self._stored(Tag).filter(key__in=keys) for keys in batches(row["key"] for row in new[len(old) :]))
        known = {key for rows in found for key in rows.values_list("key", flat=True)}
        return self._at_end(Tag, [], [row for row in new[len(old) :] if row["key"] not in known])

    def _links(self) -> Iterator[RowEdit]:
        """They are stored in three runs: those of the front matter, those of the body, and those of labels."""
        old, new = self._rows(Link)
        if old == new:
            return
        if any(not row["block_id"] for row in new):
            raise _TailIsNotEnough
        new = self._without_repeats(old, new)
        opening = replace(self.appended.before, links=list(front_matter_links(self.page.front_matter)))
        body_end = max(
            len(list(READERS[Link](self.page, opening, [self.page.blocks[0][0]]))),
            _end_of(self._stored(Link).exclude(type=LinkType.DERIVED_FROM)),
        )
        in_body, of_labels = (
            [[row for row in rows if (row["type"] == LinkType.DERIVED_FROM) == is_label] for rows in (old, new)]
            for is_label in (False, True)
        )
        body_edits = self._at_end(Link, in_body[0], in_body[1], body_end)
        label_edits = self._at_end(Link, of_labels[0], of_labels[1])
        for row in (row for edit in label_edits for row in edit.added):
            row["position"] += len(in_body[1]) - len(in_body[0])
        yield from (*body_edits, *label_edits)

    def _without_repeats(self, old: list[Row], new: list[Row]) -> list[Row]:
        """A block's link is stored once, and the rows that the excerpt leaves out of a table may have it already."""
        if not self.appended.offsets.excerpt.gap:
            return new
        table_id = self.readings[0][1][self.appended.headings]
        shown = {_identity(row) for row in old if row["block_id"] == table_id}
        added = [row for row in new if row["block_id"] == table_id and _identity(row) not in shown]
        in_table = self._stored(Link).filter(vault_id=self.page.vault_id, block_id=table_id).values_list(*_LINK_COLUMNS)
        stored = {link for keys in batches(row["key"] for row in added) for link in in_table.filter(key__in=keys)}
        repeats = stored - shown
        return [row for row in new if row["block_id"] != table_id or _identity(row) not in repeats]


def _identity(link: Row) -> tuple[str, ...]:
    return tuple(link[name] for name in _LINK_COLUMNS)


def _end_of(rows: QuerySet[Any]) -> int:
    last: int | None = rows.aggregate(last=Max("position"))["last"]
    return 0 if last is None else last + 1


def _same_at_start(old: Sequence[object], new: Sequence[object]) -> int:
    differing = (position for position, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))
