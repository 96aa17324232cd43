"""A page's Markdown as safe HTML, in which every block carries its id."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from html import escape, unescape
from typing import Any

from markdown_it.token import Token

from knowledge.text.block_ids import BlockSpan
from knowledge.text.blocks import CHECKBOX, WRITTEN_ID, block_tokens, line_starts_in
from knowledge.text.folding import one_line
from knowledge.text.front_matter import FrontMatter, read_front_matter
from knowledge.text.inline import inline_tokens
from knowledge.text.inline_html import InlineWriter, Target, formula_html, references_in
from knowledge.text.quotes import locate_quote
from knowledge.text.sanitising import known_tags_only, sanitised

_TAG = re.compile(r'(<(?:[^>"]|"[^"]*")*>)')
_CALLOUT = re.compile(r"\[!([A-Za-z-]{1,30})\][+-]?([^\n]*)")
_MOST_PROPERTIES = 40


def page_html(
    body: str,
    spans: Sequence[BlockSpan] = (),
    *,
    start: int = 0,
    end: int | None = None,
    title: str = "",
    resolve: Callable[[Collection[str]], Mapping[str, Target]],
    entity_url: Callable[[str, str], str],
    classes: Callable[[BlockSpan], str] = lambda span: "",
) -> str:
    """`body[start:end]`. `resolve` is asked once, for all links. A leading heading that repeats `title` is hidden."""
    front_matter = FrontMatter() if start else read_front_matter(body)
    start = max(start, front_matter.end) + body.startswith("\ufeff", max(start, front_matter.end))
    source = body[start:end]
    env: dict[str, Any] = {}
    tokens = block_tokens(source, env)
    _identify(tokens, [start + offset for offset in line_starts_in(source)], spans, classes)
    for position, token in enumerate(tokens):
        if token.type == "inline":
            _read_callout(token, tokens[max(0, position - 2)])
            _read_inline(token, tokens[max(0, position - 2)], env)
    if tokens and tokens[0].tag == "h1" and one_line(tokens[1].content) == title:
        tokens[0].attrJoin("class", "g-text-title")
    properties = {
        key: inline_tokens(", ".join(values[:_MOST_PROPERTIES]), env)
        for key, values in list(front_matter.values.items())[:_MOST_PROPERTIES]
        if values and key != "title"
    }
    runs = [*properties.values(), *(token.children or [] for token in tokens)]
    writer = InlineWriter(resolve({one.target for run in runs for one in references_in(run) if one.target}), entity_url)
    values = {key: writer.write(run) for key, run in properties.items()}
    for key in values.keys() & {"tags", "tag"}:
        values[key] = " ".join(
            map(writer.tag, re.findall(r"[^\s,]+", " ".join(front_matter.values[key]))[:_MOST_PROPERTIES])
        )
    rows = "".join(f"<div><dt>{escape(key)}</dt><dd>{value}</dd></div>" for key, value in values.items())
    if len(properties) + ("title" in front_matter.values) < len(front_matter.values):
        # Nested values have no row of their own.
        rows += f"<details><summary>…</summary><pre>{escape(body[: min(front_matter.end, 5000)])}</pre></details>"
    identity = f' id="block-{escape(spans[0].id)}"' if spans else ""
    head = f'<dl class="g-text-properties"{identity}>{rows}</dl>' if rows else ""
    return sanitised(head + "".join(_block_html(token, writer) for token in tokens))


def with_highlight(html: str, quote: str, block_id: str = "") -> str | None:
    """Sanitised HTML with the quotation marked, across any tags, or None. It is looked for from that block on."""
    if block_id and (at := html.rfind("<", 0, max(0, html.find(f' id="block-{block_id}"')))) > 0:
        marked = with_highlight(html[at:], quote)
        return marked and html[:at] + marked
    parts = _TAG.split(html)
    texts = [unescape(part) for part in parts[::2]]
    if not (found := locate_quote("".join(texts), quote, least=1)):
        return None
    start, end = found
    in_formula = False
    for at, text in enumerate(texts):
        tag = parts[2 * at - 1] if at else ""
        in_formula = tag.startswith("<math") or (in_formula and tag != "</math>")
        first, last = max(start, 0), max(end, 0)
        if text[first:last].strip("\n") and not in_formula:
            parts[2 * at] = f"{escape(text[:first])}<mark>{escape(text[first:last])}</mark>{escape(text[last:])}"
        start, end = start - len(text), end - len(text)
    return "".join(parts)


def _identify(
    tokens: list[Token], line_starts: list[int], spans: Sequence[BlockSpan], classes: Callable[[BlockSpan], str]
) -> None:
    starts, given = [span.start for span in spans], set()
    for position, token in enumerate(tokens):
        is_block = token.type in ("paragraph_open", "heading_open", "table_open") or token.nesting == 0
        if not (is_block and token.map and spans) or token.type == "inline":
            continue
        span = spans[max(0, bisect_right(starts, line_starts[min(token.map[0], len(line_starts) - 1)]) - 1)]
        if span.id not in given:
            given.add(span.id)
            bearer = tokens[position - 1] if position and tokens[position - 1].type == "list_item_open" else token
            bearer.attrs |= {"id": f"block-{span.id}", "class": classes(span)}


def _read_callout(token: Token, quote: Token) -> None:
    """`> [!warning] Hot` is a box with a title, as in Obsidian."""
    if quote.type == "blockquote_open" and (found := _CALLOUT.match(token.content)):
        quote.attrJoin("class", f"g-text-callout g-text-callout-{found[1].lower()}")
        token.content = f"<strong>{found[2].strip() or found[1].capitalize()}</strong>{token.content[found.end() :]}"


def _read_inline(token: Token, item: Token, env: dict[str, Any]) -> None:
    source = token.content
    if written := WRITTEN_ID.search(source, max(0, len(source) - 70)):
        source = source[: written.start()]
    if item.type == "list_item_open" and (box := CHECKBOX.match(source)):
        item.attrJoin("class", "g-text-todo g-text-done" if box[1] in "xX" else "g-text-todo")
        # The box alone cannot show that a task is in progress or put off.
        source = source[box.end() :] if box[1] in " xX" else source
    token.content, token.children = source, inline_tokens(source, env)


def _block_html(token: Token, writer: InlineWriter) -> str:
    if alignment := re.fullmatch(r"text-align:(\w+)", str(token.attrs.get("style", ""))):
        token.attrs["align"] = alignment[1]
    attributes = "".join(f' {name}="{escape(str(value))}"' for name, value in token.attrs.items())
    match token.type:
        case "inline":
            return writer.write(token.children or [])
        case "fence" | "code_block":
            return f"<pre{attributes}><code>{escape(token.content)}</code></pre>\n"
        case "math_block":
            return f"<div{attributes}>{formula_html(token.content, is_block=True)}</div>\n"
        case "html_block":
            # It may open an element that a later block closes, so nothing is put around it.
            return f"<span{attributes}></span>{known_tags_only(token.content)}"
        case "footnote_reference_open":
            label = escape(token.meta["label"])
            return f'<div class="g-text-footnote" id="note-{label}"><sup>{label}</sup>'
        case "footnote_reference_close":
            return "</div>\n"
    if token.hidden:
        return f"<span{attributes}></span>" if attributes else "\n"
    return f"</{token.tag}>\n" if token.nesting < 0 else f"<{token.tag}{attributes}>"
