"""What the program says to people, as an id and parameters, so that the admin can say it in their language.

A message's id is its English template, which is also its gettext id. A plain string is never translated, since it may
be somebody's own words.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

ASIDE = "{aside}"

_TEMPLATE = re.compile(r"(?:[^{}]|\{\{|\}\}|\{\w+(?::[,.\w]{1,4})?\})*+")


class Message(str):
    """The English text, which is what assistants and commands get. Adding to it with `+` gives a plain string."""

    id: str
    parameters: dict[str, Any]

    def __new__(cls, template: str, parameters: dict[str, Any]) -> Self:
        message = super().__new__(cls, template.format_map(parameters))
        message.id, message.parameters = template, parameters
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.id, self.parameters)


def say(template: str, /, **parameters: object) -> Message:
    """A parameter that is a Message is translated in its turn. Any other is shown as it is."""
    kept = {
        name: one if isinstance(one, Message) or type(one) in (int, float) else str(one)
        for name, one in parameters.items()
    }
    return Message(template, kept)


def term(text: str) -> Message:
    """One of the program's own words or sentences that is not written out where it is used, such as a page's kind."""
    return text if isinstance(text, Message) else Message(_literal(str(text)), {})


def join(separator: str, parts: Iterable[str]) -> Message:
    """As `separator.join`, but each part that is a Message stays one. Empty parts are left out."""
    kept = {f"p{at}": part for at, part in enumerate(filter(None, parts))}
    if len(kept) == 1 and isinstance(kept["p0"], Message):
        return kept["p0"]
    return say(_literal(separator).join(f"{{{name}}}" for name in kept), **kept)


def first_of(names: Sequence[str], most: int, *, count_format: str = "") -> Message:
    """The first few, and a count of the rest."""
    shown = join(", ", names[:most])
    if len(names) <= most:
        return shown
    return say("{names} and {count} more", names=shown, count=format(len(names) - most, count_format))


def aside(text: str) -> Message:
    """Words that only an assistant needs, such as an id. The admin leaves them out."""
    return Message(ASIDE, {"aside": text})


def quoted(name: str) -> Message:
    return say('"{name}"', name=name)


def named(noun: str, name: str) -> Message:
    """Each noun has an id of its own, because the same word alone may mean something else on a screen."""
    return say(_literal(str(noun)) + ' "{name}"', name=name)


def coded(code: str, message: str) -> Message:
    """A failure with its code in front, as it is logged."""
    return join(": ", [code, message])


def translated(text: str, translate: Callable[[str], str]) -> str:
    if not isinstance(text, Message):
        return text
    # To gettext, the empty id means the catalogue's header.
    if text.id in (ASIDE, ""):
        return ""
    parameters = {name: translated(one, translate) for name, one in text.parameters.items()}
    return translate(text.id).format_map(parameters)


def as_json(text: Any) -> Any:
    if not isinstance(text, Message):
        return text
    return {"id": text.id, "parameters": {name: as_json(one) for name, one in text.parameters.items()}}


def from_json(stored: Any) -> Any:
    """It may come from the process that reads files, so its template may name parameters but not look inside them."""
    if not isinstance(stored, dict):
        return stored
    if not _TEMPLATE.fullmatch(stored["id"]):
        raise ValueError("The id of a stored message is no template.")
    return Message(stored["id"], {name: from_json(one) for name, one in dict(stored["parameters"]).items()})


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
