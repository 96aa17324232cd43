"""The marks inside a line of Markdown: fields, wikilinks, citations and tags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from knowledge.text.folding import one_line
from knowledge.text.link_keys import CITATION_KEY
from knowledge.text.patterns import compile_later
from knowledge.text.sentences import KEY_CITATION

# markdown-it is loaded with the first note that is read, not with a server's start.
if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

CITATION_PREFIX = "source:"

_WIKILINK = re.compile(r"(!?)\[\[((?:[^\[\]\n]|\[[^\[\]\n]*\]){1,2000}?)\]\]")
_CITATION = re.compile(r"()\[\[(source:(?:[^\[\]]|\[[^\[\]]*\]){1,4000}?)\]\]")
_KEY_CITATION = compile_later(KEY_CITATION)
_CITED_KEY = compile_later(r"(?<![\w.])@(\w(?:[\w:.#$%&+?<>~/-]*\w)?)")
_KEY = r"[*_]{0,2}([^\[\]():：\n*`$|]{1,64}?(?:\([^\[\]():\n]{1,20}\))?)[*_]{0,2}[ \t]*[:：]{2}"
_BRACKET_FIELD = re.compile(rf"\[{_KEY}")
# Outside square brackets a space must follow, or `(std::vector)` would be a field.
_ROUND_FIELD = re.compile(rf"\({_KEY}(?=[ \t])")
_LINE_FIELD = re.compile(r"[*_]{0,2}(\w[\w -]{0,40}?)[*_]{0,2}::[ \t]+(\S[^\n]*)")
AFTER_STEP = "after step"
_BRACKETS = re.compile(r"\\.|[\[\]()]", re.DOTALL)
_PRICE = re.compile(r"\$\d[\d.,]*(?=\s[^$]{0,300}?(?:::|\[\[))")
# Besides letters: combining marks, the vowel signs of Indic scripts and Thai, the middle dot of katakana, and emoji.
_EMOJI = r"\u2600-\u27bf\u2b50\U0001f1e6-\U0001faff"
_IN_TAG = rf"[\w/\u0300-\u036f\u0900-\u0963\u0966-\u0e4e\u3099\u309a\u30fb\u200d\ufe0f{_EMOJI}-]"
_TAG = re.compile(rf"#({_IN_TAG}*(?:[^\W\d]|[{_EMOJI}]){_IN_TAG}*)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# Jekyll's ways of naming the top of a site: {{ site.baseurl }}/a.png, {{ "/a.png" | relative_url }}, {% link a.md %}.
_JEKYLL_PATH = re.compile(
    r"\]\((?=\{)(?:\{\{ *site\.\w{1,20}(?:\.url)? *\}\}){0,2}"
    r"""(?:\{\{ *["']([^"'\n]{1,300})["'] *\|[\w :.|]{1,60}\}\}|\{% *link +(\S{1,300}) *%\}|(?<=\})/?)"""
)
_LOGSEQ_TAG = re.compile(r"#\[\[([^\[\]\n|]{1,100})\]\]")
_WIDE = compile_later(r"[\u3001-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef]")
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_MARKUP = re.compile(r"[\[#$*_`<&\\~]|::")
_SCRIPT_TAG = re.compile(r"</?su[bp]>", re.IGNORECASE)
# markdown-it takes quadratic time on one enormous paragraph.
_CHUNK = 20_000
_SIMPLE_WIKILINK = re.compile(r"(!?)\[\[(?!\s)([^\[\]\n]{1,2000})\]\]")
_NONE: list[Any] = []
"""Shared by all plain text and never added to: three lists for each cell would double a table's memory."""


@dataclass(frozen=True, slots=True)
class Reference:
    """A pointer out of the text. `form` is wikilink, embed, citation, path or url."""

    form: str
    target: str
    anchor: str = ""
    alias: str = ""

    @property
    def shown(self) -> str:
        return self.alias or self.target or self.anchor


@dataclass(frozen=True)
class Field:
    key: str
    value: str
    links: tuple[Reference, ...] = ()


@dataclass(slots=True)
class Marks:
    """What one stretch of inline Markdown holds. `plain` is its wording without the markup."""

    plain: str = ""
    fields: list[Field] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


