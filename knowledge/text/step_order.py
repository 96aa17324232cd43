"""Which steps a step says that it follows: `[after step:: Split the powder]`."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from knowledge.text.folding import fold_name
from knowledge.text.inline import is_order
from knowledge.text.notes import ParsedNote

NO_STEP = "none"
_NUMBERS = re.compile(r"(?:(?:steps? |手順)?\d+(?:[,、] ?| and |$))+", re.IGNORECASE)


@dataclass(frozen=True)
class Order:
    after: list[int]
    """Positions among the note's steps. A step that starts a branch has none."""
    unknown: list[str]


def declared_orders(note: ParsedNote, block_ids: Sequence[str]) -> dict[int, Order]:
    """By position, for the steps that say so. A step is named by its title, its number or its `^block-id`."""
    blocks = note.current_blocks or note.blocks
    said = {
        at: names
        for at, step in enumerate(note.steps)
        if (names := [one.value for block in step.blocks for one in blocks[block].marks.fields if is_order(one)])
    }
    called: dict[str, list[int]] = {}
    for at, step in enumerate(note.steps if said else ()):
        for name in (_key(step.title), str(at + 1), _key(f"^{block_ids[step.blocks[0]]}")):
            called.setdefault(name, []).append(at)
    orders = {}
    for at, names in said.items():
        order = orders[at] = Order([], [])
        for name in (one for written in names for one in _parts(written, called)):
            # Of several steps with one title, the nearest earlier one is meant.
            if others := [other for other in called.get(_key(name), ()) if other != at]:
                order.after.append(max((other for other in others if other < at), default=others[0]))
            elif _key(name) not in (NO_STEP, "なし"):
                order.unknown.append(name)
    return orders


def _parts(written: str, called: Container[str]) -> list[str]:
    """`step 2` and `2, 3` are numbers, unless a step has that title."""
    return re.findall(r"\d+", written) if _key(written) not in called and _NUMBERS.fullmatch(written) else [written]


def _key(name: str) -> str:
    return fold_name(name).rstrip(".。")
