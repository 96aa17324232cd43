"""Pointing a note's links elsewhere while every other character stays as it is."""

import posixpath
import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from knowledge.text.inline import CITATION_PREFIX, Reference, wikilinks_in
from knowledge.text.notes import ParsedNote

Rewrite = Callable[[Reference], Reference | None]
"""Gives a link's replacement, or None to leave it. A Markdown link has the form `path`, even if it shows an image."""

_LITERAL_BLOCKS = ("code", "math", "html")
_DESTINATION = r"<[^<>\n]{1,2000}>|(?:[^\s()<]|\([^\s()]{0,200}\)){1,2000}"
_WIKILINK = r"(?P<wikilink>!?\[\[(?:[^\[\]\n]|\[[^\[\]\n]*\]){1,2000}?\]\])"
_IN_TEXT = re.compile(
    r"\\.|(?<!`)(?P<ticks>`+)(?!`)(?s:.){1,4000}?(?<!`)(?P=ticks)(?!`)|\$[^\s$\d][^$\n]{0,2000}(?<=\S)\$"
    rf"|(?P<citation>\[\[{CITATION_PREFIX}(?:[^\[\]]|\[[^\[\]]*\]){{1,4000}}?\]\])|{_WIKILINK}"
    rf"|(?P<opening>\]\([ \t]*|^[ ]{{0,3}}\[[^\]\n^][^\]\n]{{0,200}}\]:[ \t]*)(?P<destination>{_DESTINATION})",
    re.MULTILINE,
)
_IN_FRONT_MATTER = re.compile(_WIKILINK)
_UNFIT_FOR_WIKILINK = re.compile(r"[\[\]#|^]|::")
_UNFIT_FOR_DESTINATION = re.compile(r"[\s()<>%#?\\:&]")


def rewrite_links(body: str, parsed: ParsedNote, rewrite: Rewrite) -> str:
    pieces, done = [], 0
    for block in parsed.blocks:
        # Link definitions lie between blocks.
        pieces.append(_rewritten(body[done : block.start], rewrite, "|"))
        text, done = body[block.start : block.end], block.end
        if block.kind == "front_matter":
            text = _IN_FRONT_MATTER.sub(lambda match: _in_front_matter(match, rewrite), text)
        elif block.kind not in _LITERAL_BLOCKS:
            text = _rewritten(text, rewrite, "\\|" if block.kind == "table" else "|")
        pieces.append(text)
    return "".join([*pieces, _rewritten(body[done:], rewrite, "|")])


def fits_wikilink(target: str) -> bool:
    return not _UNFIT_FOR_WIKILINK.search(target)


def wikilink_target(path: str) -> str:
    return path[:-3] if path.lower().endswith(".md") else path


def relative_target(path: str, from_folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{from_folder}")


def as_destination(path: str) -> str:
    return _UNFIT_FOR_DESTINATION.sub(lambda match: quote(match[0], safe=""), path)


def as_address(url: str) -> str:
    return quote(url, safe=":/?&=%#@+,;~!$*")


def written(link: Reference, bar: str = "|") -> str:
    """A wikilink, embed or web link as Markdown."""
    if link.form == "url":
        label = re.sub(r"[\\\[\]|]", r"\\\g<0>", link.shown)
        return f"[{label}](<{as_address(link.target)}>)"
    anchor, alias = link.anchor and f"#{link.anchor}", link.alias and f"{bar}{link.alias}"
    return f"{'!' if link.form == 'embed' else ''}[[{link.target}{anchor}{alias}]]"


def _rewritten(text: str, rewrite: Rewrite, bar: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if match["destination"]:
            return match["opening"] + _destination(match["destination"], rewrite)
        links = wikilinks_in((match["citation"] or match["wikilink"] or "").replace("\n", " "))
        new = rewrite(links[0]) if links else None
        return written(new, bar) if new else match[0]

    return _IN_TEXT.sub(replace, text) if "]" in text else text


def _destination(destination: str, rewrite: Rewrite) -> str:
    path, mark, anchor = destination.removeprefix("<").removesuffix(">").partition("#")
    if not (new := path and rewrite(Reference("path", unquote(path), unquote(anchor)))):
        return destination
    address = as_destination(new.target) + mark + anchor
    return f"<{address}>" if destination.startswith("<") else address


def _in_front_matter(match: re.Match[str], rewrite: Rewrite) -> str:
    """The link usually stands in a YAML string, whose quotes it must not end."""
    quotation_mark = match.string[match.start() - 1]
    mark, escaped = ("'", "''") if quotation_mark == "'" else ('"', '\\"' if quotation_mark == '"' else '"')
    new = rewrite(wikilinks_in(match[0].replace(escaped, mark))[0])
    return written(new).replace(mark, escaped) if new else match[0]
