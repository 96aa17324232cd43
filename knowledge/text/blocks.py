"""Markdown cut into blocks: the paragraphs, headings, list items, tables and code that citations point at."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.decoding import unify_newlines
from knowledge.text.inline import Marks, read_inline

# markdown-it is loaded with the first note that is read, not with a server's start.
if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_LINE_END = re.compile(r"\r\n?|\n")
WRITTEN_ID = re.compile(r"(?:^|\s)\^([A-Za-z0-9-]{1,64})$")
CHECKBOX = re.compile(r"\[([ xX/!?<>])\](?:\s+|$)")
"""Besides the usual two, Obsidian's marks for in progress, important, in doubt, scheduled and put off."""
_LOGSEQ_TASK = re.compile(r"(TODO|LATER|WAITING|DOING|NOW|IN-PROGRESS|DONE)(?: +|(?<=TODO): *)(?=\S)")
_CANCELLED = re.compile(r"\[-\] |CANCELL?ED ")
_DONE = ("x", "X", "DONE")
_IN_PROGRESS = ("/", "DOING", "NOW", "IN-PROGRESS")
_LITERAL_KINDS = {"fence": "code", "code_block": "code", "html_block": "html", "math_block": "math", "hr": "rule"}
_CONTAINER_EDGES = {
    f"{name}_{edge}" for name in ("blockquote", "list_item", "footnote_reference") for edge in ("open", "close")
}


@dataclass(slots=True)
class Block:
    """`start` and `end` are offsets into the body. A list item's block is its first paragraph."""

    kind: str
    start: int
    end: int
    marks: Marks = field(default_factory=Marks)
    written_id: str = ""
    heading_level: int = 0
    """Zero for a heading inside a quote or list, which does not open a section."""
    numbered_item: int | None = None
    """Which item of an outermost ordered list the block lies in, counted through the document."""
    checked: bool | None = None
    rows: list[list[tuple[str, Marks]]] = field(default_factory=list)
    """A table's cells as written and as read, the header first."""
    in_progress: bool = False
    list_depth: int = 0
    """How many list items it lies in."""
    number: int | None = None
    """As written before an item of an ordered list."""
    is_struck: bool = False
    """Among a note's current blocks, one that has no wording left, or a task that was cancelled."""
    missing_cells: int = 0
    """How many empty cells were added to a table's short rows."""


def split_blocks(body: str, start: int = 0, env: dict[str, Any] | None = None) -> list[Block]:
    """The blocks of `body[start:]`. `env` is given what the parser notes of the whole, such as link definitions."""
    from knowledge.text.block_rules import tidied

    start += body.startswith("\ufeff", start)
    env = {} if env is None else env
    reader = _BlockReader(body, line_starts_in(body, start), env)
    parser, tokens = _parser(for_splitting=True), _TokenStream(reader)
    parser.block.parse(unify_newlines(tidied(body[start:])).replace("\0", "\ufffd"), parser, env, tokens)
    tokens.flush()
    return reader.finish()


def block_tokens(source: str, env: dict[str, Any]) -> list[Token]:
    """The structure alone: the text inside each block is left unread."""
    from knowledge.text.block_rules import tidied

    return _parser().parse(tidied(source), env)


def line_starts_in(body: str, start: int = 0) -> list[int]:
    return [start, *(match.end() for match in _LINE_END.finditer(body, start)), len(body)]


class _TokenStream(list["Token"]):
    """Hands each token on and stays empty, since the tokens of a long list take many times the memory of its blocks.

    A rule fills in a token after adding it, so each waits for the next.
    """

    def __init__(self, reader: _BlockReader) -> None:
        self.reader = reader
        self.previous: Token | None = None
        self.waiting: Token | None = None

    def append(self, token: Token) -> None:
        self.flush()
        self.waiting = token

    def flush(self) -> None:
        if self.waiting:
            self.reader.read(self.waiting, self.previous or self.waiting)
        self.previous, self.waiting = self.waiting, None


