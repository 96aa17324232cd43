"""Reading steps, labels, values, to-dos, tags, links and names out of pages into their tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC
from functools import partial
from itertools import islice

from django.db.models import Max, QuerySet

from knowledge.actions.entity_counts import adjust_counts, listed_labels
from knowledge.actions.row_edits import ROWS_PER_EDIT, RowEdit, apply_edits, find_edits
from knowledge.models import (
    DRAWN,
    Job,
    JobKind,
    Label,
    Link,
    LinkType,
    Material,
    MaterialType,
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
from knowledge.models.materials import MATCH_KEY
from knowledge.models.readings import Form
from knowledge.text import paths
from knowledge.text.amounts import amount_of_label, measure_of, qualified_name
from knowledge.text.block_ids import id_at
from knowledge.text.dates import date_within, logseq_day
from knowledge.text.folding import KEY_LENGTH, key_of
from knowledge.text.labels import ParsedLabel, entity_id, entity_key, label_text
from knowledge.text.link_keys import CITATION_KEY, link_key, link_name
from knowledge.text.notes import ParsedNote
from knowledge.text.number_styles import NumberStyle
from knowledge.text.tails import LONG_NOTE

Values = dict[str, object]

VERY_LONG_PAGE = 100_000
"""From this many characters on, reading a page or writing all its rows would hold the vault's lock for too long."""
SOURCE_TYPES = (LinkType.CITES, LinkType.DERIVED_FROM, LinkType.SUPPORTS)

_MOST_PROPERTIES = 500


@dataclass(frozen=True)
class RowChanges:
    """What saving a page does to its derived rows, worked out before the vault's lock was taken."""

    read_from: tuple[object, ...]
    last_refresh: int | None
    edits: list[RowEdit]


def refresh_pages(pages: Sequence[Page], *, replacing: Sequence[Page]) -> None:
    """Write the derived rows of `pages`, after removing those of `replacing`, which are as they were stored.

    A very long page gets most of them just after the commit, unless `prepare_rows` found that few change.
    """
    former = {page.id: page for page in replacing}
    prepared = {page.id: changes for page in pages if (changes := _prepared_changes(page))}
    late = {page.id for page in pages if page.id not in prepared and _is_very_long(page, former.get(page.id))}
    apart = prepared.keys() | late
    _replace_rows([page for page in pages if page.id not in apart], [one for one in replacing if one.id not in apart])
    refresh_names(pages, replacing=replacing)
    for page in pages:
        page.row_changes = None
        if page.id in prepared:
            apply_edits(page, prepared[page.id].edits)
            unfinished_rows(page).delete()
        elif page.id in late:
            # It takes the vault's lock, from a module that imports this one.
            from knowledge.actions.catching_up import catch_up_after_commit

            _refresh_source_links(page, former.get(page.id))
            catch_up_after_commit(copy(page))


def refresh_names(pages: Sequence[Page], *, replacing: Sequence[Page]) -> None:
    for batch in batches(replacing):
        Name.objects.filter(page__in=batch).delete()
    insert_rows(Name, [name for page in pages for name in _page_names(page)])


def _is_very_long(*sides: Page | None) -> bool:
    return any(len(page.body) >= VERY_LONG_PAGE for page in sides if page)


def _replace_rows(pages: Sequence[Page], replacing: Sequence[Page]) -> None:
    block_ids = [page.block_ids for page in pages]
    removed = listed_labels(replacing)
    for batch in batches(replacing):
        for table in READERS:
            table.objects.filter(page__in=batch).delete()
    for table, read in READERS.items():
        rows = [
            values | {"vault_id": page.vault_id, "page_id": page.id, "position": position}
            for page, ids in zip(pages, block_ids, strict=True)
            for position, values in enumerate(read(page, page.parsed, ids))
        ]
        insert_rows(table, rows)
        if table is Label:
            hidden = {page.id for page in pages if page.is_hidden}
            added = [row | {"is_hidden": row["page_id"] in hidden} for row in rows if row["is_listed"]]
            adjust_counts(added=added, removed=removed)


