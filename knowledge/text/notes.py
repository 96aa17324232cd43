"""A whole note, read by the notation: its blocks, steps, labels, to-dos, tags and links."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.blocks import Block, split_blocks
from knowledge.text.current import BLANK, current_text
from knowledge.text.folding import key_of, one_line
from knowledge.text.front_matter import FrontMatter, read_front_matter
from knowledge.text.inline import Marks, Reference, wikilinks_in
from knowledge.text.labels import ParsedLabel, labels_in
from knowledge.text.number_styles import NumberStyle, style_of
from knowledge.text.page_properties import with_page_properties
from knowledge.text.prose.values import Value, figures_in, values_in
from knowledge.text.steps import ParsedStep, find_steps

ALIAS_KEYS = ("aliases", "alias")
_LINEAGE_KEYS = ("derived_from", "source", "sources")
_LINK_TYPE_OF_FORM = {"citation": "cites", "embed": "embeds", "wikilink": "mentions", "path": "mentions"}
_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\(<?(.+?)>?\)")
_TITLE_WITHIN = 2000
_UNDERLINE = re.compile(r"[\r\n] {0,3}=")


@dataclass(frozen=True, slots=True)
class PlacedLabel:
    label: ParsedLabel
    block: int
    step: int | None


@dataclass(frozen=True, slots=True)
class ParsedLink:
    type: str
    reference: Reference
    block: int


@dataclass(frozen=True)
class ParsedNote:
    """Blocks and steps are referred to by their position in these lists."""

    front_matter: FrontMatter
    blocks: list[Block]
    steps: list[ParsedStep]
    labels: list[PlacedLabel]
    links: list[ParsedLink]
    tags: list[str]
    current_text: str = ""
    """The body with what is struck out or commented away made blank."""
    current_blocks: Sequence[Block] = ()
    """One for each of `blocks`, read from that text."""
    number_style: NumberStyle = NumberStyle.ASSUMED
    defines_links: bool = False
    lookahead: int = 0
    """How many lines the parser looked ahead at, of which a note is allowed only so many."""

    @property
    def title(self) -> str:
        """The front matter's title, else a leading H1, else nothing."""
        first = next((block for block in self.blocks if block.kind != "front_matter"), None)
        heading = first.marks.plain if first and first.heading_level == 1 else ""
        return one_line(self.front_matter.first("title")) or heading

    @cached_property
    def figures(self) -> list[Value]:
        return figures_in(self.current_text, self.number_style)

    @cached_property
    def values(self) -> list[Value]:
        return values_in(self)

    def with_values_read(self) -> "ParsedNote":
        """For a note that is about to be stored: reading them later would hold the vault's lock."""
        _ = self.values
        return self

    def text_of(self, step: ParsedStep) -> str:
        """What follows its title, as Markdown."""
        rest = (self.blocks[position] for position in (step.blocks[1:] if step.title else step.blocks))
        return "\n".join(self.current_text[block.start : block.end] for block in rest).replace(BLANK, "")

    @property
    def aliases(self) -> list[str]:
        return self.front_matter.every(*ALIAS_KEYS)

    @property
    def source_urls(self) -> list[str]:
        named = map(_file_or_url, self.front_matter.every("source", "sources"))
        return [reference.target for reference in named if reference.form == "url"]


def parse_note(body: str) -> ParsedNote:
    check_size(body)
    front_matter = read_front_matter(body)
    text = current_text(body, front_matter.end)
    return parse_text(body, None if text == body else text, with_page_properties(front_matter, body), style_of(text))


