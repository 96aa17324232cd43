"""Changes to a text that go by its headings."""

import json
import re
from collections.abc import Iterator, Sequence

from knowledge.text.folding import fold_name
from knowledge.text.front_matter import read_front_matter
from knowledge.text.notes import parse_note


def with_title(body: str, old: str, new: str) -> str:
    """Only where its front matter or its opening heading gives the old title."""
    end, title = read_front_matter(body).end, re.escape(old)
    in_front = rf"""(?mi)^(title:[ \t]*)(["']?){title}\2(?=[ \t]*\r?$)"""
    front = re.sub(in_front, lambda found: found[1] + json.dumps(new, ensure_ascii=False), body[:end], count=1)
    return front + re.sub(
        rf"\A(\ufeff?\s*#[ \t]+){title}(?=[ \t#]*(?:[\r\n]|\Z))", lambda found: found[1] + new, body[end:]
    )


def joined_by_headings(bodies: Sequence[str]) -> str:
    """A draft that loses nothing: every paragraph once, under its own heading."""
    sections: dict[tuple[str, ...], list[str]] = {(): []}
    for body in bodies:
        for path, heading, text in _sections(body):
            if path not in sections:
                # A new subsection goes after the last part of its parent.
                order = [*sections.items()]
                at = max(at for at, (other, _) in enumerate(order) if other[: len(path) - 1] == path[:-1]) + 1
                sections = dict([*order[:at], (path, [heading]), *order[at:]])
            known = sections[path]
            parts = [text] if re.search(r"```|~~~|\$\$", text) else text.split("\n\n")
            known += [part for part in parts if part.strip() and part not in known]
    return "\n\n".join(part for parts in sections.values() for part in parts) + "\n"


def _sections(body: str) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """The headings above each, its heading as written, and its text. An opening title opens no section."""
    headings = [block for block in parse_note(body).blocks if block.heading_level]
    if headings and headings[0].heading_level == 1 and all(one.heading_level > 1 for one in headings[1:]):
        del headings[0]
    starts = [*(block.start for block in headings), len(body)]
    yield (), "", body[: starts[0]].strip("\r\n")
    above: dict[int, str] = {}
    for block, end in zip(headings, starts[1:], strict=True):
        above = {level: name for level, name in above.items() if level < block.heading_level}
        above[block.heading_level] = fold_name(block.marks.plain)
        yield tuple(above.values()), body[block.start : block.end].rstrip(), body[block.end : end].strip("\r\n")
