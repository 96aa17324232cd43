"""The block that the part of a link after `#` points at."""

from collections.abc import Sequence

from knowledge.text.blocks import Block
from knowledge.text.folding import fold


def block_at(anchor: str, blocks: Sequence[Block], block_ids: Sequence[str]) -> str | None:
    """The id of the block for `^id`, `Heading` or `Heading#Subheading`, or None if the note has no such place."""
    if anchor.startswith("^"):
        return next((block_id for block_id in block_ids if block_id.lower() == anchor[1:].lower()), None)
    wanted = [_heading_key(part) for part in anchor.split("#") if part.strip()]
    enclosing: list[tuple[int, str]] = []
    for block, block_id in zip(blocks, block_ids, strict=True):
        if block.kind != "heading":
            continue
        key = _heading_key(block.marks.plain)
        if block.heading_level:
            enclosing = [heading for heading in enclosing if heading[0] < block.heading_level]
        above = (name for _, name in enclosing)
        if wanted[-1:] == [key] and all(part in above for part in wanted[:-1]):
            return block_id
        if block.heading_level:
            enclosing.append((block.heading_level, key))
    return None


def _heading_key(heading: str) -> str:
    """Obsidian drops a heading's punctuation from links, and GitHub also turns its spaces into hyphens."""
    folded = fold(heading)
    return "".join(filter(str.isalnum, folded)) or folded.strip()
