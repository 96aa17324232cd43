"""What still holds in a note: its text without what the writer struck out or commented away."""

import re

from knowledge.text.patterns import compile_later
from knowledge.text.sentences import CODE_SPAN

BLANK = "\x1f"
"""Replaces each hidden character. Markdown takes it for text, so blocks keep their shape, and `split` for space."""

_WITHIN_PARAGRAPH = r"(?:(?!\n[ \t>]*\r?\n)[\s\S]){1,5000}?"
_HIDDEN = compile_later(
    # Code is matched in order to be stepped over.
    r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)[^\n`]*+\n(?s:.)*?(?:^[ \t>]*+(?P=fence)|\Z)|\\."
    rf"|{CODE_SPAN}"
    rf"|(?P<hidden>~~(?![\s~]){_WITHIN_PARAGRAPH}(?<!\s)~~|<(?P<tag>del|s|strike)>{_WITHIN_PARAGRAPH}</(?P=tag)>"
    r"|(?<!\d)%%(?s:.){0,50000}?%%|<!--(?s:.){0,50000}?-->)",
    re.MULTILINE,
)
_KEPT = compile_later(r"([\r\n]++[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t]++)?|\|)|[^\r\n|]+")
_OPENERS = ("~~", "%%", "<!--", "<del>", "<s>", "<strike>")
_MOST_OPENERS = 20_000


def current_text(body: str, start: int = 0) -> str:
    """The same length as `body`, so that every offset holds. The front matter before `start` is left alone."""
    if not 0 < sum(map(body.count, _OPENERS)) <= _MOST_OPENERS:
        return body
    return body[:start] + _HIDDEN.sub(_hide, body[start:])


def _hide(found: re.Match[str]) -> str:
    return _KEPT.sub(lambda part: part[1] or BLANK * len(part[0]), found[0]) if found["hidden"] else found[0]