class _BlockReader:
    def __init__(self, body: str, line_starts: list[int], env: dict[str, Any]) -> None:
        self.body = body
        self.line_starts = line_starts
        self.env = env
        self.blocks: list[Block] = []
        self.depth = 0
        self.list_depth = 0
        self.numbered_items = 0
        self.in_numbered_item = False
        self.header: list[str] = []
        # A link's definition may follow its use, so the text inside blocks is read last.
        self.unread: list[tuple[Block, str]] = []
        self.unread_tables: list[tuple[Block, list[str], list[str]]] = []

    def finish(self) -> list[Block]:
        for block, source in self.unread:
            block.marks = read_inline(source, self.env)
        for table in self.unread_tables:
            self._read_table(*table)
        return self.blocks

    def read(self, token: Token, previous: Token) -> None:
        if token.type in _CONTAINER_EDGES:
            self._enter_or_leave(token)
        elif token.type == "paragraph_open":
            is_item = previous.type == "list_item_open"
            block = self._add("item" if is_item else "paragraph", token)
            block.number = int(previous.info) if is_item and previous.info else None
        elif token.type == "heading_open":
            self._add("heading", token).heading_level = 0 if self.depth else int(token.tag[1])
        elif token.type == "table_rows":
            self.unread_tables.append((self._add("table", token), self.header, token.meta["rows"]))
            self.header = []
        elif previous.type == "th_open":
            self.header.append(token.content)
        elif token.type == "inline":
            self._read_text(token.content)
        elif token.type in _LITERAL_KINDS:
            self._add(_LITERAL_KINDS[token.type], token)

    def _enter_or_leave(self, token: Token) -> None:
        self.depth += token.nesting
        self.list_depth += token.nesting * token.type.startswith("list_item")
        if self.depth > limits.NESTING:
            raise Refusal(
                "TOO_DEEP",
                say("Lists or quotes nest deeper than {nesting} levels. Flatten them.", nesting=limits.NESTING),
            )
        if token.type == "list_item_open" and self.depth == 1 and token.markup in ".)":
            self.numbered_items += 1
            self.in_numbered_item = True
        elif self.depth == 0:
            self.in_numbered_item = False

    def _add(self, kind: str, token: Token) -> Block:
        first, last = token.map or (0, 0)
        start, end = self.line_starts[first], self.line_starts[min(last, len(self.line_starts) - 1)]
        while end > start and self.body[end - 1] in " \t\r\n":
            end -= 1
        block = Block(kind, start, end, numbered_item=self.numbered_items if self.in_numbered_item else None)
        block.list_depth = self.list_depth
        self.blocks.append(block)
        return block

    def _read_text(self, source: str) -> None:
        block = self.blocks[-1]
        if written := WRITTEN_ID.search(source, max(0, len(source) - 70)):
            source = source[: written.start()]
            # Obsidian names a table, quote or code block by an id on a line of its own below it.
            if not source and block.kind == "paragraph" and len(self.blocks) > 1:
                self.blocks.pop()
                self.blocks[-1].written_id = written[1]
                self.blocks[-1].end = block.end
                return
            block.written_id = written[1]
        if block.kind == "item" and (box := CHECKBOX.match(source) or _LOGSEQ_TASK.match(source)):
            block.checked, block.in_progress = box[1] in _DONE, box[1] in _IN_PROGRESS
            source = source[box.end() :]
        block.is_struck = block.kind == "item" and bool(_CANCELLED.match(source))
        self.unread.append((block, source))

    def _read_table(self, block: Block, header: list[str], lines: list[str]) -> None:
        from markdown_it.common.utils import mdTrim

        from knowledge.text.block_rules import cells_of

        # Most columns repeat a few values, and their cells can be one object.
        @lru_cache(maxsize=20_000)
        def read_cell(written: str) -> tuple[str, Marks]:
            source = mdTrim(written)
            return source, read_inline(source, self.env)

        block.rows.append(list(map(read_cell, header)))
        for line in lines:
            cells = cells_of(line)[: len(header)]
            if missing := len(header) - len(cells):
                block.missing_cells += missing
                cells += [""] * missing
            block.rows.append(list(map(read_cell, cells)))


@cache
def _parser(*, for_splitting: bool = False) -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    from knowledge.text.block_rules import note_rules, rows_as_lines

    # A list takes two of markdown-it's levels. Past its own limit it drops text silently, so ours must come first.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * limits.NESTING + 10}).enable("table")
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(note_rules)
    if for_splitting:
        parser.use(rows_as_lines)
    parser.core.ruler.enableOnly(["normalize", "block"])
    return parser
