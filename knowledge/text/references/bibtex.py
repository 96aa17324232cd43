"""BibTeX and BibLaTeX, read and written."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names
from pylatexenc.latex2text import LatexNodes2Text, get_default_latex_context_db

from knowledge.text.folding import clip
from knowledge.text.references.fields import NAMES, Entry, Fields, Library, cleaned, written_name, year_of
from knowledge.text.scripts import subscript, superscript

# Where several stand for one type, the first is written.
_TYPES = {
    "article": "article-journal", "inproceedings": "paper-conference", "conference": "paper-conference",
    "incollection": "chapter", "inbook": "chapter", "book_section": "chapter", "book": "book", "collection": "book",
    "proceedings": "book", "phdthesis": "thesis", "mastersthesis": "thesis", "thesis": "thesis", "techreport": "report",
    "report": "report", "online": "webpage", "web_page": "webpage", "unpublished": "manuscript", "patent": "patent",
    "dataset": "dataset", "software": "software", "misc": "document",
}  # fmt: skip
_FIELDS = {
    "title": ("title",),
    "container-title": ("journal", "journaltitle", "booktitle"),
    "volume": ("volume",),
    "issue": ("number", "issue"),
    "page": ("pages",),
    "edition": ("edition",),
    "publisher": ("publisher", "institution", "school", "organization"),
    "publisher-place": ("address", "location"),
    "ISBN": ("isbn",),
    "abstract": ("abstract",),
}
_VERBATIM = {"DOI": "doi", "URL": "url"}
_SCRIPT = re.compile(r"\\text(super|sub)script\{([^{}\\]*)\}|\$([_^])\{?([^{}$\\]*)\}?\$")
_IN_MATH = re.compile(r"([_^])(?:\{([^{}$\\]*)\}|([^{}$\\ ]))")
_MACRO = re.compile(r"\\([A-Za-z]+)(?![A-Za-z])(\{\}| ?)(?=(\{?))")
# pylatexenc drops what it does not know.
_MACROS = {
    "textminus": "−", "textless": "<", "textgreater": ">", "micro": "µ", "nano": "n",
    "milli": "m", "centi": "c", "kilo": "k", "mega": "M", "giga": "G", "meter": "m", "metre": "m", "gram": "g",
    "liter": "L", "litre": "L", "second": "s", "kelvin": "K", "celsius": "°C", "degreeCelsius": "°C", "pascal": "Pa",
    "percent": r"\%", "per": "/",
}  # fmt: skip
_SWITCHES = ("it", "bf", "em", "rm", "sc", "sl", "tt", "sf", "relax", "protect", "itshape", "bfseries", "upshape")
_KNOWN = get_default_latex_context_db()
_SPECIAL = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"} | {
    one: f"\\{one}" for one in "{}$&#%_"
}
_FILE = re.compile(
    r"(?:^|(?<=[:;]))((?:[A-Za-z]\\?:)?(?:[^:;\\]|\\.)+?\.(?:pdf|docx|html?|epub|pptx))(?=$|[:;])", re.IGNORECASE
)

# They warn of each odd entry, which the import's summary names in its own words.
for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).setLevel(logging.ERROR)


def read_bibtex(text: str) -> Library:
    parsed, library = parse_string(text), Library()
    strings = {one.key.lower(): one.value for one in parsed.strings}
    by_key = {entry.key: entry for entry in parsed.entries}
    for block in parsed.blocks:
        # An entry that repeats a key or a field is whole all the same, but the library leaves it unprocessed.
        inner = block.ignore_error_block if isinstance(block, model.ParsingFailedBlock) else block
        if isinstance(inner, model.Entry):
            values = _values(inner, strings)
            parent = by_key.get(values.get("crossref", ""))
            inherited = _values(parent, strings) if parent else {}
            library.entries.append(_entry(inner, {"booktitle": inherited.pop("title", "")} | inherited | values))
        elif isinstance(block, model.ParsingFailedBlock) and not isinstance(inner, model.String):
            line, opening = (block.start_line or 0) + 1, clip(block.raw or "", 50)
            library.problems.append(f"line {line} ({opening}): its braces, quotes or commas do not match")
    return library


def _values(entry: model.Entry, strings: dict[str, str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for one in entry.fields:
        written = str(one.value).strip()
        is_enclosed = one.enclosing is None and written[:1] + written[-1:] in ("{}", '""') and _is_one_group(written)
        values.setdefault(one.key.lower(), written[1:-1] if is_enclosed else _joined(written, strings))
    return values


def _is_one_group(text: str) -> bool:
    depth = 0
    for at, character in enumerate(text):
        depth += (character == "{") - (character == "}")
        if not depth and text[0] == "{":
            return at == len(text) - 1
    return False


def _joined(value: str, strings: dict[str, str]) -> str:
    """As in `jacs # " Letters"`."""
    parts = [part.strip() for part in value.split(" # ")]
    if not all(part.lower() in strings or part[:1] + part[-1:] in ("{}", '""') for part in parts) or len(parts) < 2:
        return value
    return "".join(strings.get(part.lower(), part[1:-1]) for part in parts)


def _entry(entry: model.Entry, values: dict[str, str]) -> Entry:
    fields: Fields = {name: _plain(next(filter(None, map(values.get, keys)), "")) for name, keys in _FIELDS.items()}
    fields |= {name: re.sub(r"[\\{}]", "", values.get(key, "")) for name, key in _VERBATIM.items()}
    fields |= {
        role: [_name(one) for one in split_multiple_persons_names(values.get(role, "")) if one != "others"]
        for role in NAMES
    }
    fields |= {
        "id": entry.key,
        "type": _TYPES.get(entry.entry_type.lower(), "document"),
        "issued": values.get("year") or values.get("date"),
    }
    fields["page"] = fields["page"].replace("–", "-")
    files = ";".join(values.get(key, "") for key in ("file", "pdf", "local-url"))
    return Entry(cleaned(fields), [_path(path) for path in _FILE.findall(files)])


def _path(written: str) -> str:
    written = unquote(written) if written.startswith("//") else written
    return (
        re.sub(r"\{?\\([:;_&#%])\}?", r"\1", written)
        .replace("$\\backslash$", "/")
        .replace("\\\\", "/")
        .replace("\\", "/")
    )


def _name(written: str) -> dict[str, str]:
    if "family=" in written:
        named = dict(re.findall(r"(\w+)=([^,]*)", _plain(written)))
        return {"family": f"{named.get('prefix', '')} {named['family']}", "given": named.get("given", "")}
    parts = parse_single_name_into_parts(written, strict=False)
    return {
        "family": _plain(" ".join([*parts.von, *parts.last])),
        "given": _plain(", ".join([" ".join(parts.first), *parts.jr])),
    }


def _macro(found: re.Match[str]) -> str:
    if found[1] in _MACROS:
        return _MACROS[found[1]]
    is_handled = found[3] or found[1] in _SWITCHES or _KNOWN.get_macro_spec(found[1])
    return found[0] if is_handled else found[1] + found[2]


def _scripts_in(math: re.Match[str]) -> str:
    text = re.sub(r"\^\{?\\circ\}?", "°", math[0])
    return _IN_MATH.sub(lambda one: (superscript if one[1] == "^" else subscript)(one[2] or one[3] or ""), text)


def _plain(latex: str) -> str:
    latex = re.sub(r"(?<![^\s(])~(?=\d)", "∼", latex)
    if "\\" not in latex and "$" not in latex:
        return re.sub("[{}]", "", latex).replace("---", "—").replace("--", "–").replace("~", " ")
    latex = _SCRIPT.sub(
        lambda found: (superscript if (found[1] or found[3]) in ("super", "^") else subscript)(
            found[2] or found[4] or ""
        ),
        latex,
    )
    latex = re.sub(r"\\(?:SI|qty)\{([^{}]*)\}\{", r"\1 {", re.sub(r"(?<!\\)\$[^$]+\$", _scripts_in, latex))
    latex = _MACRO.sub(_macro, latex)
    # In a bibliography a bare percent sign or ampersand is meant as itself, and so is a lone dollar.
    latex = re.sub(r"(?<!\\)([%&])", r"\\\1", latex)
    if len(re.findall(r"(?<!\\)\$", latex)) % 2:
        latex = re.sub(r"(?<!\\)\$", r"\\$", latex)
    try:
        return unicodedata.normalize("NFC", LatexNodes2Text(math_mode="text").latex_to_text(latex)).replace("\xad", "")
    except (RecursionError, LookupError, TypeError, AttributeError, ValueError):
        # A macro without its arguments is no reason to lose the entry.
        return latex


def as_bibtex(references: Iterable[Fields]) -> str:
    return "\n\n".join(map(_written, references))


def _written(fields: Fields) -> str:
    kind = next((name for name, meaning in _TYPES.items() if meaning == fields.get("type")), "misc")
    values = {role: " and ".join(_written_name(name) for name in fields.get(role, ())) for role in NAMES}
    values |= {keys[0]: _escaped(fields.get(name, "")) for name, keys in _FIELDS.items() if name != "abstract"}
    if kind in ("inproceedings", "incollection"):
        values["booktitle"] = values.pop("journal")
    # The second pair of braces keeps the capitals of a formula or a name.
    values |= {
        "title": values["title"] and f"{{{values['title']}}}",
        "pages": re.sub("[-–]+", "--", values["pages"]),
        "year": str(year_of(fields) or ""),
    }
    values |= {key: re.sub(r"[\\{}]", "", fields.get(name, "")) for name, key in _VERBATIM.items()}
    lines = [f"  {name} = {{{value}}}," for name, value in values.items() if value]
    key = re.sub(r"[^\w:./+-]", "", fields["id"])
    return "\n".join([f"@{kind}{{{key},", *lines, "}"])


def _written_name(name: dict[str, str]) -> str:
    written = _escaped(written_name(name))
    return written if name.get("given") and " and " not in written else f"{{{written}}}"


def _escaped(text: str) -> str:
    text = "".join(_SPECIAL.get(character, character) for character in text)
    return (
        text.replace("<sub>", r"\textsubscript{")
        .replace("<sup>", r"\textsuperscript{")
        .replace("</sub>", "}")
        .replace("</sup>", "}")
    )
