"""Scoring the text of papers against their publishers' XML."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

_TAGS = re.compile(r"</?su[bp]>")
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—―−", "-") | {"⋅": "·", "∼": "~"})
_SCRIPTS = {
    "sup": re.compile("<sup>(.*?)</sup>|([⁰¹²³⁴-⁹⁺⁻]+)"),
    "sub": re.compile("<sub>(.*?)</sub>|([₀-₉₊₋]+)"),
}


def folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", _TAGS.sub("", text)).lower().translate(_DASHES).split())


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text)))


def row_key(cells: list[str]) -> tuple[str, ...]:
    """The truth gives a spanning cell once, so blank cells cannot be compared."""
    return tuple(filter(None, (letters(cell) or folded(cell).strip(".") for cell in cells)))


def written_rows(text: str) -> list[tuple[str, ...]]:
    lines = (line for line in text.split("\n") if line.startswith("| "))
    return [key for line in lines if len(key := row_key(re.split(r"(?<!\\)\|", line))) > 1]


def marked_scripts(text: str, kind: str) -> Iterator[tuple[str, str]]:
    for found in _SCRIPTS[kind].finditer(text):
        yield folded(text[max(0, found.start() - 80) : found.start()])[-3:], folded(found[1] or found[2] or "")


def score(pdf: Path, pages: list[str]) -> Counter[str]:
    """Counts, in pairs such as `rows` and `rows found`. Rows of one cell are left out on both sides."""
    truth, text = json.loads(pdf.with_suffix(".json").read_text(encoding="utf-8")), "\n\n".join(pages)
    true = Counter(key for table in truth["tables"] for row in table["rows"] if len(key := row_key(row)) > 1)
    written = Counter(written_rows(text))
    counts = Counter({"rows": true.total(), "rows written": written.total(), "rows found": (true & written).total()})
    sentences, all_letters, flat = truth.get("sentences", []), letters(text), folded(text)
    counts.update(
        {"sentences": len(sentences), "sentences whole": sum(letters(one) in all_letters for one in sentences)}
    )
    for kind in _SCRIPTS:
        marked = Counter(marked_scripts(text, kind))
        wanted = Counter((before[-3:], folded(script)) for before, script in truth.get(kind, []) if letters(script))
        counts.update({"scripts": wanted.total(), "scripts marked": (wanted & marked).total()})
    for context in map(folded, truth.get("minus", [])):
        counts[f"minus {minus_outcome(context, flat)}"] += 1
    return counts


def minus_outcome(context: str, flat: str) -> str:
    at = context.find("-", min(4, context.rfind("-")))
    before, after = re.escape(context[:at]), re.escape(context[at + 1 :])
    for outcome, sign in (("kept", "-"), ("marked", "\ufffd"), ("wrong", "[^|]?")):
        if re.search(f"{before}{sign}{after}", flat):
            return outcome
    return "not located"
