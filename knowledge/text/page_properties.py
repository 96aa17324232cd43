"""Properties that an app writes as lines at the top of a page, where others write front matter."""

from dataclasses import replace

from knowledge.text.front_matter import FrontMatter
from knowledge.text.patterns import compile_later

_LOGSEQ = compile_later(r"\ufeff?(?:- )?(?:[ \t]*[\w.-]{1,60}:: [^\r\n]*(?:\r?\n|\Z))+")
_LOGSEQ_LINE = compile_later(r"([\w.-]{1,60}):: ([^\r\n]*)")
_LOGSEQ_ITEM = compile_later(r"#?\[\[(.+?)\]\]|([^,\s][^,]*)")
_NOTION = compile_later(r"\ufeff?# [^\r\n]+\r?\n\r?\n((?:[^\W\d][\w ]{0,40}: [^\r\n]+(?:\r?\n|\Z))+)")
_NOTION_LINE = compile_later(r"([^:\r\n]+): ([^\r\n]+)")
_LISTS = ("alias", "tags")
PROPERTIES_WITHIN = 20_000


def with_page_properties(front_matter: FrontMatter, body: str) -> FrontMatter:
    """Logseq's `tags:: a, b` as the first lines, or Notion's `Created: …` under the title. They stay in the text."""
    if front_matter.end:
        return front_matter
    values: dict[str, list[str]] = {}
    if lines := _LOGSEQ.match(body, 0, PROPERTIES_WITHIN):
        for key, value in _LOGSEQ_LINE.findall(lines[0]):
            items = [linked or plain for linked, plain in _LOGSEQ_ITEM.findall(value)]
            values[key.lower()] = [item.strip() for item in (items if key.lower() in _LISTS else [value])]
    elif lines := _NOTION.match(body, 0, PROPERTIES_WITHIN):
        values = {key.lower().strip(): [value.strip()] for key, value in _NOTION_LINE.findall(lines[1])}
        values.pop("title", None)
    # As front matter these would name the note's lineage and fetch pages, which such a line never meant.
    values = {key: value for key, value in values.items() if key not in ("source", "sources", "derived_from", "id")}
    return replace(front_matter, values=values, lists=frozenset(_LISTS)) if values else front_matter
