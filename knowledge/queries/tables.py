"""The tables of a data file, a note or a paper, and the answer that a citation of one stands for."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from knowledge.actor import Actor
from knowledge.extract import formats
from knowledge.extract.result import ExtractionError
from knowledge.messages import coded, first_of, join, say
from knowledge.models import Extraction, Material, StoredTables
from knowledge.models.files import open_file
from knowledge.queries.source_text import SourceText, extract_material, readable_text
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text.current import BLANK, current_text
from knowledge.text.folding import clip, fold, one_line
from knowledge.text.inline import read_inline
from knowledge.text.notes import parse_note
from knowledge.text.tables.asking import Answer, Question, ask, read_passage
from knowledge.text.tables.reading import MOST_TABLES, table_of_cells
from knowledge.text.tables.table import Positions, Table, unpack

_SECONDS_WHILE_WAITING = 45
_RUNS_NAMED = 8
_CAPTION = re.compile(r"(?i)\W*(?:tab(?:le|elle|\.)|表)\s*[A-Z]?[\dIVX]")


@dataclass(frozen=True)
class Computed:
    table: Table
    question: Question
    answer: Answer

    @property
    def place(self) -> str:
        return f"{self.table.place}, {rows_named(self.table.rows[self.answer.used])}"


def rows_named(rows: Positions) -> str:
    """As in `rows 4-9, 12`."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1)[:_RUNS_NAMED] + 1)
    named = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_RUNS_NAMED] if len(run)]
    rest = f" and {len(runs[-1]):,} more up to {runs[-1][-1]}" if runs[_RUNS_NAMED:] else ""
    return f"row{'s' * (len(rows) != 1)} {', '.join(named) or 'none'}{rest}"


def has_own_tables(source: Source) -> bool:
    """Whether its tables come from its cells, and not from Markdown in its text."""
    if not isinstance(source, Material) or not source.has_file:
        return False
    with open_file(source.vault_id, source.sha256) as stream:
        return formats.may_hold_tables(formats.mime_type(source.name, stream.read(formats.HEAD_BYTES)))


def tables_of(actor: Actor, source: Source) -> Sequence[Table]:
    if not isinstance(source, Material) or not has_own_tables(source):
        return list(_tables_in(readable_text(actor, source, snapshot=True)))
    read_at = Extraction.objects.visible_to(actor).filter(material=source).values_list("read_at", flat=True).first()
    return _own_tables(source, json.dumps(source.table_layout), read_at)


@lru_cache(maxsize=4)
def _own_tables(material: Material, layout: str, read_at: object) -> Sequence[Table]:
    stored = StoredTables.objects.filter(material=material).first()
    if stored and stored.layout == json.loads(layout):
        return unpack(bytes(stored.data))
    try:
        return unpack(extract_material(material, seconds=_SECONDS_WHILE_WAITING).tables)
    except ExtractionError as error:
        raise Refusal("EXTRACT_FAILED", coded(error.cause, error.message)) from error


def _tables_in(text: SourceText) -> Iterator[Table]:
    if "|" not in (whole := text.whole()):
        return
    blocks = parse_note(whole).blocks
    places = [at for at, block in enumerate(blocks) if block.kind == "table" and block.rows[1:]][:MOST_TABLES]
    for number, at in enumerate(places, 1):
        rows = [[_current(written) for written, _ in row] for row in blocks[at].rows]
        near = [
            one_line(whole[one.start : one.end]) for one in [*blocks[max(0, at - 1) : at], *blocks[at + 1 : at + 2]]
        ]
        caption = next(filter(_CAPTION.match, near), near[0] if at and blocks[at - 1].kind == "heading" else "")
        place = str(text.place_of(blocks[at].start))
        yield replace(table_of_cells(rows), number=number, sheet=place, caption=clip(caption.lstrip("# "), 200))


def _current(cell: str) -> str:
    return read_inline(current_text(cell).replace(BLANK, "")).plain


def get_table(actor: Actor, source: Source, name: str = "") -> Table:
    """By its number, or words of its sheet or caption. Without a name, the only one."""
    tables = tables_of(actor, source)
    if not tables:
        told = Extraction.objects.visible_to(actor).filter(material=source.id).values_list("message", flat=True)
        advice = say("No table was found in it. A person can set its separator and ranges in the admin.")
        raise Refusal("NO_TABLE", join(" ", [advice if has_own_tables(source) else say("It has no table."), *told]))
    wanted = fold(name.strip())
    for fits in (
        lambda one: wanted in ("", str(one.number), f"table {one.number}"),
        lambda one: fold(one.sheet).strip() in (wanted, f"sheet {wanted}"),
        lambda one: not wanted.isdigit() and wanted in fold(f"{one.sheet} {one.caption}"),
    ):
        if len(fitting := list(filter(fits, tables))) == 1:
            return fitting[0]
    places = first_of([f"{one.number} ({one.sheet or one.cells})" for one in tables], 20)
    raise Refusal(
        "INVALID_ARGUMENT", say('Give a table of "{title}": {tables}.', title=clip(source.title, 80), tables=places)
    )


def computed(actor: Actor, source: Source, passage: str) -> Computed:
    """The answer that a citation's passage stands for."""
    if not (cited := read_passage(passage)):
        raise Refusal("NOT_FOUND", "It is no question to a table.")
    table = get_table(actor, source, str(cited[0]))
    if not len((answer := ask(table, cited[1])).used) and not cited[1].is_aggregated:
        raise Refusal("NOT_FOUND", "No row meets its conditions.")
    return Computed(table, cited[1], answer)


def text_around_tables(actor: Actor, source: Source, text: str) -> str:
    """A preamble, or a paper's prose."""
    lines = text.split("\n")
    if not has_own_tables(source):
        return "\n".join(line for line in lines if not line.lstrip("> ").startswith("|"))
    rows: dict[str, set[int]] = defaultdict(set)
    for table in tables_of(actor, source):
        rows[table.sheet].update(table.rows[: len(lines)].tolist())
    kept, sheet, number = [], "", 0
    for line in lines:
        number += 1
        if "" not in rows and line.startswith("## "):
            sheet, number = f"sheet {line[3:]}", -1
        kept += [] if number in rows.get(sheet, ()) else [line]
    return "\n".join(kept)
