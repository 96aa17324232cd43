"""Carrying an edit of what someone saw onto what is stored now, so that it drops nothing that came in between."""

from collections.abc import Sequence

from knowledge.models.graph import BETWEEN_PARTS
from knowledge.refusals import Refusal
from knowledge.text.block_merging import merge_texts
from knowledge.text.folding import one_line


def rebased_text(seen: str | None, typed: str | None, stored: str) -> str | None:
    if seen is None or typed is None or one_line(stored) in (one_line(seen), one_line(typed)):
        return typed
    return _merged(seen, typed, stored)


def rebased_notes(seen: str | None, typed: str | None, stored: str) -> str | None:
    """What has been appended since stays at the end."""
    if seen is None or typed is None or stored in (seen, typed):
        return typed
    if not seen.startswith(typed) and stored.startswith(typed + BETWEEN_PARTS):
        # This very edit is there already: its answer was lost, and it has been sent again.
        return stored
    if seen.strip() and not stored.startswith(seen + BETWEEN_PARTS):
        return _merged(seen, typed, stored)
    appended = stored[len(seen + BETWEEN_PARTS) :] if seen.strip() else stored
    return BETWEEN_PARTS.join(part for part in (typed, appended) if part.strip())


def rebased_list(
    seen: Sequence[str] | None, typed: Sequence[str] | None, stored: Sequence[str]
) -> Sequence[str] | None:
    if seen is None or typed is None:
        return typed
    removed = set(seen) - set(typed)
    return [*(text for text in stored if text not in removed), *(text for text in typed if text not in seen)]


def _merged(seen: str, typed: str, stored: str) -> str:
    if (merged := merge_texts(seen, stored, typed)).clashes:
        raise Refusal("VERSION_CONFLICT", "Someone else has rewritten this text meanwhile.", {"stored": stored})
    return merged.version.text
