"""Storing a message's id and parameters beside its English text."""

from typing import Any

from django.db import models
from django.db.models.query_utils import DeferredAttribute

from knowledge.messages import Message, as_json, from_json

_SUFFIX = "_wording"


class _Wording(DeferredAttribute):
    def __get__(self, row: models.Model | None, cls: Any = None) -> Any:
        """It follows the text, so that a save, a bulk insert and a snapshot all get the wording of today's text."""
        stored = super().__get__(row, cls)
        text = row.__dict__.get(self.field.attname.removesuffix(_SUFFIX)) if row else None
        return stored if text is None else _stored(text)

    def __set__(self, row: models.Model, stored: Any) -> None:
        name = self.field.attname
        row.__dict__[name] = stored
        # A text that was written without its wording, as by a plain UPDATE, is the one that counts.
        if stored and (message := from_json(stored)) == row.__dict__.get(name.removesuffix(_SUFFIX)):
            row.__dict__[name.removesuffix(_SUFFIX)] = message


class WordingField(models.JSONField):
    """`summary_wording`, declared after `summary`, makes that read back as the Message that was saved."""

    descriptor_class = _Wording


def worded(**texts: str) -> dict[str, Any]:
    """For `QuerySet.update`: these texts, each with its wording. A plain update leaves the old words in the wording."""
    return texts | {name + _SUFFIX: _stored(text) for name, text in texts.items()}


def _stored(text: str) -> Any:
    return as_json(text) if isinstance(text, Message) else {}
