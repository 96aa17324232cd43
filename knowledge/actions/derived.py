"""Reading steps, labels, values, to-dos, tags, links and names out of pages into their tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from itertools import chain, islice

from django.db.models import F, Max

from knowledge.actions.entity_counts import ListedLabel, adjust_counts, listed_labels, listed_labels_between
from knowledge.models import (
    DRAWN,
    Label,
    Link,
    LinkType,
    Material,
    Name,
    Page,
    PageKind,
    Property,
    Reading,
    State,
    Step,
    Tag,
    Todo,
)
from knowledge.models.batching import batches, insert_rows
from knowledge.models.derived import OnPage
from knowledge.models.readings import Form
from knowledge.text import paths
from knowledge.text.amounts import amount_of_label, measure_of, qualified_name
from knowledge.text.dates import date_within, logseq_day
from knowledge.text.folding import KEY_LENGTH, key_of
from knowledge.text.labels import ParsedLabel, entity_id, entity_key, label_text
from knowledge.text.link_keys import link_key, link_name
from knowledge.text.notes import ParsedNote
from knowledge.text.number_styles import NumberStyle
from knowledge.text.tails import LONG_NOTE

Values = dict[str, object]

_MOST_PROPERTIES = 500


@dataclass(frozen=True)
class Splice:
    """New `rows`, with the values of `columns`, in place of a page's rows from position `start` up to `stop`."""

    table: type[OnPage]
    start: int
    stop: int
    columns: tuple[str, ...]
    rows: list[tuple[object, ...]]

    @classmethod
    def of(cls, table: type[OnPage], start: int, stop: int, rows: Sequence[Values]) -> "Splice":
        return cls(table, start, stop, tuple(rows[0]) if rows else (), [tuple(row.values()) for row in rows])


@dataclass(frozen=True)
class RowChanges:
    """What saving a page does to its derived rows, worked out before the vault's lock was taken."""

    read_from: tuple[object, ...]
    last_refresh: int | None
    splices: list[Splice]


def refresh_pages(pages: Sequence[Page], *, replacing: Sequence[Page]) -> None:
    """Write the derived rows of `pages`, after removing those of `replacing`."""
    prepared = {page.id: changes for page in pages if (changes := _prepared_changes(page))}
    whole = [page for page in pages if page.id not in prepared]
    outdated = [page for page in replacing if page.id not in prepared]
    block_ids = [page.block_ids for page in whole]
    removed = listed_labels(outdated)
    for batch in batches(replacing):
        Name.objects.filter(page__in=batch).delete()
    for batch in batches(outdated):
        for table in READERS:
            table.objects.filter(page__in=batch).delete()
    for table, read in READERS.items():
        rows = [
            values | {"vault_id": page.vault_id, "page_id": page.id, "position": position}
            for page, ids in zip(whole, block_ids, strict=True)
            for position, values in enumerate(read(page, page.parsed, ids))
        ]
        insert_rows(table, rows)
        if table is Label:
            hidden = {page.id for page in whole if page.is_hidden}
            added = [row | {"is_hidden": row["page_id"] in hidden} for row in rows if row["is_listed"]]
            adjust_counts(added=added, removed=removed)
    for page in pages:
        if page.id in prepared:
            _apply(page, prepared[page.id].splices)
        page.row_changes = None
    insert_rows(Name, [name for page in pages for name in _page_names(page)])


def prepare_rows(page: Page) -> None:
    """For a long page that is about to be saved: read its rows and compare them with the stored ones, without the lock."""
    if len(page.body) < LONG_NOTE or _prepared_changes(page):
        return
    refreshed, ids = last_refresh(page), page.block_ids
    splices = [_differing_rows(table, page, read(page, page.parsed, ids)) for table, read in READERS.items()]
    remember_changes(page, refreshed, splices)


def remember_changes(page: Page, refreshed: int | None, splices: list[Splice]) -> None:
    """`refreshed` is what `last_refresh` gave before any stored row was read."""
    page.row_changes = RowChanges(_read_from(page), refreshed, splices)


def last_refresh(page: Page) -> int | None:
    """Every refresh writes a page's names anew, so their ids tell of it, even if a reindex left the version alone."""
    latest: int | None = Name.objects.filter(page=page).aggregate(latest=Max("id"))["latest"]
    return latest


def _read_from(page: Page) -> tuple[object, ...]:
    return page.id, page.body, page.blocks, page.sources, page.details, page.folder, page.date, page.state


def _prepared_changes(page: Page) -> RowChanges | None:
    changes = page.row_changes
    if not isinstance(changes, RowChanges) or changes.read_from != _read_from(page):
        return None
    return changes if changes.last_refresh == last_refresh(page) else None


