"""A piece of Markdown as a person reads it, where there is no room to render it."""

import re

from knowledge.text.inline import read_inline
from knowledge.text.plain import readable

_RULE = re.compile(r"(?:\| *:?-{2,}:? *)+\|?|^ *(?:-{3,}|`{3,}\w*|~{3,}) *$")
_MARKS = re.compile(r"^[ >]*(?:\[![\w-]+\][+-]? *|\[[ xX]\] )?|==(?=\S)|(?<=\S)==")
_BARS = re.compile(r"(?: *(?<!\\)\|)+ *(?![^\[]*\]\])")


def as_read(markdown: str) -> str:
    return "\n".join(filter(None, map(_line, markdown.splitlines())))


def _line(line: str) -> str:
    line = _MARKS.sub("", readable(_RULE.sub("", line)))
    if line.lstrip("… ").startswith("|") or line.count(" | ") > 1:
        line = _BARS.sub(" · ", line).strip(" ·")
    # A piece may begin or end inside bold text.
    return read_inline(line).plain.replace("**", "")
