"""Reading a sentence against the answer that a table gives."""

import re
from collections.abc import Sequence

import numpy as np

from knowledge.text.figures import missing_figures
from knowledge.text.folding import clip
from knowledge.text.quantities import Quantity, read_quantities
from knowledge.text.tables.table import Column, Table, known_unit
from knowledge.text.units import scale_of

_WIDEST_ROUNDING = 0.05
_ROWS_TOLD = 4


def told(answer: Table) -> str:
    """Its first rows, in words."""
    rows = (
        ", ".join(f"{one.name} = {one.shown(one.values[at])} {one.unit}".strip() for one in answer.columns[:12])
        for at in range(min(len(answer.rows), _ROWS_TOLD))
    )
    return clip("; ".join(rows) + "; …" * (len(answer.rows) > _ROWS_TOLD), 500)


def figures_not_in(sentence: str, answers: Sequence[Table], texts: Sequence[str]) -> list[str]:
    """Those that are in no answer, rounded or converted, and in none of the texts."""
    columns = [column for answer in answers for column in answer.columns]
    worded = [column.title for column in columns]
    worded += [column.shown(value) for column in columns if column.type != "number" for value in column.values[:200]]
    numbers = [column for column in columns if column.type == "number"]
    return [
        figure
        for figure in missing_figures(sentence, [*texts, "\n".join(worded)])
        if not all(any(_holds(column, one) for column in numbers) for one in read_quantities(figure))
    ]


def _holds(column: Column, figure: Quantity) -> bool:
    values, unit = column.values, known_unit(column.unit)
    if figure.unit and re.match(r"row$|row of |count$|count\(", column.name):
        return False
    if unit and figure.unit:
        own, written = scale_of(unit), scale_of(figure.unit)
        if own.dimension != written.dimension:
            return False
        values = (
            values * own.factor + (0 if figure.is_tolerance or column.is_difference else own.offset - written.offset)
        ) / written.factor
    margin = min(figure.precision / 2, abs(figure.value) * _WIDEST_ROUNDING or np.inf)
    return bool(np.any(np.abs(values - figure.value) <= margin * (1 + 1e-9)))
