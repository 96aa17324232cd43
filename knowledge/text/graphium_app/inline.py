"""A block's styled text as Markdown. Only a style becomes a mark: what a person typed stays text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from urllib.parse import quote

from knowledge.text.amounts import read_amount
from knowledge.text.folding import one_line
from knowledge.text.graphium_app.catalogue import Target
from knowledge.text.graphium_app.values import Json, as_json, items, mapping, text
from knowledge.text.labels import ROLES
from knowledge.text.plain import escape_markdown

_MARKS = ("bold", "italic", "strike", "code", "superscript", "subscript")
_WORDS = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)
_OPENS_BLOCK = re.compile(r"^(\d{1,9}(?=[.)](?:\s|$))|(?=[-+>=|:]))")
# The colon of `Ca : Co = 3 : 4` parts no name from a value.
_NAMED_VALUE = re.compile(r"([^\W\d_][\w ]{0,40}?)(?<! )(?::\s|：)\s*(?![^=]*=[^=]*[:：])(\S.*)")
_BETWEEN_VALUES = re.compile(r"[,;] +|[、；，]")
_OUR_MARKS = re.compile(r"(?P<code>(`+)(?s:.){1,20000}?\2)|\[\[|::|(?<!\S)#(?=\w)|\[(?=@)")
_ENDS_SENTENCE = re.compile(r"(?:[.!?。！？]|\]\])\s*$")


@dataclass(frozen=True)
class Run:
    wording: str
    marks: frozenset[str] = frozenset()
    role: str = ""
    entity: str = ""
    address: str = ""
    is_mention: bool = False
    is_formula: bool = False


@dataclass(frozen=True)
class Surroundings:
    """`mentioned` finds what an `@name` points at, and `made_in` the note that a labelled thing came from."""

    mentioned: Callable[[str], Target | None]
    made_in: Callable[[str], Target | None]
    cited: Collection[str] = ()
    in_step: bool = False


def read_runs(content: object, kept: Counter[str]) -> list[Run]:
    runs = [run for item in items(content) for run in _runs(item, kept) if run.wording]
    joined = []
    for style, alike in groupby(runs, key=lambda run: replace(run, wording="")):
        is_whole = style.is_mention or style.is_formula
        wordings = [run.wording for run in alike]
        joined += [replace(style, wording=one) for one in (wordings if is_whole else ["".join(wordings)])]
    return joined


def _runs(item: object, kept: Counter[str]) -> Iterator[Run]:
    if not isinstance(item, dict):
        yield Run(text(item))
        return
    props, styles = mapping(item.get("props")), mapping(item.get("styles"))
    if item.get("type") == "link":
        address = text(item.get("href"))
        yield from (replace(run, address=address) for run in read_runs(item.get("content"), kept) or [Run(address)])
    elif item.get("type") == "inlineMath":
        yield Run(one_line(text(props.get("latex"))), is_formula=True)
    elif "text" in item or item.get("type") == "text":
        wording = text(item.get("text"))
        role = next((role for role in ROLES if styles.get(f"inline{role.capitalize()}")), "")
        yield Run(
            wording,
            frozenset(mark for mark in _MARKS if styles.get(mark)),
            role,
            text(styles.get(f"inline{role.capitalize()}")),
            is_mention=wording.startswith("@") and styles.get("textColor") == "blue",
        )
    else:
        kept["inline item of another type"] += 1
        yield from read_runs(item.get("content"), kept) or [Run(as_json(props or item))]


def wording_of(runs: list[Run]) -> str:
    return "".join(f"${run.wording}$" if run.is_formula else run.wording for run in runs)


def plain_text(block: Json) -> str:
    return "" if block.get("type") == "table" else wording_of(read_runs(block.get("content"), Counter()))


def labelled(runs: list[Run], role: str) -> list[Run]:
    """Before the fifth format a label lay on a whole block."""
    return [run if run.role else replace(run, role=role) for run in runs]


def highlighted(runs: list[Run], highlights: list[Json]) -> list[Run]:
    """Labels that lie beside the text. Their offsets go stale with an edit, so their wording is looked for."""
    for highlight in highlights:
        wording, role = text(highlight.get("text")), text(highlight.get("label"))
        if not wording or role not in ROLES or any(run.role and run.wording == wording for run in runs):
            continue
        for position, run in enumerate(runs):
            if wording in run.wording and not (run.role or run.is_mention or run.is_formula):
                before, _, after = run.wording.partition(wording)
                label = replace(run, wording=wording, role=role, entity=wording)
                split = (replace(run, wording=before), label, replace(run, wording=after))
                runs = [*runs[:position], *(one for one in split if one.wording), *runs[position + 1 :]]
                break
    return runs


def lines_of(runs: list[Run], around: Surroundings) -> list[str]:
    parts = [""]
    for (role, _), group in groupby(runs, key=lambda run: (run.role, run.entity)):
        together = list(group)
        for run in together[:1] if role else together:
            piece = _label(role, together, around) if role else _piece(run, parts[-1], around)
            # `![` would embed, a colon on each side would make a field, and a digit would unmake a formula.
            if (parts[-1][-1:], piece[:1]) in (("!", "["), (":", ":")) and not parts[-1].endswith("\\:"):
                parts[-1] = f"{parts[-1][:-1]}\\{parts[-1][-1]}"
            elif (parts[-1][-1:].isdigit() and run.is_formula) or (parts[-1][-1:] == "$" and piece[:1].isdigit()):
                piece = piece if parts[-1].endswith("\\$") else f" {piece}"
            parts.append(piece)
    lines = (line.strip() for line in "".join(parts).split("\n"))
    return [_OPENS_BLOCK.sub(r"\1\\", line) for line in lines if line]


def escaped(wording: str) -> str:
    return escape_markdown(wording).replace("：：", "：&#xFF1A;")


def without_notation(markdown: str) -> str:
    """Ordinary Markdown, in which nothing outside code becomes one of our links, labels or tags."""
    return _OUR_MARKS.sub(lambda found: found["code"] or "".join(f"\\{mark}" for mark in found[0]), markdown)


def field_of(key: str, value: str) -> str:
    shielded = re.sub(r"[\[\]\\]", r"\\\g<0>", one_line(value))
    return f"[{key}:: {shielded}]"


def link_to(address: str, shown: str) -> str:
    destination = quote(address, safe="%/:=&?~#+!$,;'@*")
    return f"[{shown}]({destination})"


def _label(role: str, runs: list[Run], around: Surroundings) -> str:
    wording = wording_of(runs)
    value = wording.strip()
    if not value:
        return wording
    target = around.mentioned(value) if runs[0].is_mention else None
    target = target or (around.made_in(value) if role in ("material", "tool") else None)
    if target:
        mark = f"[{role}:: {target.wikilink(value.removeprefix('@'))}]"
    elif role == "attribute" and around.in_step and (named := _NAMED_VALUE.fullmatch(value)) and named[1] not in ROLES:
        mark = field_of(named[1], named[2])
    elif role == "attribute" and all(map(read_amount, values := _BETWEEN_VALUES.split(value))):
        mark = ", ".join(field_of(role, one) for one in values)
    else:
        mark = field_of(role, value)
    addresses = dict.fromkeys(run.address for run in runs if run.address)
    return wording.replace(value, " ".join([mark, *(link_to(address, "link") for address in addresses)]), 1)


def _piece(run: Run, before: str, around: Surroundings) -> str:
    if run.is_formula:
        return f"${run.wording}$" if "$" not in run.wording else _code(run.wording)
    if run.is_mention and (target := around.mentioned(run.wording)):
        link, citation = target.wikilink(run.wording[1:]), f"[[source:{target.source_id}]]"
        if target.source_id not in around.cited:
            return link
        # Inside a sentence the name is one of its words.
        return citation if _ENDS_SENTENCE.search(before) or before.isspace() else f"{link} {citation}"
    if run.address:
        return link_to(run.address, _styled(one_line(run.wording), run.marks, "[")).join(_margins(run.wording))
    return "\n".join(_styled(line, run.marks, before) for line in run.wording.split("\n"))


def _margins(wording: str) -> tuple[str, str]:
    return " " * wording[:1].isspace(), " " * wording[-1:].isspace()


def _styled(line: str, marks: frozenset[str], before: str) -> str:
    if not line.strip():
        return line
    if "code" in marks:
        return " " * before.endswith("`") + _code(line)
    for mark, tag in (("superscript", "sup"), ("subscript", "sub")):
        if mark in marks:
            return f"<{tag}>{escaped(line)}</{tag}>"
    fence = "~~" if "strike" in marks else "**" * ("bold" in marks) + "*" * ("italic" in marks)
    # Markdown shows the marks themselves where they touch punctuation or other marks.
    words = _WORDS.search(line)
    if not fence or not words or (before.endswith(fence[0]) and not words.start()):
        return escaped(line)
    return escaped(line[: words.start()]) + fence + escaped(words[0]) + fence + escaped(line[words.end() :])


def backticks_around(wording: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", wording))])


def _code(wording: str) -> str:
    fence, gap = backticks_around(wording, 1), " " * ("`" in wording)
    return f"{fence}{gap}{wording}{gap}{fence}"