def check_size(body: str) -> None:
    if len(body) > limits.NOTE_BYTES or len(body.encode()) > limits.NOTE_BYTES:
        raise Refusal(
            "TOO_LARGE",
            say("A note holds at most {note_bytes} MB of text. Split it.", note_bytes=limits.NOTE_BYTES // 2**20),
        )


def front_matter_of(body: str) -> FrontMatter:
    """`parse_note(body).front_matter`, without reading the rest."""
    return with_page_properties(read_front_matter(body), body)


def title_of(body: str) -> str:
    """`parse_note(body).title`, from the opening lines alone unless later ones could change it."""
    front_matter = front_matter_of(body)
    end = body.find("\n", front_matter.end + _TITLE_WITHIN) + 1 or len(body)
    blocks = split_blocks(body[:end], front_matter.end)
    # A line of equals signs makes a heading of a paragraph, and a link's definition changes a heading's wording.
    may_become_heading = len(blocks) < 2 and (not blocks or bool(_UNDERLINE.search(body, end - 1)))
    if end < len(body) and (may_become_heading or ("[" in body[blocks[0].start : blocks[0].end] and "]:" in body)):
        blocks = split_blocks(body, front_matter.end)
    return ParsedNote(front_matter, blocks, [], [], [], []).title


def parse_text(body: str, text: str | None, front_matter: FrontMatter, style: NumberStyle) -> ParsedNote:
    """A note or an excerpt, given what depends on the whole note. `text` is the current text, if the note hides any."""
    written_env: dict[str, Any] = {}
    current_env: dict[str, Any] = {}
    blocks = split_blocks(body, front_matter.end, written_env)
    if front_matter.end:
        blocks.insert(0, Block("front_matter", 0, len(body[: front_matter.end].rstrip())))
    current = blocks if text is None else _current_blocks(split_blocks(text, front_matter.end, current_env), blocks)
    steps = find_steps(current)
    step_of_block = {block: number for number, step in enumerate(steps) for block in step.blocks}
    labels = [
        PlacedLabel(label, position, step_of_block.get(position))
        for position, block in enumerate(current)
        if block.marks.fields or block.rows
        for label in labels_in(block, in_step=position in step_of_block)
    ]
    links = [*front_matter_links(front_matter), *_body_links(blocks), *_label_links(labels)]
    return ParsedNote(
        front_matter,
        blocks,
        steps,
        labels,
        list(dict.fromkeys(links)),
        _tags(front_matter, blocks),
        body if text is None else text,
        current,
        style,
        defines_links="references" in written_env or "references" in current_env,
        lookahead=written_env.get("looked_ahead", 0) + current_env.get("looked_ahead", 0),
    )


def _current_blocks(found: list[Block], blocks: list[Block]) -> list[Block]:
    by_start = {block.start: block for block in found}
    current = [by_start.get(block.start) or Block(block.kind, block.start, block.end) for block in blocks]
    for written, block in zip(blocks, current, strict=True):
        block.is_struck |= bool(written.marks.plain) and not block.marks.plain.strip(" .。")
    return current


def marks_of(block: Block) -> list[Marks]:
    return [marks for row in block.rows for _, marks in row] if block.rows else [block.marks]


def front_matter_links(front_matter: FrontMatter) -> Iterator[ParsedLink]:
    for value in front_matter.every(*_LINEAGE_KEYS):
        for reference in wikilinks_in(value) or [_file_or_url(value)]:
            yield ParsedLink("derived_from", reference, 0)
    # Keys that share one YAML alias share one list, which is read once.
    lists = {id(values): values for key, values in front_matter.values.items() if key not in _LINEAGE_KEYS}
    for value in {value: None for values in lists.values() for value in values}:
        yield from (ParsedLink("mentions", reference, 0) for reference in wikilinks_in(value))


def _file_or_url(value: str) -> Reference:
    if link := _MARKDOWN_LINK.fullmatch(value):
        value = link[1]
    return Reference("url" if value.lower().startswith(("http://", "https://")) else "path", value)


def _body_links(blocks: list[Block]) -> Iterator[ParsedLink]:
    for position, block in enumerate(blocks):
        for marks in marks_of(block):
            for reference in [*marks.references, *(link for found in marks.fields for link in found.links)]:
                if reference.target and reference.form in _LINK_TYPE_OF_FORM:
                    yield ParsedLink(_LINK_TYPE_OF_FORM[reference.form], reference, position)


def _label_links(labels: list[PlacedLabel]) -> Iterator[ParsedLink]:
    """A material or tool that links to a note was made there. An output that does is only described there."""
    for placed in labels:
        if placed.label.role in ("material", "tool"):
            yield from (ParsedLink("derived_from", link, placed.block) for link in placed.label.links if link.target)


def _tags(front_matter: FrontMatter, blocks: list[Block]) -> list[str]:
    declared = [
        one_line(tag).strip("#/[]")
        for key in ("tags", "tag")
        for value in front_matter.every(key)
        for tag in _tags_in(value, is_item=key in front_matter.lists)
    ]
    written = [tag for block in blocks for marks in marks_of(block) for tag in marks.tags]
    distinct: dict[str, str] = {}
    for tag in filter(None, declared + written):
        distinct.setdefault(key_of(tag), tag)
    return list(distinct.values())


def _tags_in(value: str, *, is_item: bool) -> list[str]:
    """Spaces part tags only where nothing else does, as in Jekyll's `tags: one two`, or where each has its #."""
    parts = re.split("[,、]", value)
    keeps_spaces = is_item or len(parts) > 1
    return [
        tag for part in parts for tag in ([part] if keeps_spaces and not part.strip().startswith("#") else part.split())
    ]
