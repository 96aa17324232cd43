"""YAML front matter, read forgivingly: one broken line costs that line's structure and nothing else."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from knowledge import limits
from knowledge.messages import say
from knowledge.refusals import Refusal

# Every scalar stays a string, so that `title: 0012` and `tags: [no]` survive.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"\ufeff?\s*?^---[ \t]*(?:\r\n?|\n)|\ufeff---[ \t]*(?:\r\n?|\n)", re.MULTILINE)
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)")
_ENTRY = re.compile(r"""^["']?(\w[\w .()/-]{0,80}?)["']?[ \t]*[:：](?!//)[ \t]*(.*)$""", re.MULTILINE)
_ENTRY_LINES = re.compile(r"(?:(?:\w[\w -]{0,80}:|[ \t]+\S|- )[^\r\n]*(?:\r\n?|\n|\Z))+")
_KNOWN_KEY = re.compile(r"^(?:title|date|created|tags?|aliases|source|derived_from):", re.MULTILINE | re.IGNORECASE)
_LEADING_COMMENTS = re.compile(r"\A(?:\s|#[^\n]*\n)*+")
_LATER_HEADING = re.compile(r"\n[ \t\r]*\n[ \t]*#")
# YAML takes the rest of `title: Run #7` and of `tags: #a #b` for a comment.
_MEANT_HASH = re.compile(r"^(title|tags?):[ \t]+((?:[^\s\"'\[|>][^\r\n#]*+)?#\w[^\r\n]*)", re.MULTILINE | re.IGNORECASE)
_WIKILINK = re.compile(r"!?\[\[[^\[\]\n]+\]\]")


@dataclass(frozen=True)
class FrontMatter:
    """`values` maps each lower-case key to its strings. `end` is where the Markdown begins."""

    values: dict[str, list[str]] = field(default_factory=dict)
    end: int = 0
    broken: bool = False
    lists: frozenset[str] = frozenset()
    """The keys whose value is written as a list."""

    def first(self, key: str) -> str:
        return next(iter(self.values.get(key, ())), "")

    def every(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self.values.get(key, ())]


def read_front_matter(body: str) -> FrontMatter:
    opening = _OPENING.match(body)
    if not opening:
        return FrontMatter()
    closing = _CLOSING.search(body, opening.end())
    if closing:
        source = body[opening.end() : closing.start()]
        loaded = _load(source)
        if isinstance(loaded, dict) or not source.strip():
            entries = (loaded or {}) | dict(_MEANT_HASH.findall(source))
            lists = frozenset(str(key).strip().lower() for key, value in entries.items() if isinstance(value, list))
            return FrontMatter(_flatten(entries), closing.end(), lists=lists)
        if _ENTRY.match(_LEADING_COMMENTS.sub("", source)) and not _LATER_HEADING.search(source):
            # A template's placeholders are not YAML, and are meant to be there.
            return FrontMatter(_salvage(source), closing.end(), broken="{{" not in source)
    # Without a closing line, `---` is a rule unless familiar keys follow it.
    unclosed = _ENTRY_LINES.match(body, opening.end())
    if unclosed and _KNOWN_KEY.search(unclosed[0]):
        return FrontMatter(_salvage(unclosed[0]), unclosed.end(), broken=True)
    return FrontMatter()


def _load(source: str) -> Any:
    """The YAML value, or None if it is not YAML."""
    try:
        depth = 0
        for event in yaml.parse(source, Loader=_LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.NESTING:
                raise Refusal(
                    "TOO_DEEP",
                    say("The front matter nests deeper than {nesting} levels. Flatten it.", nesting=limits.NESTING),
                )
        return yaml.load(source, Loader=_LOADER)
    except (yaml.YAMLError, UnicodeError):
        return None


def _flatten(mapping: dict[Any, Any]) -> dict[str, list[str]]:
    # Aliases can repeat one long list under thousands of keys, so each list is read once.
    strings = {id(value): value for value in mapping.values()}
    strings = {identity: _strings(value) for identity, value in strings.items()}
    return {str(key).strip().lower(): strings[id(value)] for key, value in mapping.items()}


def _strings(value: Any) -> list[str]:
    if link := _unquoted_wikilink(value):
        return [link]
    items = value if isinstance(value, list) else [value]
    found = (item.strip() if isinstance(item, str) else _unquoted_wikilink(item) for item in items)
    return [item for item in found if item and item not in ("~", "null")]


def _unquoted_wikilink(value: Any) -> str:
    """YAML reads `[[Run 7]]` as a list in a list."""
    match value:
        case [[*names]] if 0 < len(names) < 20 and all(isinstance(name, str) for name in names):
            return f"[[{', '.join(names)}]]"
    return ""


def _salvage(source: str) -> dict[str, list[str]]:
    """Read each top-level entry on its own, as YAML if possible and otherwise as it stands."""
    source = source.replace("\r", "\n").replace("\t", "  ")
    entries = list(_ENTRY.finditer(source))
    values = {}
    for entry, following in zip(entries, [*entries[1:], None], strict=False):
        rest = source[entry.start(2) : following.start() if following else len(source)]
        loaded = _load(f"key: {rest}")
        strings = _strings(loaded.get("key")) if isinstance(loaded, dict) else []
        values[entry[1].lower()] = strings or _plain_values(entry[1].lower(), rest.strip())
    return values | _flatten(dict(_MEANT_HASH.findall(source)))


def _plain_values(key: str, text: str) -> list[str]:
    if key == "title":
        items = text.splitlines()[:1]
    elif links := _WIKILINK.findall(text):
        return links
    elif text.startswith("["):
        items = text.strip("[]").split(",")
    else:
        items = [line.strip().removeprefix("- ") for line in text.splitlines()]
    return [stripped for item in items if (stripped := item.strip().strip("\"'"))]
