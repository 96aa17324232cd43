"""How a curator writes a type's fields and sources, and how a value is fitted to its field."""

import re
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any, NoReturn

import yaml

from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.amounts import read_amount, rounded
from knowledge.text.dates import read_date
from knowledge.text.folding import clip, fold_name, one_line
from knowledge.text.quantities import whole_unit
from knowledge.text.units import scale_of

LONGEST_DEFINITION = 100_000
MOST_FIELDS = 100
NAME = "name"
KINDS = ("text", "number", "date", "boolean")

Value = str | float | bool

_LONGEST_VALUE = 2000
_SYNONYMS = {"string": "text", "float": "number", "integer": "number", "int": "number", "bool": "boolean"}
_TRUTHS = dict.fromkeys(("true", "yes", "y", "1", "x", "はい"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "いいえ"), False
)


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    """One of `KINDS`, or the name of the type that it points at."""
    unit: str = ""

    @property
    def is_relation(self) -> bool:
        return self.kind not in KINDS

    @property
    def edge_type(self) -> str:
        return re.sub(r"\W+", "_", self.name).upper()

    def shown(self, value: Value) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value if isinstance(value, str) else f"{value:.12g} {self.unit}".strip()

    def fitted(self, written: str) -> Value:
        """Raises ValueError, which says why it does not fit."""
        written = one_line(written)
        if self.kind == "number":
            return self._number(written)
        if self.kind == "date":
            if not (moment := read_date(written, UTC)):
                raise ValueError(say("it is no clear date"))
            return moment.isoformat(" ").removesuffix("+00:00").removesuffix(" 00:00:00")
        if self.kind == "boolean":
            if written.lower() not in _TRUTHS:
                raise ValueError(say("it is neither yes nor no"))
            return _TRUTHS[written.lower()]
        return clip(unlinked(written), _LONGEST_VALUE)

    def _number(self, written: str) -> float:
        amount = read_amount(
            written.removesuffix(self.unit).strip()
            if re.fullmatch(rf"[^a-df-zA-DF-Zµμ]+{re.escape(self.unit)}", written)
            else written
        )
        if not amount or amount.low != amount.high:
            raise ValueError(say("it is not one clear number"))
        if not amount.unit:
            return amount.low
        if not (unit := whole_unit(self.unit)) or (scale := scale_of(unit)).dimension != amount.dimension:
            raise ValueError(say("its unit cannot be turned into the field's"))
        return rounded(amount.numbers_on(scale)[0])


@dataclass(frozen=True)
class Mapping:
    """Where objects come from. Just one of `notes`, `file` and `database` is given."""

    notes: str = ""
    """The front matter key that names the object."""
    file: str = ""
    database: str = ""
    table: str = ""
    name: str = ""
    """The column that names the object. By default, the first."""
    columns: dict[str, str] = field(default_factory=dict)
    """By field, where the column or key has another name."""


def unlinked(written: str) -> str:
    return re.sub(r"^\[\[([^\]|]+)(?:\|[^\]]*)?\]\]$", r"\1", written.strip())


def key_of_field(name: str) -> str:
    return fold_name(name.replace("_", " ").replace("-", " "))


def refuse(reason: str) -> NoReturn:
    raise Refusal("INVALID_ARGUMENT", say("The definition cannot be read: {reason}.", reason=reason))


def load(text: str) -> Any:
    """Every value stays text, so that a column called `no` is not False."""
    if len(text) > LONGEST_DEFINITION:
        refuse(say("it is longer than {most:,} characters", most=LONGEST_DEFINITION))
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text.replace("\t", "  "))):
            refuse(say("write each part out, without YAML's aliases"))
        return yaml.load(text.replace("\t", "  "), Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        refuse(say("line {line} is not valid YAML", line=line))


def read_fields(text: str) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for line in filter(None, map(str.strip, text.splitlines())):
        name, _, written = (part.strip() for part in line.replace("：", ":").lstrip("- ").partition(":"))
        kind, unit = [*re.split(r"\s+in\s+", written or "text", maxsplit=1), ""][:2]
        kind = _SYNONYMS.get(kind.lower(), kind.lower() if kind.lower() in KINDS else kind)
        taken = [NAME, *map(key_of_field, fields)]
        if not 0 < len(name) <= 60 or key_of_field(name) in taken or (unit and kind != "number") or len(unit) > 40:
            refuse(say("in {line}, give a new name, and a unit only to a number", line=repr(clip(line, 80))))
        fields[name] = Field(name, kind, unit)
    if len(fields) > MOST_FIELDS:
        refuse(say("a type has at most {most} fields", most=MOST_FIELDS))
    return fields


def read_mappings(text: str) -> list[Mapping]:
    loaded = load(text) or []
    return [_mapping(one) for one in (loaded if isinstance(loaded, list) else [loaded])]


def _mapping(given: Any) -> Mapping:
    is_sound = (
        isinstance(given, dict)
        and given.keys() <= vars(Mapping()).keys()
        and isinstance(columns := given.get("columns", {}), dict)
        and all(isinstance(value, str) for value in (*(given | {"columns": ""}).values(), *columns.values()))
        and sum(bool(given.get(name)) for name in ("notes", "file", "database")) == 1
        and (given.get("table") or not given.get("database"))
    )
    if not is_sound:
        refuse(say("a source has one of notes, file, or database with table, and may have name and columns"))
    return Mapping(**given)