def read_inline(source: str, env: dict[str, Any] | None = None) -> Marks:
    """`env` carries the document's link reference definitions."""
    if not _MARKUP.search(source):
        return Marks(one_line(source), _NONE, _NONE, _NONE)
    if len(source) <= _CHUNK and "[[" in source and (marks := _with_only_wikilinks(source)):
        return marks
    marks = Marks()
    wording = (_collect(_parse(chunk, env or {}), marks) for chunk in _chunks(source))
    marks.plain = one_line("".join(wording))
    return marks


def _with_only_wikilinks(source: str) -> Marks | None:
    """What the parser finds in a line with no other markup, in a tenth of its time."""
    if "::" in source or "：" in source or "]({" in source:
        return None
    wording, references, end = [], [], 0
    for match in _SIMPLE_WIKILINK.finditer(source):
        references.append(reference := _reference(match))
        wording += [source[end : match.start()], "" if reference.form == "citation" else reference.shown]
        end = match.end()
    wording.append(source[end:])
    if _MARKUP.search(" ".join(wording[::2])):
        return None
    return Marks(one_line("".join(wording)), _NONE, references, _NONE)


def inline_tokens(source: str, env: dict[str, Any]) -> list[Token]:
    return [token for chunk in _chunks(source) for token in _parse(chunk, env)]


def wikilinks_in(text: str) -> list[Reference]:
    """The wikilinks of a plain string, such as a front matter value."""
    return [_reference(match) for match in _WIKILINK.finditer(text)]


def read_field(key: str, raw_value: str) -> Field:
    """A value is taken as written, so that `LiOH*H2O` keeps its asterisk; only wikilinks are read in it."""
    links = wikilinks_in(raw_value)
    value = _WIKILINK.sub(lambda match: _reference(match).shown, raw_value) if links else raw_value
    return Field(one_line(key), one_line(_ESCAPE.sub(r"\1", value)), tuple(links))


def _reference(match: re.Match[str]) -> Reference:
    target, _, alias = match[2].replace("\\|", "|").partition("|")
    if target.startswith(CITATION_PREFIX):
        return Reference("citation", target.removeprefix(CITATION_PREFIX).strip(), alias=one_line(alias))
    target, _, anchor = target.partition("#")
    return Reference("embed" if match[1] else "wikilink", target.strip(), anchor.strip(), alias.strip())


def _chunks(source: str) -> Iterator[str]:
    start = 0
    while len(source) - start > _CHUNK:
        earliest, latest = start + _CHUNK // 2, start + _CHUNK
        breaks = (source.rfind(gap, earliest, latest) + 1 for gap in ("\n", ". ", "。", " "))
        end = next((position for position in breaks if position), latest)
        yield source[start:end]
        start = end
    yield source[start:]


def _parse(source: str, env: dict[str, Any]) -> list[Token]:
    if "]({" in source:
        source = _JEKYLL_PATH.sub(lambda found: f"](/{(found[1] or found[2] or '').lstrip('/')}", source)
    parser = _parser(with_round_fields="::" in source or "：：" in source)
    return parser.inline.parse(source, parser, env, [])


def is_order(found: Field) -> bool:
    """Whether it names the step that this one follows. That is no condition, and no part of the step's title."""
    return found.key.strip().lower() in (AFTER_STEP, "前の手順")


def _collect(tokens: list[Token], marks: Marks) -> str:
    wording = []
    for token in tokens:
        if token.type == "field":
            marks.fields.append(token.meta["field"])
            if is_order(token.meta["field"]):
                continue
        elif token.type == "wikilink":
            marks.references.append(token.meta["reference"])
        elif token.type == "tag":
            marks.tags.append(token.content[1:].strip("/"))
        elif token.type in ("link_open", "image"):
            marks.references.extend(destination(token))
        wording.append(_wording(token))
    return "".join(wording)


