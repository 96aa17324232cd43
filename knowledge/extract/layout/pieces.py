"""Characters joined into pieces: stretches of a line with no wide gap, such as a column's line or a table's cell."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import median

from knowledge.extract.layout.boxes import Box
from knowledge.extract.layout.captions import caption_start
from knowledge.extract.layout.glyphs import Glyph
from knowledge.extract.mending import CJK_LETTER
from knowledge.extract.runs import Run, line_of

# Distances are in ems.
_CELL_GAP, _GAP_BETWEEN_NUMBERS, _WIDEST_JUSTIFIED_GAP = 0.8, 0.5, 3
_LIST_MARKER = re.compile(
    r"[•·▪■□●○◦‣∙➢✓*\ufffd–-]|\[\d{1,3}\]|\(?(?:\d{1,3}|[a-z]|[ivx]{1,4})[.)]|\d{1,2}(?:\.\d{1,2})+\."
)
_RING_BEFORE_SCALE = re.compile("(?:[∘◦]|<sup>o</sup>) ?(?=[CF](?![a-z]))")
# A Japanese heading is often spread out to fill its width.
_SPREAD_KANJI = re.compile(rf"(?<!\S){CJK_LETTER.pattern}(?: +{CJK_LETTER.pattern}(?!\S))+")
_WIDE_PUNCTUATION = frozenset("、。，．「」『』（）・：")


class Piece:
    def __init__(self, glyphs: list[Glyph]) -> None:
        self.glyphs = glyphs
        letters = [glyph for glyph in glyphs if glyph.text.isalnum()] or glyphs
        largest = max(glyph.size for glyph in letters)
        main = [glyph for glyph in letters if glyph.size > 0.87 * largest]
        self.size = median(glyph.size for glyph in main)
        self.baseline = median(glyph.baseline for glyph in main)
        self.left, self.right = glyphs[0].left, max(glyph.right for glyph in glyphs[-4:])
        self.box = Box(self.left, self.baseline - 0.8 * self.size, self.right, self.baseline + 0.2 * self.size)
        self.is_bold = sum(glyph.style.is_bold for glyph in main) > 0.9 * len(main)

    @cached_property
    def text(self) -> str:
        texts = [space + glyph.text for glyph, space in self._spaced()]
        if all(glyph.baseline == self.baseline and not glyph.is_struck for glyph in self.glyphs):
            runs = [Run("".join(texts))]
        else:
            runs = [
                Run(text, self._level(glyph), glyph.is_struck) for text, glyph in zip(texts, self.glyphs, strict=True)
            ]
        text = _RING_BEFORE_SCALE.sub("°", line_of(runs)).replace("⋅", "·")
        return text if text.isascii() else _SPREAD_KANJI.sub(lambda word: word[0].replace(" ", ""), text)

    @cached_property
    def is_long(self) -> bool:
        """Whether it could be a line of running text."""
        return self.box.width > 12 * self.size and (
            sum(word[:2].isalpha() for word in self.text.split()) >= 4 or len(CJK_LETTER.findall(self.text)) >= 10
        )

    @property
    def fonts(self) -> set[str]:
        return {glyph.style.font for glyph in self.glyphs if glyph.text.isalpha()}

    @property
    def font(self) -> str:
        """Nothing if its letters are in several."""
        fonts = self.fonts
        return fonts.pop() if len(fonts) == 1 else ""

    @property
    def starts_list_item(self) -> bool:
        return bool(_LIST_MARKER.fullmatch(self.text.partition(" ")[0])) or self.text.startswith("・")

    def is_level_with(self, other: "Piece") -> bool:
        return abs(self.baseline - other.baseline) < 0.35 * max(self.size, other.size)

    def is_above(self, other: "Piece", most: float) -> bool:
        """Whether the other is the next line, at most so many ems further down."""
        drop = (other.baseline - self.baseline) / max(self.size, other.size)
        return 0.6 < drop < most and self.box.shared_width(other.box) > -self.size

    def cut_at(self, places: Sequence[float], *, gap: float) -> list["Piece"]:
        """Cut wherever one of the places falls between two characters that are `gap` ems apart."""
        inside = [x for x in places if self.left < x < self.right]
        cuts = [
            at
            for at, (before, after) in enumerate(pairwise(self.glyphs if inside else ()), 1)
            if after.left - before.right > gap * self.size
            and any(before.right - 1 <= x <= after.left + 1 for x in inside)
        ]
        return [Piece(self.glyphs[a:b]) for a, b in pairwise([0, *cuts, len(self.glyphs)])] if cuts else [self]

    def _level(self, glyph: Glyph) -> int:
        rise = (self.baseline - glyph.baseline) / self.size
        if glyph.size < 0.9 * self.size:
            return 1 if rise > 0.15 else -1 if rise < -0.06 else 0
        return 0 if glyph.style.is_invisible or not glyph.text.isdigit() else (rise > 0.28) - (rise < -0.2)

    def _spaced(self) -> Iterator[tuple[Glyph, str]]:
        """Each character, and the space before it. A very wide gap is two spaces."""
        yield self.glyphs[0], ""
        edge, last_gap = self.glyphs[0].right, 1.0
        for before, glyph in pairwise(self.glyphs):
            gap = (glyph.left - edge) / self.size
            if glyph.text > "\u2e7f" and _is_cjk(glyph) and _is_cjk(before):
                is_spaced = gap > 0.7
            elif glyph.follows_space:
                # An italic letter overhangs the space after it. PDFium also reports one at each step up or down.
                is_spaced = gap > (
                    -0.05 if abs(glyph.baseline - before.baseline) < 0.1 and glyph.style is before.style else 0.1
                )
            else:
                # Letters may be spaced out, so a gap that PDFium passed over has to stand out from the one before.
                is_spaced = gap > 0.17 and (gap - last_gap > 0.15 or glyph.style is not before.style)
            yield glyph, ("  " if gap > _WIDEST_JUSTIFIED_GAP else " ") if is_spaced else ""
            edge, last_gap = glyph.right if glyph.right > edge else edge, gap if gap > 0 else 0.0


def _is_cjk(glyph: Glyph) -> bool:
    return glyph.text in _WIDE_PUNCTUATION or bool(CJK_LETTER.match(glyph.text))


def pieces_of(glyphs: list[Glyph]) -> list[Piece]:
    pieces = _without_line_numbers([Piece(run) for run in _runs(_without_ruby(glyphs))])
    lines: list[list[Piece]] = []
    for piece in pieces:
        if lines and lines[-1][-1].is_level_with(piece) and piece.left > lines[-1][-1].right - piece.size:
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return [
        piece
        for at, line in enumerate(lines)
        for piece in ([joined(line)] if _is_one_line_of_text(line, lines[max(0, at - 2) : at + 3]) else line)
    ]


def joined(pieces: Sequence[Piece]) -> Piece:
    return pieces[0] if len(pieces) == 1 else Piece([glyph for piece in pieces for glyph in piece.glyphs])


def _without_ruby(glyphs: list[Glyph]) -> list[Glyph]:
    """The reading that is printed in small kana above a kanji would split its word."""
    ruby = {
        glyph.index
        for at, glyph in enumerate(glyphs)
        if "ぁ" <= glyph.text <= "ー"
        and any(
            glyph.size < 0.6 * base.size < base.baseline - glyph.baseline < 1.2 * base.size
            and abs(base.left - glyph.left) < 1.5 * base.size
            and _is_cjk(base)
            for base in glyphs[max(0, at - 8) : at + 9]
        )
    }
    return [glyph for glyph in glyphs if glyph.index not in ruby] if ruby else glyphs


def _runs(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    run: list[Glyph] = []
    main, edge = glyphs[0], 0.0
    for glyph in glyphs:
        if (
            run
            and glyph.baseline == main.baseline
            and glyph.size == main.size
            and -0.1 < glyph.left - edge < 0.4 * main.size
        ):
            # Nearly every character simply follows the last, and the tests below would double this loop's time.
            edge = glyph.right
            run.append(glyph)
            continue
        if len(run) == 1 and _is_drop_capital(run[0], glyph):
            main.baseline, main.size = glyph.baseline, glyph.size
        elif run:
            size = max(main.size, glyph.size)
            gap, is_script = (glyph.left - edge) / size, glyph.size < 0.9 * size
            widest = _GAP_BETWEEN_NUMBERS if glyph.text.isdigit() and run[-1].text.isdigit() else _CELL_GAP
            # A superscript over a subscript starts back where that one did.
            goes_on = glyph.left > run[-1].left - (3 if is_script else 0.5) * size
            if not (gap < widest and goes_on and abs(glyph.baseline - main.baseline) < 0.62 * size):
                yield run
                run = []
        if not run or glyph.size > 1.1 * main.size or (glyph.size > 0.9 * main.size and glyph.text.isalpha()):
            main = glyph
        edge = max(edge, glyph.right) if run else glyph.right
        run.append(glyph)
    yield run


def _is_drop_capital(first: Glyph, second: Glyph) -> bool:
    is_beside = (
        -second.size < second.left - first.right < second.size and first.box.top < second.baseline < first.baseline
    )
    return first.text.isupper() and second.text.isalpha() and first.size > 2 * second.size and is_beside


def _is_one_line_of_text(line: list[Piece], neighbours: list[list[Piece]]) -> bool:
    """A list's marker stands apart from its item, and justifying a narrow column can pull words far apart."""
    first, last = line[0], line[-1]
    if len(line) == 1 or any(b.left - a.right > _WIDEST_JUSTIFIED_GAP * a.size for a, b in pairwise(line)):
        return False
    if len(line) == 2 and (
        caption_start(first.text) or (_LIST_MARKER.fullmatch(first.text) and (last.is_long or last.text[:2].isalpha()))
    ):
        return True
    return any(
        len(other) == 1
        and other[0].is_long
        and abs(other[0].size - last.size) < 0.05 * last.size
        and abs(other[0].right - last.right) < 0.3 * last.size
        and abs(other[0].left - first.left) < 3 * last.size
        and abs(other[0].baseline - last.baseline) < 3 * last.size
        for other in neighbours
    )


