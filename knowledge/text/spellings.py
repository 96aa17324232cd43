"""The other ways in which the unit of a quantity in a query may be written in a note."""

from functools import lru_cache
from typing import NamedTuple

from knowledge.text import tokens
from knowledge.text.quantities import read_quantities
from knowledge.text.units import Unit, spellings_of


class Spelled(NamedTuple):
    """As search terms. `written` is the query's own spelling, which is also among `units`."""

    number: str
    written: tuple[str, ...]
    units: tuple[tuple[str, ...], ...]


def spelled_quantities(query: str) -> list[Spelled]:
    found = []
    for quantity in read_quantities(query) if any(map(str.isdigit, query)) else ():
        terms = tokens.terms(query[quantity.start : quantity.end])
        numbers = [at for at, term in enumerate(terms) if term[0].isdigit()]
        units = _terms_of(quantity.unit)
        if numbers and (written := tuple(terms[numbers[-1] + 1 :])) and units:
            found.append(Spelled(terms[numbers[-1]], written, tuple(dict.fromkeys((written, *units)))))
    return list(dict.fromkeys(found))


@lru_cache(maxsize=256)
def _terms_of(unit: Unit) -> tuple[tuple[str, ...], ...]:
    spelled = (tuple(tokens.terms(spelling)) for spelling in spellings_of(unit))
    return tuple(dict.fromkeys(filter(None, spelled)))
