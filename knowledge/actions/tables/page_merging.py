"""Carrying a change to a page's text onto a page that has been edited since."""

from typing import Any

from rapidfuzz import fuzz, process

from knowledge.actions.tables.base import Loss
from knowledge.models import Page
from knowledge.text.block_merging import MergedBlocks, Version, merge_blocks
from knowledge.text.value_merging import merge_values

_COMPARED = 2000
_LEAST_LIKENESS = 70


def merge_text(page: Page, start: Page, goal: Page) -> list[Loss]:
    """The body, its block map and the sources."""
    return _take(page, merge_blocks(*map(_version, (start, page, goal))), start.sources, goal.sources)


def keep_additions(page: Page, created: Page) -> tuple[bool, list[Loss]]:
    """Leave only the blocks that were added to the page as it was created. If there are none, it stays whole."""
    merged = merge_blocks(_version(created), _version(page), Version(""))
    if not merged.version.spans:
        return False, _losses(merged)
    return True, _take(page, merged, created.sources, [])


def successors(before: Page, after: Page) -> set[str]:
    """The ids of the blocks that carry on a person's: by id, or new ones that have much of a changed block's words."""
    theirs = {span.id: before.body[span.start : span.end] for span in before.spans if span.by_person}
    now = {span.id: after.body[span.start : span.end] for span in after.spans}
    changed = [text[:_COMPARED] for block_id, text in theirs.items() if now.get(block_id) != text]
    return theirs.keys() | {
        block_id
        for block_id in now.keys() - {span.id for span in before.spans}
        if process.extractOne(
            now[block_id][:_COMPARED], changed, scorer=fuzz.partial_ratio, score_cutoff=_LEAST_LIKENESS
        )
    }


def block_text(page: Page, block_id: str) -> str:
    return next((page.body[span.start : span.end] for span in page.spans if span.id == block_id), "")


def _version(page: Page) -> Version:
    return Version(page.body, page.spans)


def _losses(merged: MergedBlocks) -> list[Loss]:
    return [Loss("body", clash.ours, clash.block_id, clash.removed) for clash in merged.clashes]


def _take(page: Page, merged: MergedBlocks, start: list[Any], goal: list[Any]) -> list[Loss]:
    page.body, page.blocks = merged.version.text, [list(span) for span in merged.version.spans]
    was, ours, theirs = ({entry["id"]: entry for entry in side} for side in (start, page.sources, goal))
    # Two fingerprints of one source are no conflict: at worst the page shows "Source changed".
    entries, _ = merge_values(was, ours, theirs)
    if dropped := {key: entry for key, entry in (theirs | ours).items() if key not in entries}:
        entries = entries | {key: dropped[key] for key in page.cited_ids if key in dropped}
    page.sources = list(entries.values())
    return _losses(merged)
