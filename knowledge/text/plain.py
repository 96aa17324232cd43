"""A quick plain reading of Markdown for the word index and for snippets, where a full parse would cost too much."""

import re

_CITATION = re.compile(r"\[\[source:(?:[^\[\]]|\[[^\[\]]*\]){1,4000}?\]\]")
_FIELD = re.compile(r"\[([^\[\]:\n]{1,64})::[ \t]*((?:[^\[\]\n]|\[(?:[^\[\]\n]|\[[^\[\]\n]*\])*\]){1,500}?)\]")
_BLOCK_ID = re.compile(r"[ \t]\^[A-Za-z0-9-]{1,64}[ \t]*$", re.MULTILINE)
_MATH = re.compile(r"\$[^$\n]{1,200}\$")
_SUBSCRIPT = re.compile(r"_\{?(\d[\d.]*)\}?")
_LEADING_MARKER = re.compile(r"^[ \t>]*(?:#{1,6}|[-*+]|\d{1,9}[.)])[ \t]+")
_SYNTAX = re.compile(r"[\\`*_\[\]<$#^~]|(?<=:):|^[-+>]|(?<=^\d)[.)]|&(?=#?\w+;)")
_LINK = re.compile(r"(?<!!)\[([^\[\]\n]{1,300})\]\(https?://[^()\s]{1,500}\)|<a (?:name|id)=[^<>\n]{1,200}>(?:</a>)?")
_LABEL_KEYS = frozenset(("material", "tool", "output", "attribute", "condition", "材料", "装置", "生成物", "条件"))


def searchable(markdown: str) -> str:
    """Drop the notation's own words, or every labelled note would match `material`."""
    text = markdown
    if "[[source:" in text:
        text = _CITATION.sub("", text)
    if "::" in text:
        text = _FIELD.sub(_field_wording, text)
    if "^" in text:
        text = _BLOCK_ID.sub("", text)
    if "$" in text:
        text = _MATH.sub(lambda formula: _SUBSCRIPT.sub(r"\1", formula[0]), text)
    return text


def readable(block: str) -> str:
    """One block as a person would read it out. Code and formulas stay as written."""
    text = _LEADING_MARKER.sub("", block)
    if "`" in text:
        return text
    return _BLOCK_ID.sub("", _FIELD.sub(_field_wording, _CITATION.sub("", text)))


def without_addresses(text: str) -> str:
    """Links as their words alone. One web address would fill a snippet."""
    return _LINK.sub(r"\1", text) if "](" in text or "<a " in text else text


def _field_wording(field: re.Match[str]) -> str:
    return field[2] if field[1].strip().lower() in _LABEL_KEYS else f"{field[1]}: {field[2]}"


def escape_markdown(text: str) -> str:
    """One line of text that stays text when it is put into Markdown."""
    return _SYNTAX.sub(r"\\\g<0>", text)
