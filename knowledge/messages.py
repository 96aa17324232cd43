"""What the program says to people, as an id and parameters, so that the admin can say it in their language.

A message's id is its English template, which is also its gettext id. A text without parameters is its own id.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

ASIDE = "{aside}"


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
    named = {f"p{at}": part for at, part in enumerate(filter(None, parts))}
    return Message(_literal(separator).join(f"{{{name}}}" for name in named), named)


def first_of(names: Sequence[str], most: int) -> Message:
    """The first few, and a count of the rest."""
    shown = join(", ", names[:most])
    return say("{names} and {count:,} more", names=shown, count=len(names) - most) if names[most:] else shown


def aside(text: str) -> Message:
    """Words that only an assistant needs, such as an id. The admin leaves them out."""
    return Message(ASIDE, {"aside": text})


def named(noun: str, name: str) -> Message:
    return say('{noun} "{name}"', noun=term(noun), name=name)


def translated(text: str, translate: Callable[[str], str]) -> str:
    if not isinstance(text, Message):
        return translate(text) if text else text
    if text.id == ASIDE:
        return ""
    parameters = {
        name: translated(one, translate) if isinstance(one, Message) else one for name, one in text.parameters.items()
    }
    return translate(text.id).format_map(parameters) if text.id else ""


def as_json(text: Any) -> Any:
    if not isinstance(text, Message):
        return text
    return {"id": text.id, "parameters": {name: as_json(one) for name, one in text.parameters.items()}}


def from_json(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    return Message(stored["id"], {name: from_json(one) for name, one in stored["parameters"].items()})


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
