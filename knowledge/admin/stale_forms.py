"""A form that was opened before someone else's change takes that change in, as an undo would."""

from collections.abc import Mapping
from typing import Any

from django import forms

from knowledge.text.block_merging import merge_texts
from knowledge.text.decoding import unify_newlines


def take_in_changes(form: forms.BaseForm, opened: Mapping[str, Any], current: Mapping[str, Any]) -> bool:
    """Merge into what was typed, before it is cleaned. False if the two clash, and there the typed text stays."""
    data, is_clean = dict(form.data.items()), True
    for field in form.visible_fields():
        was, now, typed = opened.get(field.name), current.get(field.name), field.data
        if was == now:
            continue
        if isinstance(field.field.widget, forms.Textarea):
            merged = merge_texts(*(unify_newlines(text or "") for text in (was, now, typed)))
            data[field.html_name] = merged.version.text
            is_clean &= not merged.clashes
        elif field.field.has_changed(was, typed):
            is_clean &= not field.field.has_changed(now, typed)
        else:
            data[field.html_name] = now
    form.data = data
    return is_clean


def texts_opened(data: Mapping[str, Any], current: Mapping[str, str]) -> dict[str, str]:
    """Texts that lie in several rows have no one version, so their form carries them as `opened-<name>`."""
    return {name: unify_newlines(data.get(f"opened-{name}", text)) for name, text in current.items()}


def version_given(data: Mapping[str, Any], name: str = "opened_version") -> int:
    """No row has version 0, so a form that gives none counts as stale."""
    given = str(data.get(name, ""))
    return int(given) if given.isdecimal() and len(given) < 10 else 0
