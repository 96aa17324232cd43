"""Steps as people write them: lists of actions under any heading, and the action sentences of a method."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum

from knowledge.text.blocks import Block
from knowledge.text.current import BLANK
from knowledge.text.inline import read_inline
from knowledge.text.notes import ParsedNote
from knowledge.text.patterns import compile_later
from knowledge.text.prose.actions import actions_in, main_action
from knowledge.text.prose.values import MEASURE_OF_SETTING, Value
from knowledge.text.prose.verbs import Form, Kind, Verb, verb_of
from knowledge.text.sentences import sentence_spans

_METHOD = compile_later(
    r"method|protocol|procedure|\bsteps?\b|\bprep|synthesis|experimental|instructions|directions|手順|方法|操作|実験|合成",
    re.IGNORECASE,
)
_NO_METHOD = compile_later(
    r"agenda|shopping|grocer|\bto[ -]?(?:do|buy|order)s?\b|next steps|what.s next|action items"
    r"|change ?log|release notes|attendees"
    r"|^\W*(?:references|bibliography|(?:table of )?contents|ingredients|reagents|materials|equipment|supplies|goals?"
    r"|ideas|questions|features|tasks|tips|best practices)\W*$|議題|買い物|やること|参考文献|^(?:材料|試薬)$",
    re.IGNORECASE,
)
# Markdown takes `3.` after a picture, `•` and `(1)` for more of the paragraph. Its writer meant a list.
_TYPED_ITEM = compile_later(
    r"^[ \t>]*+(?:(?:[Ss]tep )?[(（]?(?P<number>\d{1,3})(?:[.):]\s+|[．）]\s*)|(?P<circled>[①-⑳])\s*|[•・●◦]\s*)(?=\S)",
    re.MULTILINE,
)
_CALLOUT = compile_later(r"[ \t>]*+\[!(\w+)\][+-]? *([^\n]*)\n?")
_QUOTE_MARKS = compile_later(r"\n[ \t>]+")
_SENTENCE_BREAK = compile_later(r"(?<=[.!;。])\s+")
_NEW_LINE = compile_later(r"\n[ \t>]*(?=([A-Z][a-z]+))")
_LOGSEQ_LINES = compile_later(r"\n[ \t]*(?::LOGBOOK:|(?:id|collapsed):: )")
_LONGEST_CAPTION = 60


class _Section(Enum):
    METHOD = "Its heading announces a procedure."
    OTHER = "Its heading does not tell."
    NO_METHOD = "Its heading announces a list that is no procedure."


@dataclass
class ReadStep:
    """`start` and `end` take in what is nested under it, which is also its `text`."""

    block: int
    start: int
    end: int
    title: str
    text: str = ""


@dataclass
class _Item:
    step: ReadStep
    number: int | None
    depth: int
    title_end: int
    lists: list[list["_Item"]] = field(default_factory=list)


def read_steps(note: ParsedNote, values: Sequence[Value]) -> list[ReadStep]:
    """In written order. What lies in a step of the notation is left to that step."""
    reader = _Reader(note, values)
    for position, block in enumerate(note.current_blocks):
        reader.read(position, block)
    reader.close_list()
    return sorted(reader.steps, key=lambda step: step.start)


class _Reader:
    def __init__(self, note: ParsedNote, values: Sequence[Value]) -> None:
        self.note, self.text = note, note.current_text
        self.marked = {block for step in note.steps for block in step.blocks}
        self.values: dict[int, list[Value]] = {}
        for value in values:
            self.values.setdefault(value.block, []).append(value)
        self.steps: list[ReadStep] = []
        self.headings = [(0, _section_of(note.front_matter.first("title"), _Section.OTHER))]
        self.caption: _Section | None = None
        self.items: list[_Item] = []
        self.open: list[_Item] = []
        self.list_section = _Section.OTHER
        self.is_past_heading = False
        self.last_number: int | None = None
        """That of the last step before the list broke off, or 0 for a bullet, if it was a procedure."""

    @property
    def section(self) -> _Section:
        return self.caption or self.headings[-1][1]

    def read(self, position: int, block: Block) -> None:
        if block.heading_level:
            self._open_section(block)
        if position in self.marked:
            self.close_list()
            self.last_number, self.is_past_heading = block.number or self.last_number, False
        elif block.is_struck:
            return
        elif block.kind == "item":
            step = ReadStep(position, block.start, block.end, block.marks.plain)
            if bookkeeping := _LOGSEQ_LINES.search(self.text, block.start, block.end):
                step.title = self._plain(block.start, bookkeeping.start())
            self._add(_Item(step, block.number, block.list_depth, block.end))
            self._split_last_item(position, block)
        elif block.list_depth and self.open:
            for item in self.open[: block.list_depth]:
                item.step.end = block.end
        elif block.kind == "paragraph" and (block.marks.plain.strip() and not _is_picture(block, self.text)):
            self._read_paragraph(position, block)
        elif block.kind == "paragraph":
            self._add_typed_items(position, block.start, block.end)

    def close_list(self) -> None:
        if self.items:
            is_continued = self.last_number is not None and self.items[0].number in (None, self.last_number + 1)
            # Under a new heading, only its number shows that a list goes on. Bullets there are often things to do.
            is_continued &= self.items[0].number is not None or not self.is_past_heading
            self.is_past_heading = False
            is_procedure = self._take(self.items, self.list_section, is_continued=is_continued)
            self.last_number = (self.items[-1].number or 0) if is_procedure else None
        self.items, self.open = [], []

    def _open_section(self, heading: Block) -> None:
        self.close_list()
        while self.headings[-1][0] >= heading.heading_level:
            self.headings.pop()
        self.headings.append((heading.heading_level, _section_of(heading.marks.plain, self.headings[-1][1])))
        self.caption = None
        self.last_number, self.is_past_heading = self.last_number or None, True

    def _add(self, item: _Item) -> None:
        del self.open[item.depth - 1 :]
        lists = self.open[-1].lists if self.open else None
        if lists is None:
            if self.items and (self.items[-1].number is None) != (item.number is None):
                self.close_list()
            self.list_section = self.list_section if self.items else self.section
            self.items.append(item)
        elif lists and (lists[-1][-1].number is None) == (item.number is None):
            lists[-1].append(item)
        else:
            lists.append([item])
        for parent in self.open:
            parent.step.end = item.step.end
        self.open.append(item)

    def _split_last_item(self, position: int, block: Block) -> None:
        """A picture between two items, with no blank line, can pull the second into the first."""
        second_line = self.text.find("\n", block.start, block.end)
        if (
            second_line > 0
            and block.list_depth == 1
            and (typed := _TYPED_ITEM.search(self.text, second_line, block.end))
        ):
            item = self.open[-1]
            item.step.end = item.title_end = typed.start()
            item.step.title = self._plain(block.start, typed.start())
            self._add_typed_items(position, typed.start(), block.end)

    def _add_typed_items(self, position: int, start: int, end: int) -> None:
        marks = list(_TYPED_ITEM.finditer(self.text, start, end))
        for mark, item_end in zip(marks, [*(one.start() for one in marks[1:]), end], strict=False):
            number = (
                int(mark["number"]) if mark["number"] else ord(mark["circled"]) - 0x245F if mark["circled"] else None
            )
            step = ReadStep(position, mark.start(), item_end, self._plain(mark.end(), item_end))
            self._add(_Item(step, number, 1, item_end))

    def _read_paragraph(self, position: int, block: Block) -> None:
        typed = _TYPED_ITEM.search(self.text, block.start, block.end)
        start, end = block.start, typed.start() if typed else block.end
        if start < end:
            self.close_list()
            self.caption = None
            wording = self._plain(start, end)
            if callout := _CALLOUT.match(self.text, start, end):
                self.caption, start = _section_of(" ".join(callout.groups()), self.section), callout.end()
            elif len(wording) <= _LONGEST_CAPTION and (
                wording.endswith((":", "：")) or self.text.startswith("**", start)
            ):
                self.caption = _section_of(wording, self.section)
            if not self.note.steps and self.section != _Section.NO_METHOD:
                self.steps += self._action_sentences(position, start, end)
        self._add_typed_items(position, end, block.end)

    def _action_sentences(self, position: int, start: int, end: int) -> list[ReadStep]:
        steps, at_bench, measured = [], 0, 0
        for first, last in _sentences(self.text, start, end):
            step = ReadStep(position, first, last, self._plain(first, last))
            verb = main_action(step.title)
            if verb and verb.kind != Kind.ERRAND and verb.form != Form.ING:
                steps.append(step)
                is_at_bench = _is_at_bench(verb, step.title)
                at_bench += is_at_bench
                measured += bool(self._values_of(step) if is_at_bench else self._settings_of(step) - {"s"})
        is_in_method = self.section == _Section.METHOD or self.last_number is not None
        return steps if measured or at_bench >= (1 if is_in_method else 3) else []

    def _take(self, items: list[_Item], section: _Section, *, is_continued: bool = False) -> bool:
        """Keep the items as steps if they are a procedure. Otherwise look for one below each, as in an outline."""
        items = [item for item in items if item.step.title]
        if not self._is_procedure(items, section, is_continued=is_continued):
            for item in items:
                below = _section_of(item.step.title[:_LONGEST_CAPTION], section)
                for nested in item.lists:
                    self._take(nested, below)
            return False
        for item in items:
            item.step.text = self.text[item.title_end : item.step.end].replace(BLANK, "").strip("\r\n")
            self.steps.append(item.step)
        return True

    def _is_procedure(self, items: list[_Item], section: _Section, *, is_continued: bool) -> bool:
        is_ordered = bool(items) and items[0].number is not None
        if is_continued and is_ordered:
            return True
        if section == _Section.NO_METHOD or not items:
            return False
        verbs = [(item, verb) for item in items if (verb := _action_of(item.step.title))]
        acts = [(item, verb) for item, verb in verbs if verb.kind != Kind.ERRAND]
        at_bench = sum(_is_at_bench(verb, item.step.title) for item, verb in acts)
        measured = sum(bool(self._values_of(item.step)) for item, _ in acts)
        # A programme such as `95 °C for 3 min` has no verbs, and nor has a list in a language that is not read.
        settings = sum(bool(self._settings_of(item.step, item.title_end) - {"s"}) for item in items)
        if len(verbs) - len(acts) > max(at_bench, len(acts) / 2):
            return False
        if is_ordered:
            if section == _Section.METHOD and len(items) > 1 and (acts or settings):
                return True
            share = 4 if at_bench + measured > 1 else 2
            return (len(acts) * share >= len(items) and (len(acts) > 1 or at_bench + measured > 1)) or (
                settings > 1 and settings * 3 >= len(items)
            )
        enough = 1 if section == _Section.METHOD or is_continued else 2
        return len(acts) * 3 >= len(items) and at_bench + measured >= enough

    def _values_of(self, step: ReadStep, end: int | None = None) -> list[Value]:
        values = self.values.get(step.block, ())
        return [one for one in values if step.start <= one.start < (end or step.end) and one.dimension != "number"]

    def _settings_of(self, step: ReadStep, end: int | None = None) -> set[str]:
        return {value.dimension for value in self._values_of(step, end)} & MEASURE_OF_SETTING.keys()

    def _plain(self, start: int, end: int) -> str:
        source = _QUOTE_MARKS.sub("\n", self.text[start:end].replace(BLANK, ""))
        return read_inline(re.sub(r"^[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?", "", source)).plain


def _section_of(heading: str, parent: _Section) -> _Section:
    if _NO_METHOD.search(heading):
        return _Section.NO_METHOD
    return _Section.METHOD if _METHOD.search(heading) else parent


def _action_of(item: str) -> Verb | None:
    return next(filter(None, map(main_action, _SENTENCE_BREAK.split(item, 2))), None)


def _is_at_bench(verb: Verb, sentence: str) -> bool:
    return verb.kind == Kind.BENCH or any(one.kind == Kind.BENCH for one in actions_in(sentence, 0, len(sentence)))


def _is_picture(block: Block, text: str) -> bool:
    return text.startswith("![", block.start) and block.marks.plain.count(" ") < 12


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A log has an action to a line and few full stops, so a line that opens with a verb starts one too."""
    for first, last in sentence_spans(text[start:end]):
        lines = _NEW_LINE.finditer(text, start + first, start + last)
        cuts = [start + first, *(line.end() for line in lines if verb_of(line[1]))]
        yield from zip(cuts, [*cuts[1:], start + last], strict=True)
