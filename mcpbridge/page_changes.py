"""A reply that shows what changed in a page, block by block."""

from collections.abc import Iterator
from datetime import datetime

from knowledge.models import Page
from knowledge.queries.listing import slice_of
from knowledge.queries.page_changes import changes_since
from knowledge.text.diffs import word_diff
from knowledge.text.folding import clip, one_line
from mcpbridge.registry import Call
from mcpbridge.replies import markers, moment, paged, some, title_of

_MOST_LINES = 200
_LONGEST_BLOCK = 1500
_MARKED = {"removed": "[-{}-]", "added": "{{+{}+}}"}


def changes_reply(call: Call, page: Page, since: datetime, offset: int) -> str:
    found = changes_since(call.actor, page, since)
    head = [f"# {title_of(page)}", f"noteId: {page.id}"]
    if not found.before:
        made = found.operations[0]
        return "\n".join(
            [*head, f"All of it is new: {made.who} added it at {moment(made.at)}. Leave out changedSince."]
        )
    if found.before.updated_at >= since:
        head.append(f"Its history was pruned, and starts at {moment(found.before.updated_at)}.")
    lines = list(_differences(found.before, page))
    if not lines:
        return "\n".join([*head, f"It reads as it did at {moment(max(since, found.before.updated_at))}."])
    writers = some((f"{one.who} at {moment(one.at)}" for one in reversed(found.operations)), 5, "; ")
    head += [f"Changed since {moment(since)} by {writers}.", "Words are marked [-removed-] and {+added+}."]
    return paged(call, "\n".join(head), slice_of(lines, offset, _MOST_LINES), "changes", str)


def _differences(old: Page, new: Page) -> Iterator[str]:
    for name in ("title", "path", "state"):
        if (was := getattr(old, name)) != (now := getattr(new, name)):
            yield f"- {name}: [-{clip(was, 200)}-] {{+{clip(now, 200)}+}}"
    before, after = (
        {span.id: one_line(page.body[span.start : span.end]) for span in page.spans} for page in (old, new)
    )
    for block_id, text in after.items():
        if block_id not in before:
            yield f"- added {markers(blockId=block_id)}: {clip(text, _LONGEST_BLOCK)}"
        elif text != before[block_id]:
            marked = (_MARKED.get(piece.kind, "{}").format(piece.text) for piece in word_diff(before[block_id], text))
            yield f"- edited {markers(blockId=block_id)}: {clip(''.join(marked), _LONGEST_BLOCK)}"
    yield from (
        f"- removed: {clip(text, _LONGEST_BLOCK)}" for block_id, text in before.items() if block_id not in after
    )
    if [one for one in before if one in after] != [one for one in after if one in before]:
        yield "- blocks were put in another order"
