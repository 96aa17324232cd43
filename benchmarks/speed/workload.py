"""The notes and queries that every server is given."""

import random
import re
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

from benchmarks.scratch import read_lines

Document = dict[str, Any]

_SEED = 1
_NOTES_IN_A_FOLDER = 1000
_SHARE_DERIVED = 0.3


@dataclass(frozen=True)
class Workload:
    documents: list[Document]
    queries: list[str]

    @classmethod
    def read(cls, data_set: Path) -> Self:
        queries = [query["text"] for query in read_lines(data_set / "queries.jsonl")]
        return cls(read_lines(data_set / "corpus.jsonl"), queries)


class SkewedVocabulary:
    """Names drawn by Zipf's law, as a lab uses a few things daily and most things once."""

    def __init__(self, stem: str, size: int) -> None:
        # Equal widths, so that no name is a part of another.
        self.names = [f"{stem}{rank:04}" for rank in range(size)]
        self._cumulative_weights = list(accumulate(1 / rank for rank in range(1, size + 1)))

    def draw(self, chance: random.Random) -> str:
        return chance.choices(self.names, cum_weights=self._cumulative_weights)[0]


MATERIALS = SkewedVocabulary("reagent R", 3000)
TOOLS = SkewedVocabulary("instrument T", 200)
OUTPUTS = SkewedVocabulary("sample S", 1000)


def write_lab_notes(folder: Path, documents: list[Document], count: int) -> None:
    """Recombined abstracts with a procedure, a to-do and some lineage. A smaller count gives a larger one's start."""
    chance = random.Random(_SEED)
    abstracts = [(document["title"], re.split(r"(?<=\.)\s+", document["text"])) for document in documents]
    for number in range(count):
        (title, opening), (_, closing) = chance.choices(abstracts, k=2)
        text = " ".join(opening[: len(opening) // 2 + 1] + closing[len(closing) // 2 + 1 :])
        is_derived = number > 0 and chance.random() < _SHARE_DERIVED
        front_matter = f'---\nderived_from: "[[run-{chance.randrange(number)}]]"\n---\n' if is_derived else ""
        note = f"{front_matter}# Run {number}: {title}\n\n{text}\n\n{_procedure(chance)}\n- [ ] Repeat run {number}\n"
        file = folder / f"series-{number // _NOTES_IN_A_FOLDER}" / f"run-{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(note, encoding="utf-8")


def _procedure(chance: random.Random) -> str:
    return (
        "## Procedure\n\n"
        f"1. Mix [material:: {MATERIALS.draw(chance)}] and [material:: {MATERIALS.draw(chance)}]"
        f" in the [tool:: {TOOLS.draw(chance)}].\n"
        f"2. Heat it with [material:: {MATERIALS.draw(chance)}] in the [tool:: {TOOLS.draw(chance)}]"
        f" at [temperature:: {chance.randrange(300, 1300, 25)} K] for [time:: {chance.randint(1, 24)} h]"
        f" to get [output:: {OUTPUTS.draw(chance)}].\n"
    )
