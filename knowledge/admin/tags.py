"""What the admin's templates call. The settings load this as `graphium`."""

import html
import re
from typing import Any

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from knowledge.admin import wording
from knowledge.admin.addresses import graph_url, url_of
from knowledge.text import tokens
from knowledge.text.inline_html import value_html
from knowledge.text.query import read_query
from knowledge.text.sanitising import sanitised
from knowledge.text.snippets import as_read

register = template.Library()
register.simple_tag(url_of, name="url_of")
register.simple_tag(graph_url, name="graph_url")
for function in (wording.said, wording.writer, wording.moment, as_read):
    register.filter(function)

_ESCAPED_SCRIPT = re.compile(r"&lt;(su[bp])&gt;([^&<]*|<mark>[^&<]*</mark>)&lt;/\1&gt;")
_FORMULA = re.compile(r"(\$[^$\s][^$]{0,200}(?<!\s)\$)")
_KEPT_WHOLE = re.compile(r"(\$[^$\s][^$]{0,200}(?<!\s)\$|<su[bp]>[^<]*</su[bp]>)")
_FIGURE = re.compile(r"(?<![A-Za-z\d.])\d+(?:[.,]\d+)*")
_WORD = re.compile(rf"([{tokens.CJK}]+|[^\W{tokens.CJK}]+(?:\.\d+)*)")


@register.filter
def named(code: str) -> Any:
    """A kind, role or standing in the reader's language."""
    return wording.KINDS.get(code, code)


@register.filter
def label_value(value: str) -> SafeString:
    return mark_safe(sanitised(value_html(value)) if "<" in value or "$" in value else escape(value))


@register.filter
def with_words_of(text: str, query: str) -> SafeString:
    """A snippet with the query's words marked, and its formulas set."""
    if len(parts := _FORMULA.split(text)) > 1:
        return mark_safe(
            "".join(label_value(part) if at % 2 else with_words_of(part, query) for at, part in enumerate(parts))
        )
    terms = set(read_query(query).terms)
    characters = sorted(filter(tokens.is_cjk, terms), key=len, reverse=True)
    pairs = re.compile(f"((?:{'|'.join(characters) or '(?!)'})+)")
    pieces = []
    for word in _WORD.split(text):
        if tokens.is_cjk(word):
            pieces += [(part, bool(at % 2)) for at, part in enumerate(pairs.split(word))]
        else:
            pieces.append((word, not terms.isdisjoint(tokens.terms(word))))
    marked = "".join(f"<mark>{escape(part)}</mark>" if is_hit else escape(part) for part, is_hit in pieces)
    return mark_safe(_ESCAPED_SCRIPT.sub(r"<\1>\2</\1>", marked))


@register.filter
def with_figures(text: str) -> SafeString:
    """A passage with its figures marked."""
    parts = _KEPT_WHOLE.split(text)
    marked = (
        label_value(part) if at % 2 else _FIGURE.sub(r"<mark>\g<0></mark>", html.escape(part, quote=False))
        for at, part in enumerate(parts)
    )
    return mark_safe("".join(marked))


@register.filter
def fact_name(name: str) -> Any:
    return wording.FACTS.get(name) or re.sub("[A-Z]", r" \g<0>", name).capitalize()
