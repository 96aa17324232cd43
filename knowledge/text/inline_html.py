"""The inside of a block as HTML: labels, links, citations, pictures and formulas. The caller sanitises it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from urllib.parse import urlencode

from latex2mathml.converter import convert
from markdown_it.token import Token

from knowledge.text.blocks import Block
from knowledge.text.inline import Field, Marks, Reference, destination, is_order
from knowledge.text.labels import labels_in
from knowledge.text.link_keys import CITATION_KEY
from knowledge.text.sanitising import is_own_image, known_tags_only
from knowledge.text.sentences import sentence_spans
from knowledge.text.tex_macros import expanded

_LONGEST_FORMULA = 5000
# A macro may expand without end.
_DEFINITION = re.compile(r"\\(?:[a-z]?def|(?:re)?new(?:command|environment)|DeclareMathOperator)(?![a-z])")
_IN_PLAIN_TEXT = re.compile(
    r"\[\^(?P<note>[\w-]{1,30})\]|==(?P<marked>[^=\s][^=\n]{0,500})==|(?P<url>https?://[!#-;=?-~]+[\w/])", re.ASCII
)
_IN_A_VALUE = re.compile(r"\$([^$\s][^$]{0,200})\$|(</?su[bp]>)")
_LONGEST_QUOTE_IN_A_LINK = 600
_NEVER_CLOSED = ("br", "hr", "img")
_UNKNOWN_COMMAND = re.compile(r"\\[A-Za-z]")
# The converter passes a formula's text through as it is, so its angle brackets travel as private characters.
_ANGLES = {"<": "\ue000", ">": "\ue001"}


@dataclass(frozen=True)
class Target:
    """Where a link leads. `picture` is the address of its image, and `number` its place among the page's references."""

    url: str
    title: str
    picture: str = ""
    number: int = 0
    is_gone: bool = False


def formula_html(latex: str, *, is_block: bool = False) -> str:
    if len(latex) <= _LONGEST_FORMULA and not _DEFINITION.search(latex):
        # Its errors share no base class, and a formula that it cannot set is shown as it was typed.
        with suppress(Exception):
            markup = str(
                convert(expanded(latex).translate(str.maketrans(_ANGLES)), display="block" if is_block else "inline")
            )
            if not _UNKNOWN_COMMAND.search(markup):
                for angle, private in _ANGLES.items():
                    markup = markup.replace(f"<mi>{private}</mi>", f"<mo>{private}</mo>").replace(
                        private, escape(angle)
                    )
                return markup
    return f"<code>{escape(latex)}</code>"


def value_html(value: str) -> str:
    """A label's value is taken as written, but for formulas, subscripts and superscripts."""
    parts = _IN_A_VALUE.split(value)
    writers: list[Callable[[str], str]] = [escape, formula_html, str]
    return "".join(writers[at % 3](part) for at, part in enumerate(parts) if part)


def references_in(tokens: Sequence[Token]) -> Iterator[Reference]:
    for token in tokens:
        if token.type == "wikilink":
            yield token.meta["reference"]
        elif token.type == "field":
            yield from token.meta["field"].links
        elif token.type in ("link_open", "image"):
            yield from (one for one in destination(token) if one.form != "url")


