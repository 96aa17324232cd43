"""Reading a model's JSON one field at a time, so that a bad field costs only itself and is told why."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from knowledge.actions.tasks.protocol import invalid
from knowledge.messages import say
from knowledge.text.folding import clip


@dataclass(frozen=True)
class Item:
    """One object of an answer. `name` says which, in the `remarks` that it adds to."""

    fields: dict[str, Any]
    name: str
    remarks: list[str]

    def drop(self, what: str, why: str) -> None:
        self.remarks.append(f"Dropped {f'{what} of ' if what else ''}{self.name}: {why}.")

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        if isinstance(value, dict | list | bool):
            self.drop(key, "it must be text")
            return ""
        return "" if value is None else str(value).strip()

    def texts(self, key: str) -> list[str]:
        values = [Item({key: value}, self.name, self.remarks).text(key) for value in self._list(key)]
        return list(dict.fromkeys(filter(None, values)))

    def choice(self, key: str, allowed: Collection[str]) -> str:
        return next(iter(self.choices(key, allowed)), "")

    def choices(self, key: str, allowed: Collection[str]) -> list[str]:
        values = [value.lower().replace("_", "-").replace(" ", "-") for value in self.texts(key)]
        for value in values:
            if value not in allowed:
                self.drop(f"{key} {clip(value, 40)!r}", f"it is not one of {', '.join(allowed)}")
        return [value for value in values if value in allowed]

    def number(self, key: str, least: float, most: float) -> float | None:
        text = self.text(key)
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if least <= number <= most:
            return number
        if text:
            self.drop(key, f"it must be a number from {least:g} to {most:g}")
        return None

    def child(self, key: str) -> "Item | None":
        return next(self.children(key), None)

    def children(self, key: str) -> Iterator["Item"]:
        for value in self._list(key):
            if isinstance(value, dict):
                yield Item(value, f"{key} of {self.name}", self.remarks)
            else:
                self.drop(key, "it must be an object")

    def ignore_others(self, known: Collection[str]) -> None:
        for key in sorted(self.fields.keys() - set(known)):
            self.drop(clip(key, 40), "there is no such field")

    def _list(self, key: str) -> list[Any]:
        value = self.fields.get(key)
        return value if isinstance(value, list) else [] if value in (None, "") else [value]


def items_of(answer: Any, key: str, noun: str, remarks: list[str]) -> list[Item]:
    """The objects under `key`, or of a bare list."""
    listed = answer.get(key) if isinstance(answer, dict) else answer
    if not isinstance(listed, list):
        raise invalid(say('The answer must be {{"{key}": […]}}.', key=key))
    if not all(isinstance(entry, dict) for entry in listed):
        raise invalid(say("Each entry of {key} must be an object.", key=key))
    return [
        Item(entry, f"{noun} {number}" + (f' "{clip(str(entry["title"]), 60)}"' if entry.get("title") else ""), remarks)
        for number, entry in enumerate(listed, start=1)
    ]


def by_index(items: list[Item], count: int) -> dict[int, list[Item]]:
    """Items by their `index`, counted from 1 in the answer and from 0 here. Without one, position decides."""
    found: dict[int, list[Item]] = {}
    for position, item in enumerate(items, start=1):
        given = item.fields.get("index")
        index = Item({"index": position if given is None else given}, item.name, []).number("index", 1, count)
        if index is None or index % 1:
            item.drop("", f"its index is not from 1 to {count}")
        else:
            found.setdefault(int(index) - 1, []).append(item)
    return found
