"""Changes to markdown-it's block rules, for notes as people write them."""

import re

from markdown_it import MarkdownIt
from markdown_it.common.utils import mdTrim
from markdown_it.rules_block import StateBlock, reference, table
from markdown_it.rules_block.table import MAX_AUTOCOMPLETED_CELLS

from knowledge.refusals import Refusal

_FIELD_START = re.compile(r"\[[^\]\n]*[:：]{2}")
_AFTER_FORMULA = re.compile(r"\s*(?:[.,;]|\([^()]{1,20}\)|\^[A-Za-z0-9-]+)?\s*")
_PIPE_IN_WIKILINK = re.compile(r"(\[\[[^\[\]|\n]{1,500}?)\\?\|(?=[^\[\]|\n]{1,500}\]\])")
# Word processors put a no-break space after a list's marker, and a Japanese keyboard a wide one.
_ODD_SPACE_AFTER_MARKER = re.compile(r"^([ \t>]*(?:\d{1,9}[.)]|[-*+]|#{1,6}))[\u00a0\u3000]", re.MULTILINE)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
LOOKAHEAD_PER_LINE = 5
MOST_MISSING_CELLS = MAX_AUTOCOMPLETED_CELLS


def tidied(source: str) -> str:
    """What the parser is given. Lines stay where they are, and the stored text is not touched."""
    return _PIPE_IN_WIKILINK.sub(r"\1\\|", _ODD_SPACE_AFTER_MARKER.sub(r"\1 ", source))


def note_rules(parser: MarkdownIt) -> None:
    parser.block.ruler.at("reference", _reference_unless_field)
    parser.block.ruler.before("fence", "math_block", _math_block)
    parser.block.ruler.before("table", "quote_budget", _quote_budget, {"alt": ["blockquote"]})


def rows_as_lines(parser: MarkdownIt) -> None:
    """A table's body becomes one `table_rows` token. Three tokens for each cell take gigabytes in a long table."""
    parser.block.ruler.at("table", _table_with_lines, {"alt": ["paragraph", "reference"]})


def cells_of(line: str) -> list[str]:
    """As written, with their padding."""
    cells = [cell.replace("\\|", "|") for cell in _CELL_EDGE.split(line)] if "\\|" in line else line.split("|")
    return cells[not cells[0] : len(cells) - (not cells[-1])]


def _table_with_lines(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """markdown-it reads the header, and the body ends where its own rule would end it."""
    if not table(state, line, min(end_line, line + 2), silent):
        return False
    if silent:
        return True
    columns = len(cells_of(_line(state, line)))
    terminators = state.md.block.ruler.getRules("blockquote")
    parent, state.parentType = state.parentType, "table"
    rows: list[str] = []
    missing = 0
    for number in range(line + 2, end_line):
        if state.sCount[number] < state.blkIndent or state.is_code_block(number) or not (row := _line(state, number)):
            break
        if row[0] != "|" and any(rule(state, number, end_line, True) for rule in terminators):
            break
        missing += columns - len(cells_of(row))
        if missing > MOST_MISSING_CELLS:
            break
        rows.append(row)
    state.parentType, state.line = parent, line + 2 + len(rows)
    token = state.push("table_rows", "", 0)
    token.map, token.meta = [line, state.line], {"rows": rows}
    return True


def _line(state: StateBlock, number: int) -> str:
    return mdTrim(state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]])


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
        if looked_ahead > 50_000 + LOOKAHEAD_PER_LINE * len(state.bMarks):
            raise Refusal("TOO_LARGE", "Hundreds of quotes follow each other with no blank line. Put one after each.")
    return False
