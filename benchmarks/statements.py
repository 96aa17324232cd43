"""True and misplaced statements about labelled syntheses and about papers' tables. The wordings are model-written."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

_UNITS = {"degC": "°C", "degreesC": "°C", "oC": "°C", "C": "°C"}
_WORDINGS = {
    "temperature": (
        "The sample was {owner} at {figure}.",
        "{Figure} is the temperature at which the material was {owner}.",
        "In this synthesis the product is {owner} at a temperature of {figure}.",
        "According to the paper, they had it {owner} at {figure}.",
    ),
    "time": (
        "The sample was {owner} for {figure}.",
        "It took {figure} for the material to be {owner}.",
        "The authors report that it was {owner} over a period of {figure}.",
        "For {figure}, the product was {owner}.",
    ),
    "amount": (
        "The synthesis uses {figure} of {owner}.",
        "The amount of {owner} was {figure}.",
        "{Owner} ({figure}) went into the preparation.",
        "They took {figure} {owner} for this.",
    ),
    "cell": (
        "For {row}, the {column} is {figure}.",
        "The table gives {figure} as the {column} of {row}.",
        "{Row} has a {column} of {figure}.",
        "Under {column}, {row} is listed with {figure}.",
    ),
}
_PLAIN_NUMBER = re.compile(r"[-−]?\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Trial:
    source: str
    kind: str
    text: str
    is_true: bool
    owner: str = ""


def _worded(kind: str, chance: random.Random, **parts: str) -> str:
    capitals = {name.capitalize(): text[:1].upper() + text[1:] for name, text in parts.items()}
    return chance.choice(_WORDINGS[kind]).format(**parts, **capitals)


def half_of(names: list[str], half: str) -> list[str]:
    """The checks were built on the first half, which is every other name."""
    return {"first": sorted(names)[::2], "second": sorted(names)[1::2], "both": sorted(names)}[half]


def synthesis_trials(folder: Path, half: str) -> Iterator[Trial]:
    """A misplaced statement gives an owner the figure of another owner of the same kind in the same synthesis."""
    labelled = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    for name in half_of(list(labelled), half):
        chance = random.Random(name)
        facts = [(kind, owner, f"{number} {_UNITS.get(unit, unit)}") for kind, owner, number, unit in labelled[name]]
        for kind, owner, figure in dict.fromkeys(facts):
            yield Trial(name, kind, _worded(kind, chance, owner=owner, figure=figure), True, owner)
            own = {one[2] for one in facts if _is_same_owner(one[1], owner)}
            if others := sorted({one[2] for one in facts if one[0] == kind} - own):
                yield Trial(name, kind, _worded(kind, chance, owner=owner, figure=chance.choice(others)), False, owner)


def _is_same_owner(first: str, second: str) -> bool:
    """As `dried` and `drying` are, or `water` and `DI water`."""
    first, second = (re.sub(r"(?:ied|ying|ed|ing|ation|ion)$", "", one.lower()) for one in (first, second))
    return first in second or second in first


def paper_tables(folder: Path, half: str) -> dict[str, list[list[str]]]:
    """Each table's rows, the first of them its headers. Cells that span are repeated, and stacked headers joined."""
    tables = {}
    for file in sorted(folder.glob("*.xml")):
        for number, table in enumerate(ElementTree.parse(file).iter("table")):
            head, body = (_grid(table.findall(f"{part}/tr")) for part in ("thead", "tbody"))
            if head and body:
                header = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*head, strict=False)]
                tables[f"{file.stem}-{number}.md"] = [header, *body]
    return {name: tables[name] for name in half_of(list(tables), half)}


def _grid(rows: list[ElementTree.Element]) -> list[list[str]]:
    cells: dict[tuple[int, int], str] = {}
    for y, row in enumerate(rows):
        x = 0
        for cell in row:
            while (y, x) in cells:
                x += 1
            text = " ".join("".join(cell.itertext()).split()).replace("|", "/")
            for down in range(int(cell.get("rowspan", 1))):
                cells |= {(y + down, x + right): text for right in range(int(cell.get("colspan", 1)))}
    width = max((x for _, x in cells), default=-1) + 1
    return [[cells.get((y, x), "") for x in range(width)] for y in range(len(rows))]


def as_markdown(rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def table_trials(tables: dict[str, list[list[str]]]) -> Iterator[Trial]:
    """Of the cells that hold one number and whose row and column have names of their own."""
    for name, (header, *rows) in tables.items():
        chance, labels = random.Random(name), [row[0] for row in rows]
        cells = {
            (row[0], column): text
            for row in rows
            for column, text in list(zip(header, row, strict=False))[1:]
            if row[0] and column and labels.count(row[0]) == header.count(column) == 1 and _PLAIN_NUMBER.fullmatch(text)
        }
        for (row, column), figure in chance.sample(sorted(cells.items()), min(len(cells), 40)):
            yield Trial(name, "cell", _worded("cell", chance, row=row, column=column, figure=figure), True)
            if others := sorted({one for key, one in cells.items() if row in key or column in key} - {figure}):
                yield Trial(
                    name, "cell", _worded("cell", chance, row=row, column=column, figure=chance.choice(others)), False
                )
