"""Markdown cut into blocks: the paragraphs, headings, list items, tables and code that citations point at."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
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
_CONTAINERS = ("blockquote", "list_item", "footnote_reference")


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


def split_blocks(body: str, start: int = 0) -> list[Block]:
    """The blocks of `body[start:]`."""
    start += body.startswith("\ufeff", start)
    env: dict[str, Any] = {}
    tokens = block_tokens(body[start:], env)
    reader = _BlockReader(body, line_starts_in(body, start), env)
    for position, token in enumerate(tokens):
        reader.read(token, tokens[position - 1])
    return reader.blocks


def block_tokens(source: str, env: dict[str, Any]) -> list[Token]:
    """The structure alone: the text inside each block is left unread."""
    from knowledge.text.block_rules import tidied

    return _parser().parse(tidied(source), env)


def line_starts_in(body: str, start: int = 0) -> list[int]:
    return [start, *(match.end() for match in _LINE_END.finditer(body, start)), len(body)]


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

    def read(self, token: Token, previous: Token) -> None:
        if token.type.rpartition("_")[0] in _CONTAINERS:
            self._enter_or_leave(token)
        elif token.type == "paragraph_open":
            is_item = previous.type == "list_item_open"
            block = self._add("item" if is_item else "paragraph", token)
            block.number = int(previous.info) if is_item and previous.info else None
        elif token.type == "heading_open":
            self._add("heading", token).heading_level = 0 if self.depth else int(token.tag[1])
        elif token.type == "table_open":
            self._add("table", token)
        elif token.type == "tr_open":
            self.blocks[-1].rows.append([])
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
        if block.kind == "table":
            block.rows[-1].append((source, read_inline(source, self.env)))
            return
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
        block.marks = read_inline(source, self.env)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    from knowledge.text.block_rules import note_rules

    # A list takes two of markdown-it's levels. Past its own limit it drops text silently, so ours must come first.
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * limits.NESTING + 10}).enable("table")
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(note_rules)
    parser.core.ruler.enableOnly(["normalize", "block"])
    return parser
