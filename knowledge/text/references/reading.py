"""Telling a bibliography file from others, and reading it."""

import re
from collections import Counter
from typing import Any
from urllib.parse import unquote

from knowledge.messages import say
from knowledge.refusals import Refusal
from knowledge.text.json_text import read_json
from knowledge.text.references.fields import Entry, Fields, Library, cleaned, identities, label, made_up_key

LARGEST_FILE = 50 * 2**20
MOST_ENTRIES = 50_000
SUFFIXES = (".bib", ".bibtex", ".biblatex", ".ris", ".json")

_CSL_JSON = re.compile(
    r'\s*\[\s*\{(?=.*"type"\s*:)(?=.*"(?:issued|container-title|citation-key|DOI|family)"\s*:)', re.DOTALL
)
_RIS_TYPES = {
    "JOUR": "article-journal",
    "EJOUR": "article-journal",
    "CONF": "paper-conference",
    "CPAPER": "paper-conference",
    "CHAP": "chapter",
    "BOOK": "book",
    "THES": "thesis",
    "RPRT": "report",
    "ELEC": "webpage",
    "PAT": "patent",
    "DATA": "dataset",
}
_RIS_TAGS = {
    "title": ("TI", "T1", "BT"), "container-title": ("T2", "JF", "JO", "JA", "J2"), "volume": ("VL",), "issue": ("IS",),
    "edition": ("ET",), "publisher": ("PB",), "publisher-place": ("CY",), "DOI": ("DO",), "URL": ("UR",),
    "abstract": ("AB", "N2"), "issued": ("PY", "Y1", "DA"),
}  # fmt: skip


def is_bibliography(name: str, opening: str) -> bool:
    return name.lower().endswith(SUFFIXES) and (
        not name.lower().endswith(".json") or bool(_CSL_JSON.match(opening[:20_000]))
    )


def read_library(name: str, text: str) -> Library:
    """Each entry has a key of its own. An entry that the file repeats is given once."""
    if max(text.count("\n@"), text.count("\nTY  -")) > MOST_ENTRIES:
        raise _too_many()
    if name.lower().endswith(".json"):
        library = _read_csl_json(text)
    elif name.lower().endswith(".ris"):
        library = _read_ris(text)
    else:
        from knowledge.text.references.bibtex import read_bibtex

        library = read_bibtex(text)
    if len(library.entries) > MOST_ENTRIES:
        raise _too_many()
    by_key: dict[str, Entry] = {}
    uses: Counter[str] = Counter()
    for number, entry in enumerate(library.entries, 1):
        if not label(entry.fields) and not entry.fields.get("DOI"):
            library.problems.append(f"entry {entry.fields.get('id', number)}: it has no title, author or DOI")
            continue
        key = entry.fields["id"] = entry.fields.get("id") or made_up_key(entry.fields)
        if (first := by_key.get(key.lower())) and _is_repeat(first.fields, entry.fields):
            library.repeats += 1
            continue
        while entry.fields["id"].lower() in by_key:
            uses[key] += 1
            entry.fields["id"] = f"{key}-{uses[key] + 1}"
        library.renamed += [entry.fields["id"]] if first else []
        by_key[entry.fields["id"].lower()] = entry
    library.entries = list(by_key.values())
    return library


def _is_repeat(one: Fields, other: Fields) -> bool:
    return label(one) == label(other) and identities(one)[:1] == identities(other)[:1]


def _too_many() -> Refusal:
    return Refusal("TOO_LARGE", say("A bibliography has at most {most:,} entries. Split it.", most=MOST_ENTRIES))


def _read_csl_json(text: str) -> Library:
    try:
        items = read_json(text, "the bibliography")
    except ValueError as error:
        return Library(problems=[f"it is not valid JSON ({error})"])
    library = Library()
    for number, item in enumerate(items, 1):
        if isinstance(item, dict):
            key = item.get("citation-key") or item.get("id")
            # Zotero's own export gives an address or a row number, which nobody cites by.
            is_key = isinstance(key, str) and "/" not in key and not key.isdigit()
            library.entries.append(Entry(cleaned(item | {"id": key if is_key else ""})))
        else:
            library.problems.append(f"entry {number}: it is not a JSON object")
    return library


def _read_ris(text: str) -> Library:
    import rispy

    lists = ["AU", "A1", "A2", "ED", "L1", "UR", "AB"]
    text = re.sub(r"(?m)^([A-Z][A-Z0-9]) -( |$)", r"\1  - ", text)
    # Without its last line, a record would take in the next one's authors.
    first, *others = re.split(r"(?m)^(?=TY  -)", text)
    text = first + "".join(
        one if re.search(r"(?m)^ER  -", one) or one is others[-1] else f"{one}ER  - \n" for one in others
    )
    tags = {tag for names in _RIS_TAGS.values() for tag in names} | {"TY", "ER", "SP", "EP", "C7", "ID", "UK", *lists}
    records = rispy.loads(text, mapping={tag: tag for tag in tags}, list_tags=lists, skip_unknown_tags=True)
    library = Library(list(map(_ris_entry, records)))
    if missing := len(re.findall(r"(?m)^TY  -", text)) - len(records):
        library.problems.append(f"{missing} of its entries: no line `ER  -` ends them")
    return library


def _ris_entry(record: dict[str, Any]) -> Entry:
    record["AB"] = " ".join(record.get("AB", ()))
    fields: Fields = {name: next(filter(None, map(record.get, tags)), "") for name, tags in _RIS_TAGS.items()}
    pages = "-".join(filter(None, (record.get("SP") or record.get("C7"), record.get("EP"))))
    # Databases put their own record numbers under ID, and reference managers the citation key.
    key = record.get("ID", "") if re.match(r"[^\W\d]{2,}[-_:]?\d{4}(?!\d)", record.get("ID", "")) else ""
    fields |= {"id": key, "type": _RIS_TYPES.get(record.get("TY", ""), "document"), "page": pages}
    fields |= {"author": record.get("AU") or record.get("A1"), "editor": record.get("ED") or record.get("A2")}
    return Entry(cleaned(fields), [unquote(path) for path in record.get("L1", ()) if not path.startswith("http")])
