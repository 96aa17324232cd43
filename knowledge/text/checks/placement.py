"""Figures that the source has, but gives to another step, material, sample, row or column.

A figure is doubted only on two signs together: the sentence names what another figure of the source belongs to, and it
does not name what this one belongs to, at any of the places where it stands.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from knowledge.text.checks.names import names_in
from knowledge.text.checks.reading import Doubt, Reading, reading_of
from knowledge.text.checks.tables import Cell, cells_of
from knowledge.text.checks.ties import HOLDING, Tie, action_tie, group_tie, material_tie, sample_tie
from knowledge.text.checks.words import VAGUE, words_of
from knowledge.text.figures import says_the_same
from knowledge.text.folding import one_line
from knowledge.text.prose.owners import kind_of
from knowledge.text.prose.values import MEASURE_OF_SETTING
from knowledge.text.quantities import Quantity
from knowledge.text.source_cache import SourceCache
from knowledge.text.units import scale_of

_AMOUNTS = ("mass", "volume", "amount", "concentration")
_FIRING = words_of("calcine anneal sinter fire bake pyrolyze carbonize reflux 焼成 焼結 仮焼 アニール")
_HEATING = words_of("heat treat 加熱 熱処理")
_CLAUSE_BREAK = re.compile(r";|, |、| and | while | whereas | but | versus | vs\.? | against | compared ")
_COMPARED = re.compile(r"(?:[Cc]ompared (?:with|to)|[Uu]nlike|[Ii]n contrast to) [^,\d]*\S*,")
# A figure that stands in more places than this belongs to nothing in particular.
_MOST_PLACES = 40
_MOST_RIVALS = 3000


class _Place(NamedTuple):
    source: int
    reading: Reading
    figure: Quantity

    def tie(self, read: Callable[[Reading, Quantity], Tie]) -> Tie:
        known = _ties(self.reading.written)
        if (key := (read, self.figure.start)) not in known:
            known[key] = read(self.reading, self.figure)
        return known[key]

    @property
    def cell(self) -> Cell | None:
        cells = cells_of(self.reading.written).get(self.figure.start, ())
        return next((cell for cell in cells if cell.figure is self.figure), None)


_ties: SourceCache[dict[object, Tie]] = SourceCache(lambda text: {})


def misplaced_figures(sentence: str, sources: Sequence[str]) -> list[Doubt]:
    """Each doubt quotes the place that the sentence seems to speak of."""
    said = Reading(_COMPARED.sub(lambda found: " " * len(found[0]), sentence))
    figures = [one for one in said.figures if not one.is_tolerance]
    places = [
        _Place(at, reading, figure)
        for at, reading in enumerate(map(reading_of, sources) if figures else ())
        for figure in reading.figures
    ]
    doubts = []
    for figure in figures:
        same = [place for place in places if says_the_same(figure, place.figure)]
        if 0 < len(same) <= _MOST_PLACES and (rival := _rival(said, figure, same, places)):
            cell = rival.cell
            quote = one_line(cell.wording) if cell else rival.reading.quote(rival.figure.start)
            doubts.append(Doubt(one_line(sentence[figure.start : figure.end]), quote, rival.source, rival.figure.start))
    return list({doubt.subject: doubt for doubt in doubts}.values())


def _rival(said: Reading, figure: Quantity, same: list[_Place], places: list[_Place]) -> _Place | None:
    in_tables, in_prose = ([place for place in same if bool(place.cell) == wanted] for wanted in (True, False))
    starts = {(place.source, place.figure.start) for place in same}
    others = [place for place in places if (place.source, place.figure.start) not in starts][:_MOST_RIVALS]
    if in_tables:
        return _in_table(said, figure, in_tables, in_prose, others)
    if not figure.unit:
        return _of_sample(said, figure, same, [place for place in others if not place.figure.unit and not place.cell])
    dimension = _dimension(figure)
    # A bare number that happens to be equal says nothing for a figure with a unit.
    same = [place for place in same if place.figure.unit] or same
    others = [place for place in others if place.figure.unit and not place.cell]
    alike = [place for place in others if _dimension(place.figure) == dimension]
    if dimension in MEASURE_OF_SETTING:
        return _of_action(said, figure, same, alike) or _of_sample(said, figure, same, alike)
    if kind_of(dimension) in _AMOUNTS:
        amounts = [place for place in others if kind_of(_dimension(place.figure)) in _AMOUNTS]
        return _of_material(said, figure, same, [*alike, *amounts]) or _of_group(said, figure, same, alike)
    return _of_sample(said, figure, same, alike) or _of_group(said, figure, same, alike)


def _dimension(figure: Quantity) -> str:
    return _dimension_of_unit(figure.unit) if figure.unit else ""


@cache
def _dimension_of_unit(unit: tuple[tuple[str, int], ...]) -> str:
    return scale_of(unit).dimension


def _of_action(said: Reading, figure: Quantity, same: list[_Place], others: list[_Place]) -> _Place | None:
    named = action_tie(said, figure).own
    named = named - HOLDING or named
    fitting = named | (_FIRING if named & (_HEATING | HOLDING) else set()) | (HOLDING if named & HOLDING else set())
    ties = [place.tie(action_tie) for place in same]
    if not named or any(not tie.own or tie.shared & fitting for tie in ties):
        return None
    return next((place for place in others if place.tie(action_tie).own & named), None)


def _of_material(said: Reading, figure: Quantity, same: list[_Place], others: list[_Place]) -> _Place | None:
    is_alone = all(one.start == figure.start for one in said.figures if one.unit)
    named = (material_tie(said, figure).shared or (said.words if is_alone else frozenset())) - VAGUE
    ties = [place.tie(material_tie) for place in same]
    if not all(tie.own for tie in ties):
        return None

    def is_better(rival: frozenset[str], tie: Tie) -> bool:
        return bool(named & rival - tie.shared) and not named & tie.shared - rival

    rivals = (place for place in others if all(is_better(place.tie(material_tie).own, tie) for tie in ties))
    return max(rivals, key=lambda place: len(named & place.tie(material_tie).own), default=None)


def _of_group(said: Reading, figure: Quantity, same: list[_Place], others: list[_Place]) -> _Place | None:
    """Only within the one sentence that has the figure, and sets two groups side by side."""
    if same[1:] or not (own := same[0].tie(group_tie).own):
        return None
    start, end = same[0].reading.sentence_at(same[0].figure.start)
    named = _words_around(said, figure)[1]
    beside = (place for place in others if place.source == same[0].source and start <= place.figure.start < end)
    return next(
        (one for one in beside if named & (rival := one.tie(group_tie).own) - own and not named & own - rival), None
    )


def _of_sample(said: Reading, figure: Quantity, same: list[_Place], others: list[_Place]) -> _Place | None:
    if not any(names_in(said.text, 0, len(said.text))):
        return None
    named, ties = sample_tie(said, figure), [place.tie(sample_tie) for place in same]
    if not named.own or any(not tie.own or tie.shared & named.shared for tie in ties):
        return None

    def is_parallel(place: _Place) -> bool:
        """The same thing is said of the other sample: in the same sentence, or in much the same words."""
        theirs = words_of(place.reading.text[slice(*(span := place.reading.sentence_at(place.figure.start)))])
        if any(one.source == place.source and span[0] <= one.figure.start < span[1] for one in same):
            return True
        shared = (
            {word for word in said.words & theirs if word.isalpha()}
            - VAGUE
            - words_of(said.text[figure.start : figure.end])
        )
        return any(
            shared & words_of(one.reading.text[slice(*one.reading.sentence_at(one.figure.start))]) for one in same
        )

    return next((place for place in others if place.tie(sample_tie).own & named.own and is_parallel(place)), None)


def _in_table(
    said: Reading, figure: Quantity, same: list[_Place], in_prose: list[_Place], others: list[_Place]
) -> _Place | None:
    near, whole = _words_around(said, figure)
    cells = [cell for place in same if (cell := place.cell)]
    written = words_of(said.text[figure.start : figure.end])
    is_a_name = any(cell.is_label and written <= cell.row | cell.column for cell in cells)
    if is_a_name and len({one.start for one in said.figures}) > 1:
        return None
    rivals = [(place, cell) for place in others if (cell := place.cell) and not cell.is_label]
    rivals = [
        pair for pair in rivals if not (figure.unit and pair[1].figure.unit) or _kind(pair[1].figure) == _kind(figure)
    ]
    rows = near if any(cell.row and cell.row_in(near) <= near for _, cell in rivals) else whole
    columns = near if any(cell.column and cell.column <= near for _, cell in rivals) else whole

    def standing(cell: Cell) -> float:
        return _fit(cell.row_in(rows), rows) + _fit(cell.column, columns)

    def beats(rival: Cell, cell: Cell) -> bool:
        by_row, by_column = (
            _lead(rival.row_in(rows), cell.row_in(rows), rows),
            _lead(rival.column, cell.column, columns),
        )
        if rival.table != cell.table:
            return standing(rival) > max(standing(cell), 1) and _fit(rival.row_in(rows), rows) == 1
        return min(by_row, by_column) >= 0 and max(by_row, by_column) > 0

    winners = [(place, rival) for place, rival in rivals if all(beats(rival, cell) for cell in cells)]
    if not winners:
        return None
    place, best = max(winners, key=lambda pair: standing(pair[1]))
    spoken_of = (best.row & rows) | (best.column & columns)
    sentences = (words_of(one.reading.text[slice(*one.reading.sentence_at(one.figure.start))]) for one in in_prose)
    return None if any(spoken_of <= words for words in sentences) else place


def _fit(label: frozenset[str], words: frozenset[str]) -> float:
    return len(label & words) / len(label) if label else 0


def _lead(rival: frozenset[str], own: frozenset[str], words: frozenset[str]) -> int:
    """1 if the words name the rival label and not the own one, -1 if they speak for the own one, and else 0."""
    if rival == own:
        return 0
    if words & own - rival:
        return 1 if rival <= words and _fit(own, words) <= 0.5 and words & rival - own else -1
    if own <= words and not rival <= words:
        return -1
    is_named = _fit(rival, words) >= 0.5 if words & rival - own else bool(rival) and rival <= words
    return 1 if is_named else -1


def _words_around(said: Reading, figure: Quantity) -> tuple[frozenset[str], frozenset[str]]:
    """Of the figure's own clause and of the whole sentence, without the figure's number."""
    number = re.compile(r"[-+\d.,]*").match(said.text, figure.start, figure.end)
    end = number.end() if number else figure.start
    text = said.text[: figure.start] + " " * (end - figure.start) + said.text[end:]
    if len({one.start for one in said.figures if not one.is_tolerance}) == 1:
        return words_of(text), words_of(text)
    edges = [0, *(found.end() for found in _CLAUSE_BREAK.finditer(text)), len(text)]
    start, stop = max(at for at in edges if at <= figure.start), min(at for at in edges if at >= figure.end)
    return words_of(text[start:stop]), words_of(text)


def figure_instead(sentence: str, written: str, sources: Sequence[str]) -> Doubt:
    """For a figure that no source has: the place with one of its kind that shares most words with the sentence."""
    said, best, most = Reading(sentence), Doubt(written, ""), 0
    kinds = {_kind(one) for one in said.figures if one_line(sentence[one.start : one.end]) == written}
    # Its unit would match any figure of the kind.
    named = said.words - {word for word in words_of(written) if word.isalpha()}
    for position, reading in enumerate(map(reading_of, sources)):
        for span, words in zip(reading.sentences, reading.sentence_words, strict=True):
            if len(named & words) > most and (
                alike := [one for one in reading.figures_in(span) if _kind(one) in kinds]
            ):
                best, most = Doubt(written, reading.quote(alike[0].start), position, alike[0].start), len(named & words)
    return best


def _kind(figure: Quantity) -> str:
    return kind_of(_dimension(figure)) or _dimension(figure)
