"""Labels: the materials, tools, outputs and conditions that fields and tables name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from knowledge.text.amounts import BARE_NUMBER, measure_of, read_amount
from knowledge.text.blocks import Block
from knowledge.text.folding import KEY_LENGTH, digest, fold, fold_name, key_of
from knowledge.text.inline import Field, Marks, Reference, is_order, read_field
from knowledge.text.plain import searchable
from knowledge.text.quantities import whole_unit

ROLES = ("material", "tool", "output", "attribute")
_ROLE_OF_KEY = {role: role for role in ROLES} | {
    "condition": "attribute",
    "材料": "material",
    "装置": "tool",
    "生成物": "output",
    "条件": "attribute",
}
_NAME_WITH_UNIT = re.compile(r"(.+?)\s*[(（\[]([^()（）\[\]]{1,20})[)）\]]")
_NAME_OVER_UNIT = re.compile(r"([^/／]+?)\s*[/／]\s*(.{1,20})")
_NUMBER = re.compile(r"[~≈<>≤≥±+−-]?\s*\d")
_ENDS_IN_DIGIT = re.compile(r"\d$")
_NUMBER_BEFORE_UNIT = re.compile(r"(?<![\w.)])\d+(?:\.\d+)?(?=[a-z°%μ時分秒日])")
_TWO_CAPITALS = re.compile(r"[A-Z]{2}\d*")
_QUANTITY = re.compile(r"[~≈<>≤≥±+−-]?\s*[\d.,–-]+\s*[^\s\d]{0,6}")
_HEADS_OF_NAMES = ("", "parameter", "name", "condition", "item", "property", "setting", "項目", "条件", "パラメータ")
_HEADS_OF_VALUES = ("", "value", "setting", "値", "設定値")
_NO_VALUE = ("", "-", "–", "—")

Cell = tuple[str, Marks]


@dataclass(frozen=True, slots=True)
class ParsedLabel:
    """`name` is set for a named attribute. `subject` is the material, tool or output of its table row."""

    role: str
    value: str
    name: str = ""
    subject: str = ""
    links: tuple[Reference, ...] = ()
    subject_role: str = ""


def label_text(name: str, value: str) -> str:
    return f"{name}: {value}" if name else value


@lru_cache(maxsize=10_000)
def entity_key(text: str) -> str:
    """A label as it is compared: `873K` as `873 K`, and `$Bi_2Te_3$` as `Bi2Te3`."""
    return key_of(_NUMBER_BEFORE_UNIT.sub(r"\g<0> ", fold(searchable(text).replace("$", ""))))


@lru_cache(maxsize=10_000)
def entity_id(role: str, text: str) -> str:
    # Case tells carbon monoxide from cobalt.
    mark = "!" if _TWO_CAPITALS.fullmatch(text) else ""
    return f"ent_{role}_{digest(entity_key(text) + text[KEY_LENGTH:] + mark)[:12]}"


def labels_in(block: Block, *, in_step: bool) -> list[ParsedLabel]:
    if block.rows and in_step:
        return list(_table_labels(block.rows[0], block.rows[1:]))
    fields = [*block.marks.fields, *(found for row in block.rows for _, marks in row for found in marks.fields)]
    return [
        label
        for found in fields
        if not is_order(found) and (not (label := _label(found)).name or in_step or _is_condition(label))
    ]


def _is_condition(label: ParsedLabel) -> bool:
    """Outside a step most fields are bookkeeping, such as `status:: done` or `rating:: 7`."""
    if measure_of(label.name, None) in ("temperature", "pressure"):
        return True
    amount = read_amount(label.value)
    return bool(amount and amount.scale != BARE_NUMBER)


def _role(key: str) -> str | None:
    return _ROLE_OF_KEY.get(fold_name(key))


def _label(found: Field) -> ParsedLabel:
    if role := _role(found.key):
        return ParsedLabel(role, found.value, links=found.links)
    return _with_unit(ParsedLabel("attribute", found.value, name=found.key, links=found.links))


def _with_unit(label: ParsedLabel) -> ParsedLabel:
    """`Temperature (K)` and `873` make `Temperature: 873 K`. A value that brings its own unit keeps it."""
    named = name_with_unit(label.name)
    if not named or not _NUMBER.match(label.value):
        return label
    unit = f" {named[1]}" if _ENDS_IN_DIGIT.search(label.value) else ""
    return replace(label, name=named[0], value=label.value + unit)


def name_with_unit(heading: str) -> tuple[str, str] | None:
    """The parts of `Temperature (K)` or `Pressure / MPa`. A slash may also part two words, so a unit must follow it."""
    named = _NAME_WITH_UNIT.fullmatch(heading)
    if not named and (named := _NAME_OVER_UNIT.fullmatch(heading)) and not whole_unit(named[2]):
        return None
    return (named[1], named[2]) if named else None


def is_list_of_values(header: list[Cell], rows: list[list[Cell]]) -> bool:
    """Whether each row of a step's table is one condition, with its name, its value and perhaps its unit."""
    keys = [marks.plain for _, marks in header]
    has_entities = any(_role(key) not in (None, "attribute") for key in keys)
    has_unit_column = len(keys) == 3 and fold_name(keys[2]) in ("unit", "units", "単位")
    return not has_entities and (len(keys) == 2 or has_unit_column) and _lists_names(keys, rows)


def _table_labels(header: list[Cell], rows: list[list[Cell]]) -> Iterator[ParsedLabel]:
    keys = [marks.plain for _, marks in header]
    names_and_values = is_list_of_values(header, rows)
    yield from (_label(found) for _, marks in header for found in marks.fields)
    for row in rows:
        if names_and_values:
            unit = row[2][1].plain if len(keys) == 3 else ""
            name = row[0][1].plain + ("" if unit in _NO_VALUE else f" ({unit})")
            yield from (_label(found) for found in row[0][1].fields)
            yield from _cell_labels(name, row[1])
            continue
        labels = [label for key, cell in zip(keys, row, strict=False) for label in _cell_labels(key, cell)]
        subject = next((label for label in labels if label.role != "attribute"), None)
        for label in labels:
            if subject and label.role == "attribute":
                yield replace(label, subject=subject.value, subject_role=subject.role)
            else:
                yield label


def _lists_names(keys: list[str], rows: list[list[Cell]]) -> bool:
    """Whether the first column names conditions, rather than holding the values of one."""
    if (
        fold_name(keys[0]).removesuffix("s") in _HEADS_OF_NAMES
        or fold_name(keys[1]).removesuffix("s") in _HEADS_OF_VALUES
    ):
        return True
    if name_with_unit(keys[0]) or any(_QUANTITY.fullmatch(row[0][1].plain) for row in rows):
        return False
    return len(rows) > 1


def _cell_labels(key: str, cell: Cell) -> list[ParsedLabel]:
    source, marks = cell
    if marks.fields:
        return [_label(found) for found in marks.fields]
    if not key or marks.plain in _NO_VALUE:
        return []
    return [_label(Field(key, marks.plain, read_field(key, source).links))]
