"""What a type's sources say now: a record for each note or row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import ObjectType, Page, PageKind, Property, State
from knowledge.queries.ingestion import named_source
from knowledge.queries.materials import live_materials
from knowledge.queries.objects.databases import database_rows
from knowledge.queries.objects.reading import DATABASE, FILE, NOTES, UNCHECKED
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable
from knowledge.text.folding import clip
from knowledge.text.notes import front_matter_of
from knowledge.text.object_definitions import Mapping, key_of_field, unlinked

MOST_RECORDS = 20_000


@dataclass(frozen=True)
class Record:
    name: str
    written: dict[str, str]
    """By field."""
    way: str
    source: Source | None
    place: str
    quote: str = ""


def records_of(actor: Actor, kind: ObjectType, mapping: Mapping) -> list[Record]:
    if mapping.notes:
        return list(_of_notes(actor, kind, mapping))
    return list(_of_file(actor, kind, mapping) if mapping.file else _of_database(actor, kind, mapping))


def _picked(kind: ObjectType, mapping: Mapping, values: Iterable[tuple[str, str]]) -> dict[str, str]:
    by_key = {key_of_field(key): value for key, value in values if value.strip()}
    keys = {name: key_of_field(mapping.columns.get(name, name)) for name in kind.declared}
    return {name: by_key[key] for name, key in keys.items() if key in by_key}


def _of_notes(actor: Actor, kind: ObjectType, mapping: Mapping) -> Iterator[Record]:
    """`type` is special: a note with `type: Sample` is a sample itself, and its title names it."""
    key = mapping.notes.lower()
    having = Property.objects.visible_to(actor).filter(key=Property.key_for(key, kind.name if key == "type" else ""))
    notes = (
        Page.objects.visible_to(actor)
        .filter(id__in=having.values("page"), kind=PageKind.NOTE)
        .exclude(state=State.TRASHED)
    )
    for note in notes.order_by("date", "id").iterator(200):
        values = front_matter_of(note.body).values
        names = [note.title] if key == "type" else values.get(key, [])
        way, place = (
            (NOTES, "front matter")
            if note.author.get("kind") == "person"
            else (UNCHECKED, "front matter by an assistant")
        )
        # A note on several samples does not say whose mass it gives.
        pairs = [] if names[1:] else [(name, ", ".join(listed)) for name, listed in values.items()]
        yield from (Record(unlinked(name), _picked(kind, mapping, pairs), way, note, place) for name in names)


def _file_named(actor: Actor, name: str) -> Source:
    """A person's file. One that is saved again is a new material, and its imported folder says which is current."""
    files = live_materials(actor).filter(name__iexact=paths.file_name_of(name), author__kind="person")
    if folder := paths.folder_of(name):
        files = files.filter(folder_key=paths.folder_key(folder))
    current = list(files.filter(imported_files__is_removed=False).distinct()) or list(files)
    if len({one.folder_key for one in current}) > 1:
        raise Refusal("INVALID_ARGUMENT", say("Several folders have a file {name}. Give its folder too.", name=name))
    source = max(current, key=lambda one: one.updated_at) if current else named_source(actor, name)
    if source.author.get("kind") != "person":
        raise Refusal("FORBIDDEN", say("An assistant added {name}. Only a person's file gives objects.", name=name))
    return source


def _of_file(actor: Actor, kind: ObjectType, mapping: Mapping) -> Iterator[Record]:
    from knowledge.queries.tables import get_table

    source = _file_named(actor, mapping.file)
    table = get_table(actor, source, mapping.table)
    _check_count(len(table.rows))
    naming = table.column(mapping.name or "#1")
    named = {name: table.column(column) for name, column in mapping.columns.items()}
    columns = [(column.name, column) for column in table.columns] + [
        (mapping.columns[name], one) for name, one in named.items()
    ]
    for at, row in enumerate(table.rows):
        cells = [(key, f"{text} {one.unit}".strip()) for key, one in columns if (text := one.shown(one.values[at]))]
        yield Record(
            naming.shown(naming.values[at]), _picked(kind, mapping, cells), FILE, source, f"{table.place}, row {row}"
        )


def _of_database(actor: Actor, kind: ObjectType, mapping: Mapping) -> Iterator[Record]:
    columns, rows = database_rows(actor.vault_id, mapping.database, mapping.table, MOST_RECORDS + 1)
    _check_count(len(rows))
    for missing in {mapping.name or columns[0], *mapping.columns.values()} - {*columns}:
        raise Refusal(
            "INVALID_ARGUMENT",
            say(
                "There is no column {name}. There are: {names}.", name=repr(clip(missing, 60)), names=", ".join(columns)
            ),
        )
    for row in rows:
        cells = {
            column: "" if value is None else storable(str(value)) for column, value in zip(columns, row, strict=True)
        }
        place = f"database {mapping.database}, table {mapping.table}"
        yield Record(cells[mapping.name or columns[0]], _picked(kind, mapping, cells.items()), DATABASE, None, place)


def _check_count(rows: int) -> None:
    if rows > MOST_RECORDS:
        raise Refusal("TOO_LARGE", say("A source gives at most {most:,} objects.", most=MOST_RECORDS))
