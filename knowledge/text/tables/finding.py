"""Where a sheet's tables are. Rows of values are looked for first, and then the head above them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from knowledge.text.tables.cells import (
    AMOUNT,
    BETWEEN_CELLS,
    EMPTY,
    MISSING,
    NUMBER,
    TEXT,
    TIME,
    VALUES,
    cells_of,
    kinds_of,
)
from knowledge.text.tables.table import known_unit

_MOST_HEAD_ROWS = 4
_LONGEST_INTERRUPTION = 40
_LEAST_LISTED = 8
_SUMMARY = re.compile(
    r"(?i)(?:(?:grand |sub-?)?total|sum|summe|mean|median|average|avg|std?\.? ?dev|sd|sem|合計|小計|平均|標準偏差)[.:]?"
)
_AFTER_A_SUMMARY = re.compile(r"(?i)(?:std|se|n|count|min|max|%? ?(?:cv|rsd) ?%?)[.:]?")
_IS_A_MARK = re.compile(r"^[^\w(]|:$")
_IN_BRACKETS = re.compile(r"[(\[].*[)\]]")
_VALUE = re.compile(f"[{VALUES}]")
_FILLED = re.compile(f"[^{EMPTY}]")


@dataclass
class Block:
    """Positions in the sheet, from 0."""

    head: list[int]
    rows: list[int] = field(default_factory=list)
    sections: dict[int, str] = field(default_factory=dict)
    """Lines such as ADS and DES that part its rows, by the first row below."""
    skipped: list[int] = field(default_factory=list)
    doubted: list[int] = field(default_factory=list)
    """Rows near its end that may or may not belong to it."""
    is_head_guessed: bool = False
    left: int = 0
    right: int | None = None


def _places(pattern: re.Pattern[str], kinds: str) -> set[int]:
    return {found.start() for found in pattern.finditer(kinds)}


def find_blocks(rows: Sequence[str], *, is_declared: bool) -> list[Block]:
    """`is_declared`: the file is a spreadsheet or CSV, so rows of words alone are a table too."""
    whole = _Sheet(rows).blocks(is_declared)
    bands = [(band, _Sheet(cut(rows, *band)).blocks(False)) for band in _bands(rows)]
    if len({(blocks[0].rows[0], blocks[-1].rows[-1]) for _, blocks in bands if blocks}) < 2:
        return whole
    for (left, right), blocks in bands:
        for block in blocks:
            block.left, block.right = left, right
    return [block for _, blocks in bands for block in blocks]


def without_summaries(rows: Sequence[str], block: Block) -> Block:
    """A total among the rows would be counted twice."""
    summaries: dict[int, None] = {}
    for at in block.rows:
        label = rows[at].lstrip(BETWEEN_CELLS).partition(BETWEEN_CELLS)[0]
        if _SUMMARY.fullmatch(label) or (at - 1 in summaries and _AFTER_A_SUMMARY.fullmatch(label)):
            summaries[at] = None
    if _is_unlabelled_sum(rows, block):
        summaries[block.rows[-1]] = None
    # Where many rows are called so, that is what the table lists.
    if summaries and len(block.rows) - len(summaries) >= max(2, len(summaries) / 2):
        block.rows, block.skipped = [at for at in block.rows if at not in summaries], [*block.skipped, *summaries]
    return block


def _is_unlabelled_sum(rows: Sequence[str], block: Block) -> bool:
    last = kinds_of(rows[block.rows[-1]])
    if len(block.rows) < 3 or last[:1] != EMPTY or NUMBER not in last or not kinds_of(rows[block.rows[-2]])[:1].strip():
        return False
    column = last.index(NUMBER)
    try:
        *parts, total = (
            float("".join(cells_of(rows[at])[column : column + 1]).replace(",", ".") or 0) for at in block.rows
        )
    except ValueError:
        return False
    return math.isclose(sum(parts), total, rel_tol=1e-6)


def cut(rows: Sequence[str], left: int, right: int | None) -> list[str]:
    return [BETWEEN_CELLS.join(cells_of(row)[left:right]).rstrip(BETWEEN_CELLS) for row in rows]


def _bands(rows: Sequence[str]) -> list[tuple[int, int]]:
    """Stretches of columns with an empty one between them, if there are several."""
    used: set[int] = set().union(*(_places(_FILLED, kinds) for kinds in set(map(kinds_of, rows))))
    marks = "".join("x" if at in used else " " for at in range(max(used, default=0) + 1))
    bands = [band.span() for band in re.finditer("xx+", marks)]
    return bands if bands[1:] else []


class _Sheet:
    def __init__(self, rows: Sequence[str]) -> None:
        self.rows, self.kinds = rows, [*map(kinds_of, rows), "", ""]

    def blocks(self, is_declared: bool) -> list[Block]:
        found: list[Block] = []
        at = floor = 0
        while at < len(self.rows):
            block = self._block_at(at, floor) if self._has_values(at) else None
            if block and self._is_table(block):
                found.append(without_summaries(self.rows, block))
                at = floor = max([block.rows[-1], *block.skipped]) + 1
            else:
                # A long run that was turned down need not be tried from each of its rows.
                at = block.rows[-1] if block and len(block.rows) > 200 else at + 1
        listed = self._list_of_words() if is_declared else None
        # A column of remarks with a few numbers in it must not make a table of those rows alone.
        is_whole = listed and (
            not found or (self._is_regular(listed) and not found[1:] and found[0].head[:1] != listed.head)
        )
        return [listed] if listed and is_whole else found

    def _has_values(self, at: int) -> bool:
        kinds = self.kinds[at]
        # Under a head, `0 s` and `24.8 °C` say how the columns were measured.
        is_setting = not kinds[:1].strip() and at > 0 and self.kinds[at - 1][:1] + self.kinds[at + 1][:1] != EMPTY * 2
        return NUMBER in kinds or TIME in kinds or (AMOUNT in kinds and not is_setting)

    def _filled(self, at: int) -> set[int]:
        return _places(_FILLED, self.kinds[at])

    def _block_at(self, at: int, floor: int) -> Block | None:
        if self._is_plate_head(at):
            first = min(self._filled(at + 1))
            lettered = (row for row in range(at + 1, len(self.rows)) if not self._is_lettered(row, first))
            return Block([at], list(range(at + 1, next(lettered, len(self.rows)))))
        head, start = self._head_above(at, floor)
        if not head and self._may_be_head(at):
            return self._grow(Block([at], is_head_guessed=not self._names_a_number_column(at)), at + 1, at + 1)
        return self._grow(Block(head), start, at)

    def _is_lettered(self, at: int, column: int) -> bool:
        return bool(re.fullmatch("[A-Z]{1,2}", "".join(cells_of(self.rows[at])[column : column + 1])))

    def _is_plate_head(self, at: int) -> bool:
        if not re.fullmatch(f"{EMPTY}*[{EMPTY}{TEXT}]{NUMBER}{{3,}}", kinds := self.kinds[at]):
            return False
        numbers = cells_of(self.rows[at])[(first := kinds.index(NUMBER)) :]
        is_counted = numbers == [str(count + 1) for count in range(len(numbers))]
        return is_counted and at + 1 < len(self.rows) and self._is_lettered(at + 1, first - 1)

    def _head_above(self, at: int, floor: int) -> tuple[list[int], int]:
        """The head's rows, and where the rows below it start: the first of them may have no values yet."""
        filled, values = self._filled(at), _places(_VALUE, self.kinds[at])
        above, least = at - 1, min(2, len(filled))
        while above >= max(floor, at - 3) and len(self._filled(above)) < max(least, 1):
            above -= 1
        is_lone_unit = above + 1 < at and bool(self.kinds[above + 1]) and self._holds_units(above + 1)
        lone_units = [above + 1] if is_lone_unit and self.kinds[above + 1][0] == EMPTY else []
        wordy: list[int] = []
        while above >= floor and len(self._filled(above)) >= least and not self._has_values(above):
            wordy.insert(0, above)
            above -= 1
        naming = [row for row in wordy if any(self.kinds[row][column : column + 1] == TEXT for column in values)]
        reach = {row: len(self._filled(row) & filled) for row in naming}
        if not naming or 2 * max(reach.values()) <= len(filled) - (len(filled) > 2):
            return [], at
        fullest = [row for row in naming if reach[row] == max(reach.values())]
        fullest = [row for row in fullest if not self._holds_units(row)] or fullest
        has_names = TEXT in self.kinds[at]
        main = fullest[0] if has_names and len(filled) > 2 else fullest[-1]
        head = [main]
        for row in wordy[wordy.index(main) + 1 :][:_MOST_HEAD_ROWS]:
            if has_names and not self._holds_units(row) and min(self._filled(row)) <= min(filled):
                break
            head += [row] if set(self.kinds[row]) - {EMPTY, MISSING} else []
        names = [name for name in cells_of(self.rows[main]) if name]
        if main - 1 in wordy and len(head) == 1 and (len(set(names)) < len(names) or values - self._filled(main)):
            head.insert(0, main - 1)
        head += lone_units if head[-1] == wordy[-1] else []
        return head, head[-1] + 1

    def _holds_units(self, at: int) -> bool:
        texts = [text for text in cells_of(self.rows[at]) if text]
        units = [text for text in texts if _IN_BRACKETS.fullmatch(text) or known_unit(text) or text == "-"]
        return 2 * len(units) >= len(texts) + (len(texts) == 2 and len(units[0] if units else "") == 1)

    def _may_be_head(self, at: int) -> bool:
        """Years, wavelengths or doses can head columns."""
        if not self._has_values(at + 1) or (at and len(self._filled(at - 1)) > 1) or len(self._filled(at)) < 3:
            return False
        kinds, texts = self.kinds[at], cells_of(self.rows[at])
        is_whole = all(texts[column].isdigit() for column in _places(_VALUE, kinds))
        begins_with_name = (
            kinds[min(self._filled(at + 1))] in (TEXT, EMPTY)
            if kinds[1:] and len(kinds) > min(self._filled(at + 1))
            else False
        )
        return self._names_a_number_column(at) or (is_whole and begins_with_name)

    def _names_a_number_column(self, at: int) -> bool:
        pairs = list(zip(self.kinds[at], self.kinds[at + 1], strict=False))
        return (TEXT, NUMBER) in pairs[:1] or pairs.count((TEXT, NUMBER)) > pairs.count((NUMBER, NUMBER))

    def _grow(self, block: Block, start: int, first: int) -> Block | None:
        """Take rows from `start` on. `first` is one with values, which shows what the others should look like."""
        model = self.kinds[first]
        heads, key = {self.rows[row] for row in block.head}, min(self._filled(first))
        values, seen, fewest = _places(_VALUE, model), {model}, len(self._filled(first))
        width = max(len(self.kinds[row]) for row in [*block.head, first])
        waiting: list[int] = []
        last = start - 1
        for at in range(start, len(self.rows)):
            kinds = self.kinds[at]
            if at == last + 1 and kinds in seen and (values or self.rows[at] not in heads):
                fits = True
            elif not kinds or self.rows[at] in heads:
                continue
            elif len(waiting) > _LONGEST_INTERRUPTION or (
                at > first and self._begins_another(at, last, key, values, model)
            ):
                break
            elif at <= first or at == last + 1:
                fits = self._goes_on(at, key, values, model, block)
            else:
                fits = (len(kinds) <= width or model[key] == TIME) and self._resumes(at, key, values, model, fewest)
            if not fits:
                waiting.append(at)
                continue
            if waiting:
                self._pass_over(block, waiting, at)
                waiting = []
            if kinds not in seen and _VALUE.search(kinds):
                seen.add(kinds)
                values |= {column for column in _places(_VALUE, kinds) if model[column : column + 1] != TEXT}
                fewest = min(fewest, len(self._filled(at)))
            if block.rows and at > last + 1 and model[key] == TEXT and len(values) == 1:
                block.doubted.append(at)
            block.rows.append(last := at)
        block.doubted += [
            at for at in waiting[:3] if self._filled(at) == self._filled(first) and len(self._filled(at)) > 2
        ]
        return block if block.rows else None

    def _begins_another(self, at: int, last: int, key: int, values: set[int], model: str) -> bool:
        if self._is_plate_head(at):
            return at > last + 1
        named = {column for column in values if self.kinds[at][column : column + 1] == TEXT}
        if self._has_values(at) or len(named) < min(2, len(values)) or (at == last + 1 and model[key] == TEXT):
            return False
        if len(named - {key}) > 1 and len({cells_of(self.rows[at])[column] for column in named - {key}}) == 1:
            return False  # ERR or OVER in every column
        below = next((row for row in range(at + 1, min(at + 4, len(self.rows))) if self._has_values(row)), None)
        return below is not None and 2 * len(self._filled(at) & self._filled(below)) > len(self._filled(below)) + 1

    def _goes_on(self, at: int, key: int, values: set[int], model: str, block: Block) -> bool:
        """For a row right below another, where a failed measurement is likelier than something else."""
        kinds = self.kinds[at].ljust(len(model))
        held = [kinds[column] for column in values if column < len(kinds)]
        numbers = sum(kind in VALUES for kind in held)
        if model[key] != TEXT:
            return kinds[key] == model[key] or (numbers > 0 and numbers >= held.count(TEXT))
        keys = [len(cells_of(self.rows[row])[key]) for row in block.rows[-20:] if len(self.kinds[row]) > key]
        is_short = kinds[key] != EMPTY and len(cells_of(self.rows[at])[key]) <= 2 * max(keys, default=20) + 8
        return numbers > 0 or (is_short and not _IS_A_MARK.search(cells_of(self.rows[at])[key]))

    def _resumes(self, at: int, key: int, values: set[int], model: str, fewest: int) -> bool:
        """For a row after a gap, which must look like those before it."""
        kinds = self.kinds[at].ljust(len(model))
        if model[key] == TIME:
            return kinds[key] == TIME
        held = [kinds[column] for column in values if column < len(kinds)]
        if (
            len(held) > 1
            and kinds[key] == model[key]
            and NUMBER in held
            and self._filled(at) == _places(_FILLED, model)
        ):
            return not cells_of(self.rows[at])[key].endswith(":")
        is_alike = (
            TEXT not in held and (kinds[key] == TEXT) == (model[key] == TEXT) and bool(_VALUE.search("".join(held)))
        )
        return is_alike and 2 * len(self._filled(at)) > fewest and not cells_of(self.rows[at])[key].endswith(":")

    def _pass_over(self, block: Block, waiting: list[int], at: int) -> None:
        *before, last = waiting
        if not before and len(self._filled(last)) == 1 and TEXT in self.kinds[last]:
            block.sections[at] = self.rows[last].strip(BETWEEN_CELLS)
        elif not before and set(self.kinds[last]) <= {EMPTY, MISSING}:
            block.sections[at] = ""
        else:
            block.skipped += waiting

    def _is_table(self, block: Block) -> bool:
        """A preamble's names and values also stand in rows."""
        sample = block.rows[:200]
        shapes = [self.kinds[row].strip() for row in sample]
        if not block.head:
            is_pairs = shapes[0][0] == TEXT and len(_VALUE.findall(shapes[0])) < 2
            return len(sample) >= 3 and not is_pairs and len(set(shapes)) <= len(shapes) / 3 and len(shapes[0]) > 1
        top = block.head[0]
        is_narrow = len(shapes[0]) == 1 and any(len(kinds.strip()) > 1 for kinds in self.kinds[max(0, top - 50) : top])
        if (block.is_head_guessed and len(sample) < 2) or (is_narrow and len(sample) < _LEAST_LISTED):
            return False
        names = [text for row in [*block.head, *sample] for text in cells_of(self.rows[row].lstrip(BETWEEN_CELLS))[:1]]
        if 2 * sum(name.endswith(":") for name in names) >= len(names):
            return False
        if sum(shape[0] == TEXT and len(_VALUE.findall(shape)) <= 1 for shape in shapes) < 0.8 * len(shapes):
            return True
        has_neighbour = top > 0 and len(self._filled(top - 1)) > 1
        is_alone = not has_neighbour and not any(map(self._has_values, range(block.rows[-1] + 1, len(self.rows))))
        is_even = max(map(shapes.count, shapes)) >= 0.8 * len(shapes) and not block.skipped
        is_wide = len(self._filled(block.head[-1])) > 3
        return is_alone or is_wide or (is_even and len(sample) >= (_LEAST_LISTED if has_neighbour else 2))

    def _list_of_words(self) -> Block | None:
        rows = list(self._with_cells())
        widest = max((len(self._filled(row)) for row in rows[:50]), default=0)
        rows = rows[next((at for at, row in enumerate(rows) if len(self._filled(row)) >= min(2, widest)), 0) :]
        if (
            len(rows) < (2 if widest > 1 else 4)
            or set(self.kinds[rows[0]]) - {TEXT, EMPTY}
            or len(self._filled(rows[0])) < widest - 1
        ):
            return None
        is_labelled = cells_of(self.rows[rows[0]].lstrip(BETWEEN_CELLS))[0].endswith(":")
        is_report = len(self._filled(rows[0])) < widest and rows[-1] - rows[0] >= len(rows)
        return None if is_labelled or is_report else Block(rows[:1], rows[1:])

    def _with_cells(self) -> Iterator[int]:
        return (at for at, kinds in enumerate(self.kinds) if kinds)

    def _is_regular(self, block: Block) -> bool:
        """No gap, and as many names as columns: nothing suggests a preamble."""
        width = len(self.kinds[block.head[0]])
        is_unbroken = block.rows[-1] - block.head[0] == len(block.rows)
        return is_unbroken and width > 2 and all(len(self.kinds[row]) <= width for row in block.rows[:200])
