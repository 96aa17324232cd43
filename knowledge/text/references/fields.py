"""A reference is a CSL-JSON item, whose `id` is its citation key."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from knowledge.text.decoding import storable
from knowledge.text.folding import clip, fold, one_line
from knowledge.text.tokens import STOP_WORDS

Fields = dict[str, Any]

TEXTS = (
    "type",
    "title",
    "container-title",
    "volume",
    "issue",
    "page",
    "edition",
    "publisher",
    "publisher-place",
    "DOI",
    "ISBN",
    "URL",
    "abstract",
)
NAMES = ("author", "editor")
DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"“”|]+")

_MOST_NAMES = 500
_LONGEST_FIELD, _LONGEST_ABSTRACT, _LONGEST_KEY = 1000, 20_000, 150
_SHORTEST_TELLING_TITLE = 15
_PARTICLES = frozenset(
    {"da", "de", "del", "della", "der", "den", "di", "do", "dos", "du", "la", "le", "ten", "ter", "van", "von"}
)
_INITIALS = re.compile(r"(?:[A-Z]\.?-?){1,3}")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")


@dataclass
class Entry:
    """One entry of a bibliography file, with the paths of the files that it names."""

    fields: Fields
    files: list[str] = field(default_factory=list)


@dataclass
class Library:
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """One for each entry that could not be read, with its place and the cause."""
    repeats: int = 0
    renamed: list[str] = field(default_factory=list)
    """The keys of the entries whose own key another had already."""


def cleaned(given: Fields) -> Fields:
    """Only the fields that we keep, each in its one form and of bounded length."""
    texts = {
        name: _text(given.get(name), _LONGEST_ABSTRACT if name == "abstract" else _LONGEST_FIELD) for name in TEXTS
    }
    texts["DOI"] = doi_in(texts["DOI"]) or (doi_in(texts["URL"]) if "doi.org/" in texts["URL"] else "")
    names = {role: _names(given.get(role)) for role in NAMES}
    key = re.sub(r"[\s\[\];,@|]+", "-", _text(given.get("id"), _LONGEST_KEY)).strip("-")
    fields = {"id": key, **texts, **names, "issued": issued(str(given.get("issued") or ""))}
    return {name: value for name, value in fields.items() if value}


def _text(value: object, length: int) -> str:
    value = value[0] if isinstance(value, list) and value else value
    return clip(storable(str(value)), length) if isinstance(value, str | int) else ""


def _names(people: object) -> list[dict[str, str]]:
    names = []
    for one in people[:_MOST_NAMES] if isinstance(people, list) else ():
        parts = one if isinstance(one, dict) else person(str(one))
        family = " ".join(
            _text(parts.get(part), 200) for part in ("dropping-particle", "non-dropping-particle", "family")
        )
        name = {
            "family": family.strip() or _text(parts.get("literal") or parts.get("name"), 200),
            "given": _text(parts.get("given"), 200),
        }
        if name["family"]:
            names.append({part: text for part, text in name.items() if text})
    return names


def person(name: str) -> dict[str, str]:
    """From `Silva, Ana`, `Ana da Silva` or `Silva AB`."""
    family, comma, given = (part.strip() for part in one_line(name).partition(","))
    words = family.split()
    if comma or len(words) < 2:
        return {"family": family, "given": given}
    if _INITIALS.fullmatch(words[-1]) and not _INITIALS.fullmatch(words[0]):
        return {
            "family": " ".join(words[:-1]),
            "given": " ".join(f"{letter}." for letter in words[-1] if letter.isalpha()),
        }
    start = next((at for at, word in enumerate(words) if at and word in _PARTICLES), len(words) - 1)
    return {"family": " ".join(words[start:]), "given": " ".join(words[:start])}


def issued(date: str) -> Fields:
    return {"date-parts": [[int(year[0])]]} if (year := _YEAR.search(date)) else {}


def doi_in(text: str) -> str:
    doi = found[0].rstrip(".,;:") if (found := DOI.search(unquote(text))) else ""
    while doi.endswith((")", "]")) and doi.count(doi[-1]) > doi.count("(" if doi[-1] == ")" else "["):
        doi = doi[:-1].rstrip(".,;:")
    return doi


def year_of(fields: Fields) -> int | None:
    return int(fields["issued"]["date-parts"][0][0]) if fields.get("issued") else None


def authors_of(fields: Fields) -> list[dict[str, str]]:
    return list(fields.get("author") or fields.get("editor") or ())


def written_name(name: dict[str, str]) -> str:
    return ", ".join(filter(None, (name["family"], name.get("given"))))


def label(fields: Fields) -> str:
    """As in `Zhang et al. 2016, Two-phase composites`."""
    families = [name["family"] for name in authors_of(fields)]
    who = f"{families[0]} et al." if families[2:] else " and ".join(families)
    return ", ".join(filter(None, (f"{who} {year_of(fields) or ''}".strip(), fields.get("title"))))


def made_up_key(fields: Fields) -> str:
    """As in `zhang2016two`."""
    family = "".join(filter(str.isalnum, fold("".join(name["family"] for name in authors_of(fields)[:1]))))
    word = next((word for word in re.findall(r"\w+", fold(fields.get("title", ""))) if word not in STOP_WORDS), "")
    return f"{family[:30]}{year_of(fields) or ''}{word[:20]}" or "untitled"


def identities(fields: Fields) -> list[str]:
    """What two references to one work share, the surest first."""
    doi, title = fields.get("DOI", "").lower(), "".join(filter(str.isalnum, fold(fields.get("title", ""))))
    return [f"doi {doi}"] * bool(doi) + [f"title {title}"] * (len(title) >= _SHORTEST_TELLING_TITLE)


def may_be_one_work(one: Fields, other: Fields) -> bool:
    """For two that share a title or a file. A preprint or an online issue can be a year early."""
    if one.get("DOI") and other.get("DOI"):
        return bool(one["DOI"].lower() == other["DOI"].lower())
    first, second = year_of(one), year_of(other)
    return not (first and second) or abs(first - second) <= 1


def have_other_authors(one: Fields, other: Fields) -> bool:
    families = [{fold(name["family"]) for name in authors_of(fields)} for fields in (one, other)]
    return all(families) and not families[0] & families[1]


def have_other_titles(one: Fields, other: Fields) -> bool:
    words = [set(re.findall(r"\w+", fold(fields.get("title", "")))) - STOP_WORDS for fields in (one, other)]
    return min(map(len, words)) >= 3 and 3 * len(words[0] & words[1]) < min(map(len, words))