def _without_line_numbers(pieces: list[Piece]) -> list[Piece]:
    """A manuscript's line numbers would end up inside its sentences, as figures."""
    margin = min((piece.left for piece in pieces if piece.is_long), default=0)
    numbers = [piece for piece in pieces if piece.right < margin and piece.text.isascii() and piece.text.isdigit()]
    if len(numbers) < 10 or any(len(piece.text) > 5 for piece in numbers):
        return pieces
    counts_up = all(int(b.text) == int(a.text) + 1 for a, b in pairwise(numbers))
    beside = sum(any(piece.is_long and piece.is_level_with(number) for piece in pieces) for number in numbers)
    is_only_text = len(pieces) < 2.3 * len(numbers)
    return (
        [piece for piece in pieces if piece not in numbers]
        if counts_up and is_only_text and beside > len(numbers) / 2
        else pieces
    )


def mark_struck(glyphs: list[Glyph], rules: Sequence[Box]) -> None:
    """A stroke begins and ends with the characters that it crosses out, which a chart's grid line does not."""
    by_height = sorted(glyphs, key=lambda glyph: glyph.baseline) if rules else []
    heights = [glyph.baseline for glyph in by_height]
    for rule in rules:
        y = rule.centre[1]
        crossed = [
            glyph
            for glyph in by_height[bisect_left(heights, y + 0.8) : bisect_left(heights, y + 8)]
            if 0.17 < (glyph.baseline - y) / glyph.size < 0.45
            and rule.left < (glyph.left + glyph.right) / 2 < rule.right
        ]
        inked = sum(glyph.right - glyph.left for glyph in crossed)
        if crossed and inked > 0.6 * rule.width and any(glyph.text.isalnum() for glyph in crossed):
            for glyph in crossed:
                glyph.is_struck = True