def _differing_rows(table: type[OnPage], page: Page, read: Iterator[Values]) -> Splice:
    stored_rows = table.objects.filter(page=page).order_by("position")
    if not (first := next(read, None)):
        return Splice(table, 0, stored_rows.count(), (), [])
    rows = [tuple(values.values()) for values in chain([first], read)]
    stored = list(stored_rows.values_list(*first))
    start = same_at_start(stored, rows)
    end = same_at_start(stored[start:][::-1], rows[start:][::-1])
    return Splice(table, start, len(stored) - end, tuple(first), rows[start : len(rows) - end])


def same_at_start(old: Sequence[object], new: Sequence[object]) -> int:
    differing = (position for position, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _apply(page: Page, splices: list[Splice]) -> None:
    """From the last to the first, so that none moves the rows of one that is still to come."""
    owner = {"vault_id": page.vault_id, "page_id": page.id}
    added: list[ListedLabel] = []
    removed: list[ListedLabel] = []
    for splice in sorted(splices, key=lambda one: one.start)[::-1]:
        stored = splice.table.objects.filter(page=page)
        if splice.stop > splice.start:
            removed += listed_labels_between(page, splice.start, splice.stop) if splice.table is Label else []
            stored.filter(position__gte=splice.start, position__lt=splice.stop).delete()
        if moved_by := len(splice.rows) - (splice.stop - splice.start):
            stored.filter(position__gte=splice.stop).update(position=F("position") + moved_by)
        for batch in batches(enumerate(splice.rows, splice.start), 5000):
            rows = [dict(zip(splice.columns, row, strict=True), position=position, **owner) for position, row in batch]
            insert_rows(splice.table, rows)
            if splice.table is Label:
                added += [row | {"is_hidden": page.is_hidden} for row in rows if row["is_listed"]]
    adjust_counts(added=added, removed=removed)


def refresh_materials(materials: Sequence[Material]) -> None:
    for batch in batches(materials):
        Name.objects.filter(material__in=batch).delete()
        insert_rows(Name, [name for material in batch for name in _material_names(material)])


def _steps(page: Page, note: ParsedNote, ids: list[str]) -> Iterator[Values]:
    for step in note.steps:
        yield {"block_id": ids[step.blocks[0]], "title": step.title, "text": note.text_of(step)}


def _labels(page: Page, note: ParsedNote, ids: list[str]) -> Iterator[Values]:
    labels = note.labels
    entities = [entity_id(one.label.role, label_text(one.label.name, one.label.value)) for one in labels]
    uses = Counter(entities if _is_live_note(page) else ())
    place = _place(page)
    for placed, entity in zip(labels, entities, strict=True):
        label = placed.label
        reading = _reading(label, note.number_style)
        yield {
            **place,
            **reading,
            "block_id": ids[placed.block],
            "step": placed.step,
            "role": label.role,
            "name": label.name,
            "value": label.value,
            "subject": label.subject,
            "subject_id": entity_id(label.subject_role, label.subject) if label.subject_role else "",
            "made_by": label.links[0].target if label.links else "",
            "key": entity_key(label_text(label.name, label.value)),
            "entity_id": entity,
            "is_condition": bool(reading["measure"]) and _is_live_note(page),
            "is_listed": entity in uses,
            "uses": uses.pop(entity, 0),
        }


def _readings(page: Page, note: ParsedNote, ids: list[str]) -> Iterator[Values]:
    place = _place(page)
    for value in note.values if _is_live_note(page) else ():
        yield place | {
            "start": value.start,
            "end": value.end,
            "sentence_start": value.sentence[0],
            "sentence_end": value.sentence[1],
            "scope": value.scope,
            "name": value.name,
            "dimension": value.dimension,
            "form": int(Form.UNCLEAR if value.is_unclear else Form.EXACT if value.low == value.high else Form.RANGE),
            "low": value.low,
            "high": value.high,
            "is_in_degrees": value.is_in_degrees,
            "is_labelled": value.is_labelled,
            "is_clear": not value.is_unclear,
        }


def _reading(label: ParsedLabel, style: NumberStyle) -> Values:
    amount = amount_of_label(label.name, label.value, style) if label.role == "attribute" else None
    return {
        "number_style": str(style),
        "measure": measure_of(label.name, amount),
        "qualified_name": qualified_name(label.name),
        "dimension": amount.dimension if amount else "",
        "low": amount.low if amount else None,
        "high": amount.high if amount else None,
        "is_in_degrees": bool(amount and amount.is_in_degrees),
    }


def _place(page: Page) -> Values:
    folder_key = paths.folder_key(page.folder)
    return {"date": page.date, "folder_key": folder_key, "folder_start": folder_key[:KEY_LENGTH]}


def _is_live_note(page: Page) -> bool:
    return page.kind == PageKind.NOTE and page.state == State.LIVE


def _todos(page: Page, note: ParsedNote, ids: list[str]) -> Iterator[Values]:
    listing = _place(page) | {"is_listed": _is_live_note(page)}
    for block_id, written, current in zip(ids, note.blocks, note.current_blocks, strict=True):
        # People strike out what they have ticked off, and it is still on record as done.
        block = written if written.checked else current
        if block.checked is not None and block.marks.plain:
            urls = [reference.target for reference in block.marks.references if reference.form == "url"]
            state = {"done": block.checked, "in_progress": block.in_progress}
            yield listing | state | {"block_id": block_id, "text": block.marks.plain, "urls": urls}


def _tags(page: Page, note: ParsedNote, ids: list[str]) -> Iterator[Values]:
    return ({"name": tag, "key": key_of(tag)} for tag in note.tags)


def _properties(page: Page, note: ParsedNote, ids: list[str]) -> Iterator[Values]:
    fields = note.front_matter.values.items()
    keys = (Property.key_for(name, value) for name, values in fields if values for value in ("", *values))
    return ({"key": key} for key in dict.fromkeys(islice(keys, _MOST_PROPERTIES)))


def _links(page: Page, note: ParsedNote, ids: list[str]) -> Iterator[Values]:
    lineage, seen = set(), set()
    for link in note.links:
        # A claim or insight comes from where its task says, whatever its text claims.
        link_type = LinkType.MENTIONS if page.kind in DRAWN else link.type
        reference = link.reference
        lineage |= {link_key(reference.target)} if link_type == LinkType.CITES else set()
        # A wikilink and a Markdown link to one target make the same row.
        if (row := (link_type, reference.target, ids[link.block], reference.anchor, reference.alias)) not in seen:
            seen.add(row)
            yield _link(*row)
    for source_id in page.source_ids:
        if link_key(source_id) not in lineage:
            yield _link(LinkType.DERIVED_FROM if page.kind in DRAWN else LinkType.CITES, source_id)
    yield from (_link(LinkType.CONTRADICTS, other) for other in page.details.get("conflicts_with", ()))
    yield from (_link(LinkType.MENTIONS, other["id"]) for other in page.details.get("related_claims", ()))


def _link(link_type: str, target: str, block_id: str = "", anchor: str = "", text: str = "") -> Values:
    key = link_key(target)
    return {"block_id": block_id, "type": str(link_type), "target": target, "anchor": anchor, "text": text, "key": key}


READERS: dict[type[OnPage], Callable[[Page, ParsedNote, list[str]], Iterator[Values]]] = {
    Step: _steps,
    Label: _labels,
    Reading: _readings,
    Todo: _todos,
    Tag: _tags,
    Property: _properties,
    Link: _links,
}
"""Each gives a table's rows in order, from a page, the reading of its body or of an excerpt, and those blocks' ids."""


def _page_names(page: Page) -> Iterator[Values]:
    aliases = [*page.aliases, *page.details.get("aliases", ())]
    if paths.file_name_of(page.folder) == "journals" and (day := date_within(paths.file_name_of(page.path), UTC)):
        aliases.append(logseq_day(day))
    written = [(Name.PATH, page.path), (Name.TITLE, page.title), *((Name.ALIAS, one) for one in aliases)]
    return _names([str(page.id)], written, vault_id=page.vault_id, page_id=page.id)


def _material_names(material: Material) -> Iterator[Values]:
    written = [
        *((Name.PATH, path) for path in material.paths),
        (Name.TITLE, paths.join(material.folder, material.name)),
        *((Name.ALIAS, alias) for alias in material.aliases),
    ]
    return _names([str(material.id), material.url], written, vault_id=material.vault_id, material_id=material.id)


def _names(identities: list[str], written: list[tuple[int, str]], **owner: object) -> Iterator[Values]:
    for identity in filter(None, identities):
        yield dict(rank=Name.ID, name=identity, key=link_key(identity), **owner)
    seen = {""}
    for rank, text in written:
        name, key = link_name(text), link_key(text)
        # A title or alias that looks like an id or a URL must not capture the links of the thing itself.
        if name not in seen and not key.startswith(("id:", "url:")):
            seen.add(name)
            yield dict(rank=rank, name=name, key=key, **owner)
