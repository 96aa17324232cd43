"""Changes to markdown-it's block rules, for notes as people write them."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference

from knowledge.refusals import Refusal

_FIELD_START = re.compile(r"\[[^\]\n]*[:：]{2}")
_AFTER_FORMULA = re.compile(r"\s*(?:[.,;]|\([^()]{1,20}\)|\^[A-Za-z0-9-]+)?\s*")
_PIPE_IN_WIKILINK = re.compile(r"(\[\[[^\[\]|\n]{1,500}?)\\?\|(?=[^\[\]|\n]{1,500}\]\])")
# Word processors put a no-break space after a list's marker, and a Japanese keyboard a wide one.
_ODD_SPACE_AFTER_MARKER = re.compile(r"^([ \t>]*(?:\d{1,9}[.)]|[-*+]|#{1,6}))[\u00a0\u3000]", re.MULTILINE)


def tidied(source: str) -> str:
    """What the parser is given. Lines stay where they are, and the stored text is not touched."""
    return _PIPE_IN_WIKILINK.sub(r"\1\\|", _ODD_SPACE_AFTER_MARKER.sub(r"\1 ", source))


def note_rules(parser: MarkdownIt) -> None:
    parser.block.ruler.at("reference", _reference_unless_field)
    parser.block.ruler.before("fence", "math_block", _math_block)
    parser.block.ruler.before("table", "quote_budget", _quote_budget, {"alt": ["blockquote"]})


def _reference_unless_field(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """`[material:: Cu]: 5g` has the form of a link's definition, which would hide it."""
    start = state.bMarks[line] + state.tShift[line]
    return not _FIELD_START.match(state.src, start, state.eMarks[line]) and reference(state, line, end_line, silent)


def _math_block(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """From `$$` to the next `$$`, which may be followed by an equation number."""
    start = state.bMarks[line] + state.tShift[line]
    if state.is_code_block(line) or not state.src.startswith("$$", start):
        return False
    last = line
    while (closer := state.src.find("$$", max(start + 2, state.bMarks[last]), state.eMarks[last])) < 0:
        last += 1
        if last >= end_line or state.isEmpty(last):
            return False
    if not _AFTER_FORMULA.fullmatch(state.src, closer + 2, state.eMarks[last]):
        return False
    if not silent:
        state.line = last + 1
        token = state.push("math_block", "math", 0)
        token.map, token.content = [line, state.line], state.src[start + 2 : closer]
    return True


def _quote_budget(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Each quote looks ahead to the next blank line, so thousands of them with none between take quadratic time."""
    if silent:
        state.env["looked_ahead"] = looked_ahead = state.env.get("looked_ahead", 0) + 1
        if looked_ahead > 50_000 + 5 * len(state.bMarks):
            raise Refusal("TOO_LARGE", "Hundreds of quotes follow each other with no blank line. Put one after each.")
    return False