class InlineWriter:
    """`targets` are by the target as it is written. `entity_url` takes a label's role and value, or `tag` and a tag."""

    def __init__(self, targets: Mapping[str, Target], entity_url: Callable[[str, str], str]) -> None:
        self.targets = targets
        self.entity_url = entity_url
        self._is_in_link = False
        self._said = ""
        self._closed_tags: set[str] = set()

    def write(self, tokens: Sequence[Token]) -> str:
        tags = [token.content.lower() for token in tokens if token.type == "html_inline"]
        self._closed_tags = {*_NEVER_CLOSED, *(tag[2:-1].strip() for tag in tags if tag.startswith("</"))}
        written, self._said = [], ""
        for token in tokens:
            written.append(self._token(token))
            self._said = f"{self._said}{' ' if token.type.endswith('break') else token.content}"[
                -_LONGEST_QUOTE_IN_A_LINK:
            ]
        return "".join(written)

    def tag(self, written: str) -> str:
        return (
            f'<a class="g-text-tag" href="{escape(self.entity_url("tag", written.lstrip("#")))}">{escape(written)}</a>'
        )

    def link(self, reference: Reference) -> str:
        target = self.targets.get(reference.target)
        if reference.form == "citation":
            return self._citation(reference, target)
        if reference.form == "embed" and target and target.picture:
            width = re.match(r"\d{1,4}(?=x|$)", reference.alias)
            return _picture(target.picture, target.title if width else reference.shown, width[0] if width else "")
        return f"{self._opening(reference)}{escape(reference.shown)}</a>"

    def _token(self, token: Token) -> str:
        match token.type:
            case "wikilink":
                return self.link(token.meta["reference"])
            case "field":
                return self._label(token.meta["field"])
            case "link_open" | "link_close":
                return self._link_edge(token)
            case "image":
                return self._image(token)
            case "math_inline" | "math_inline_double":
                return formula_html(token.content, is_block=token.type.endswith("double"))
            case "html_inline":
                return self._html(token.content)
            case "tag":
                return self.tag(token.content)
            case "code_inline":
                return f"<code>{escape(token.content)}</code>"
            case "softbreak" | "hardbreak":
                return "<br>\n"
        return f"<{'/' * (token.nesting < 0)}{token.tag}>" if token.tag else self._text(token.content)

    def _html(self, tag: str) -> str:
        """One that its block never closes is text, as in `the <a> axis`."""
        name = re.match(r"</?(\w+)", tag.lower())
        return escape(tag) if name and name[1] not in self._closed_tags else known_tags_only(tag)

    def _text(self, text: str) -> str:
        written, end = [], 0
        for found in () if self._is_in_link else _IN_PLAIN_TEXT.finditer(text):
            inner = escape(found[found.lastgroup or 0])
            forms = {
                "note": f'<sup><a href="#note-{inner}">{inner}</a></sup>',
                "marked": f'<span class="g-text-marked">{inner}</span>',
                "url": f'<a href="{inner}">{inner}</a>',
            }
            written += [escape(text[end : found.start()]), forms[str(found.lastgroup)]]
            end = found.end()
        return "".join([*written, escape(text[end:])])

    def _link_edge(self, token: Token) -> str:
        self._is_in_link = token.type == "link_open"
        if not self._is_in_link:
            return "</a>"
        inside = [one for one in destination(token) if one.form != "url"]
        return self._opening(inside[0]) if inside else f'<a href="{escape(str(token.attrs["href"]))}">'

    def _opening(self, reference: Reference) -> str:
        target = self.targets.get(reference.target)
        if reference.target and not target:
            return '<a class="g-text-broken">'
        address = (target.url if target else "") + (
            f"?{urlencode(_place(reference.anchor))}" if reference.anchor else ""
        )
        return f'<a href="{escape(address)}" class="{"g-text-broken" if target and target.is_gone else ""}">'

    def _image(self, token: Token) -> str:
        address = str(token.attrs["src"])
        if address.startswith("data:") and is_own_image(address):
            return _picture(address, token.content)
        for reference in destination(token):
            if reference.form == "embed":
                return self.link(Reference("embed", reference.target, alias=token.content))
        return f'<a href="{escape(address)}">{escape(token.content or address)}</a>'

    def _citation(self, reference: Reference, target: Target | None) -> str:
        if reference.target.startswith(CITATION_KEY):
            key = escape(reference.target.replace(CITATION_KEY, "@", 1))
            place = f'href="{escape(target.url)}" title="{escape(target.title)}"' if target else 'class="g-text-broken"'
            return f"<a {place}>{key}</a>"
        if not target:
            return f'<sup><a class="g-text-citation g-text-broken" title="{escape(reference.target)}">?</a></sup>'
        # The citing sentence tells which place is meant, where the quotation is missing or stands in several.
        sentence = "".join(self._said[start:end] for start, end in sentence_spans(self._said)[-1:])
        aim = {"quote": reference.alias[:_LONGEST_QUOTE_IN_A_LINK], "about": sentence[-300:]}
        quote = f"?{urlencode({name: text for name, text in aim.items() if text})}".rstrip("?")
        title = f"{target.title}: {reference.alias}" if reference.alias else target.title
        return (
            f'<sup><a class="g-text-citation{" g-text-broken" * target.is_gone}" href="{escape(target.url + quote)}"'
            f' title="{escape(title)}">{target.number or "↗"}</a></sup>'
        )

    def _label(self, field: Field) -> str:
        if is_order(field):
            key, step = escape(field.key), escape(field.value)
            return f'<span class="g-text-label g-text-attribute" data-key="{key}">{step}</span>'
        label = labels_in(Block("paragraph", 0, 0, Marks(fields=[field])), in_step=True)[0]
        value = value_html(label.value)
        if field.links:
            value = f"{self._opening(field.links[0])}{value}</a>"
        elif label.role != "attribute":
            value = f'<a href="{escape(self.entity_url(label.role, label.value))}">{value}</a>'
        name = f' data-key="{escape(label.name)}"' if label.name else ""
        return f'<span class="g-text-label g-text-{label.role}"{name}>{value}</span>'


def _place(anchor: str) -> dict[str, str]:
    if page := re.fullmatch(r"page=(\d+)", anchor):
        return {"page": page[1]}
    return {"block": anchor[1:]} if anchor.startswith("^") else {"heading": anchor.rpartition("#")[2]}


def _picture(address: str, description: str, width: str = "") -> str:
    return f'<img src="{escape(address)}" alt="{escape(description)}"' + (f' width="{width}">' if width else ">")