def _wording(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return " "
    if token.type.startswith("math_inline"):
        return f"{token.markup}{token.content}{token.markup}"
    if token.type == "html_inline":
        return token.content if _SCRIPT_TAG.fullmatch(token.content) else " "
    return token.content


def destination(token: Token) -> list[Reference]:
    address = str(token.attrs.get("href") or token.attrs.get("src") or "")
    if address.lower().startswith(("http://", "https://")):
        return [Reference("url", address)]
    path, _, anchor = address.partition("#")
    if not path or _SCHEME.match(address):
        return []
    return [Reference("embed" if token.type == "image" else "path", unquote(path), unquote(anchor))]


def _wikilink_rule(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "![":
        return False
    match = _CITATION.match(state.src, state.pos, state.posMax) or _WIKILINK.match(state.src, state.pos, state.posMax)
    # `[[tool:: x] and y]` is a field inside ordinary brackets.
    if not match or not match[2].strip() or "::" in match[2].partition("|")[0].partition("//")[0]:
        return False
    if not silent:
        token = state.push("wikilink", "", 0)
        token.meta["reference"] = reference = _reference(match)
        token.content = "" if reference.form == "citation" else reference.shown
    state.pos = match.end()
    return True


def _key_citation_rule(state: StateInline, silent: bool) -> bool:
    match = state.src[state.pos] == "[" and _KEY_CITATION.match(state.src, state.pos, state.posMax)
    if not match or "::" in match[0]:
        return False
    for at, part in enumerate(() if silent else _CITED_KEY.split(match[0])):
        if at % 2:
            token = state.push("wikilink", "", 0)
            token.meta["reference"], token.content = Reference("citation", CITATION_KEY + part), f"@{part}"
        else:
            state.pending += part
    state.pos = match.end()
    return True


def _bracket_field_rule(state: StateInline, silent: bool) -> bool:
    pattern = {"[": _BRACKET_FIELD, "(": _ROUND_FIELD}.get(state.src[state.pos])
    opening = pattern.match(state.src, state.pos, state.posMax) if pattern else None
    closing = _closing_brackets(state.src).get(state.pos) if opening else None
    if not opening or closing is None or not opening.end() <= closing < state.posMax:
        return False
    return _push_field(state, silent, read_field(opening[1], state.src[opening.end() : closing]), closing + 1)


def _line_field_rule(state: StateInline, silent: bool) -> bool:
    if state.pos and state.src[state.pos - 1] != "\n":
        return False
    match = _LINE_FIELD.match(state.src, state.pos, state.posMax)
    if not match or "::" in match[2]:
        return False
    return _push_field(state, silent, read_field(match[1], match[2]), match.end())


def _push_field(state: StateInline, silent: bool, found: Field, end: int) -> bool:
    if not found.key or not found.value:
        return False
    if not silent:
        token = state.push("field", "", 0)
        token.meta["field"] = found
        token.content = found.value
    state.pos = end
    return True


@lru_cache(maxsize=8)
def _closing_brackets(source: str) -> dict[int, int]:
    """Where each bracket closes, found in one pass so that unclosed fields cost no rescan."""
    closes = {}
    square: list[int] = []
    round_: list[int] = []
    for match in _BRACKETS.finditer(source):
        stack = square if match[0] in ("[", "]") else round_
        if match[0] in ("[", "("):
            stack.append(match.start())
        elif match[0] in ("]", ")") and stack:
            closes[stack.pop()] = match.start()
    return closes


def _price_rule(state: StateInline, silent: bool) -> bool:
    """`$5 [material:: Cu] and US$` is no formula."""
    match = _PRICE.match(state.src, state.pos, state.posMax)
    if match:
        state.pending += "" if silent else match[0]
        state.pos = match.end()
    return bool(match)


def _tag_rule(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "#" or (state.pos and not _may_precede_tag(state.src[state.pos - 1])):
        return False
    match = _TAG.match(state.src, state.pos, min(state.posMax, state.pos + 200))
    match = match or _LOGSEQ_TAG.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("tag", "", 0).content = f"#{match[1]}"
    state.pos = match.end()
    return True


def _bold_rule(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space outside `**「重要」**`, which Japanese and Chinese do not write."""
    from markdown_it.rules_inline import emphasis

    start, known = state.pos, len(state.delimiters)
    if not state.src.startswith("**", start) or not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[max(0, start - 1) : start], state.src[state.pos : state.pos + 1]
    for delimiter in state.delimiters[known:] if _WIDE.search(before + after) else ():
        delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def _may_precede_tag(character: str) -> bool:
    return character.isspace() or character in "、。"


@lru_cache
def _parser(*, with_round_fields: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("commonmark").enable("strikethrough")
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler.before("math_inline", "price", _price_rule)
    parser.inline.ruler.before("emphasis", "bold", _bold_rule)
    parser.inline.ruler.before("link", "wikilink", _wikilink_rule)
    parser.inline.ruler.before("link", "key_citation", _key_citation_rule)
    parser.inline.ruler.before("link", "field", _bracket_field_rule)
    parser.inline.ruler.before("link", "tag", _tag_rule)
    if with_round_fields:
        parser.inline.ruler.before("text", "line_field", _line_field_rule)
        parser.inline.add_terminator_char("(")
    return parser
