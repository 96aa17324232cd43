"""What folds away, hides or strikes out the text that follows it."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from knowledge.text.blocks import Block

_TOKEN = re.compile(
    r"\\.|(`+)(?:(?!\1)[^\n]){1,2000}\1|\$[^\s$][^$\n]{0,2000}(?<!\s)\$(?!\d)|<!--"
    r"|-->|(?<!\d)%%|<(?P<end>/?)(?P<tag>[a-z][a-z0-9-]*)(?P<rest>(?:\s[^<>]*)?)/?>",
    re.IGNORECASE,
)
_HIDING_TAGS = frozenset(
    [
        "audio",
        "canvas",
        "datalist",
        "del",
        "details",
        "dialog",
        "head",
        "iframe",
        "math",
        "noembed",
        "noframes",
        "noscript",
        "object",
        "rp",
        "s",
        "script",
        "select",
        "strike",
        "style",
        "svg",
        "template",
        "textarea",
        "title",
        "video",
    ]
)
_EMPTY_TAGS = frozenset(
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"]
)
_HIDING_ATTRIBUTE = re.compile(r"\b(?:hidden|style|class|popover|color|size)\b", re.IGNORECASE)
_FOLDED_CALLOUT = re.compile(r"[ \t]*>[ \t>]*\[![^\]\n]*\]-")
_FOOTNOTE = re.compile(r"\[\^[^\]\s]+\]:.*+(?:\n(?:[ \t].*+|\r)?+)*+")
_QUOTED = re.compile(r"[ \t]*>")


def concealments(body: str, blocks: Sequence[Block], offsets: Sequence[int]) -> list[frozenset[str]]:
    """For each of these rising offsets, the wrappers that are open there: `details` or `%%`, say."""
    starts = [block.start for block in blocks]
    open_tags: list[tuple[str, bool]] = []
    counts: Counter[str] = Counter()
    hiding: Counter[str] = Counter()
    comment, read, found = "", 0, []
    for offset in offsets:
        for token in _TOKEN.finditer(body, read, offset):
            if (at := bisect_right(starts, token.start())) and _is_code(blocks[at - 1], token.start()) and not comment:
                continue
            if comment:
                comment = "" if token[0] == {"%%": "%%", "<!--": "-->"}[comment] else comment
            elif token[0] in ("%%", "<!--"):
                comment = token[0]
            elif (tag := (token["tag"] or "").lower()) and tag not in _EMPTY_TAGS:
                if not token["end"]:
                    open_tags.append((tag, tag in _HIDING_TAGS or bool(_HIDING_ATTRIBUTE.search(token["rest"]))))
                    counts[tag] += 1
                    hiding[tag] += open_tags[-1][1]
                while token["end"] and counts[tag]:
                    closed, hid = open_tags.pop()
                    counts[closed] -= 1
                    hiding[closed] -= hid
                    if closed == tag:
                        break
        read = offset
        found.append(frozenset(filter(None, [*+hiding, comment, _callout(body, offset), _footnote(body, offset)])))
    return found


def _is_code(block: Block, offset: int) -> bool:
    return block.kind in ("code", "math") and offset < block.end


def _footnote(body: str, offset: int) -> str:
    """Indented lines below a footnote's label belong to it, and show only if something refers to it."""
    label = body.rfind("\n[^", 0, offset) + 1
    is_within = body.startswith("[^", label) and _FOOTNOTE.fullmatch(body, label, offset)
    return "footnote" if is_within and body.startswith((" ", "\t"), body.rfind("\n", 0, offset) + 1) else ""


def _callout(body: str, offset: int) -> str:
    """A callout that ends in `-` starts folded, with all the quoted lines below it."""
    if "]-" not in body:
        return ""
    while _QUOTED.match(body, offset := body.rfind("\n", 0, offset) + 1):
        if _FOLDED_CALLOUT.match(body, offset):
            return "callout"
        if (offset := offset - 1) < 0:
            break
    return ""