def _refresh_source_links(page: Page, former: Page | None) -> None:
    """These cannot wait: the same operation hides the page if one of its sources is hidden."""
    if former and (former.body, former.sources) == (page.body, page.sources):
        return
    links = [link for link in page.parsed.links if link.type in SOURCE_TYPES]
    ids = [id_at(page.blocks, page.parsed.blocks[link.block].start) for link in links]
    note = replace(page.parsed, links=[replace(link, block=number) for number, link in enumerate(links)])
    rows = [row for row in _links(page, note, ids) if row["type"] in SOURCE_TYPES]
    edits = find_edits(Link.objects.filter(page=page, type__in=SOURCE_TYPES), lambda: iter(rows))
    apply_edits(page, [edit for edit in edits if not edit.moved])


def edits_for(page: Page) -> Iterator[RowEdit]:
    ids = page.block_ids
    for table, read in READERS.items():
        yield from find_edits(table.objects.filter(page=page), partial(read, page, page.parsed, ids))


def prepare_rows(page: Page) -> None:
    """For a long page that is about to be saved: find out, without the lock, which of its rows change."""
    if len(page.body) >= LONG_NOTE and not _prepared_changes(page):
        remember_changes(page, last_refresh(page), edits_for(page))


def remember_changes(page: Page, refreshed: int | None, edits: Iterable[RowEdit]) -> None:
    """Unless they are too many for one turn. `refreshed` is what `last_refresh` gave before a stored row was read."""
    kept, size = [], 0
    for edit in edits:
        kept.append(edit)
        if (size := size + edit.size) > 2 * ROWS_PER_EDIT and _is_very_long(page):
            return
    page.row_changes = RowChanges(_read_from(page), refreshed, kept)


def last_refresh(page: Page) -> int | None:
    """Whatever writes a page's rows writes its names anew, so their ids tell of it even if the version stays."""
    latest: int | None = Name.objects.filter(page=page).aggregate(latest=Max("id"))["latest"]
    return latest


def unfinished_rows(page: Page) -> QuerySet[Job]:
    """The job that stands for the page's rows while they are still being written."""
    return Job.objects.filter(subject_id=page.id, kind=JobKind.CATCH_UP)


def _read_from(page: Page) -> tuple[object, ...]:
    return page.id, page.body, page.blocks, page.sources, page.details, page.folder, page.date, page.state


def _prepared_changes(page: Page) -> RowChanges | None:
    changes = page.row_changes
    if not isinstance(changes, RowChanges) or changes.read_from != _read_from(page):
        return None
    return changes if changes.last_refresh == last_refresh(page) else None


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
    """The date is in UTC as the database gives it back, so that a stored row and a new one compare alike."""
    folder_key = paths.folder_key(page.folder)
    return {"date": page.date.astimezone(UTC), "folder_key": folder_key, "folder_start": folder_key[:KEY_LENGTH]}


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
    owner = {"vault_id": material.vault_id, "material_id": material.id}
    identities = [str(material.id), material.url, *(CITATION_KEY + key for key in material.citation_keys)]
    yield from _names(identities, [] if material.type == MaterialType.REFERENCE else written, **owner)
    yield from ({"rank": Name.ID, "name": "", "key": key, **owner} for key in material.match_keys)


def _names(identities: list[str], written: list[tuple[int, str]], **owner: object) -> Iterator[Values]:
    for identity in filter(None, identities):
        yield dict(rank=Name.ID, name=identity, key=link_key(identity), **owner)
    seen = {""}
    for rank, text in written:
        name, key = link_name(text), link_key(text)
        # A title or alias that looks like an id or a URL must not capture the links of the thing itself.
        if name not in seen and not key.startswith(("id:", "url:", CITATION_KEY, MATCH_KEY)):
            seen.add(name)
            yield dict(rank=rank, name=name, key=key, **owner)
