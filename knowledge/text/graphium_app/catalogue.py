"""What the app's ids name here."""

import re
from collections import defaultdict
from dataclasses import dataclass

from knowledge.text.folding import clip, fold_name

_PREFIX = re.compile(
    r"(?:pdf|document|image|video|audio|data|other|file|note|wiki|asset|conversation):|[a-z-]*media[a-z-]*://"
)
_ORNAMENT = re.compile(r"^\W+")
_SQUARE_TO_ROUND = str.maketrans("[]\\", "()/")


@dataclass(frozen=True)
class Target:
    source_id: str
    title: str

    def wikilink(self, shown: str = "", block_id: str = "") -> str:
        """By id, since titles repeat and change."""
        alias = clip(shown or self.title, 1000).translate(_SQUARE_TO_ROUND)
        if self.source_id.startswith("url:"):
            return f"[[{self.source_id.removeprefix('url:')}|{alias}]]"
        return f"[[{self.source_id.rpartition(':')[2]}{f'#^{block_id}' if block_id else ''}|{alias}]]"

    def is_called(self, name: str) -> bool:
        return _name_key(name) == _name_key(self.title)


class Catalogue:
    def __init__(self) -> None:
        self._by_key: dict[str, Target] = {}
        self._by_title: dict[str, set[Target]] = defaultdict(set)

    def add(self, key: str, target: Target) -> None:
        self._by_key[key] = target
        self._by_title[_name_key(target.title)].add(target)

    def find(self, reference: str) -> Target | None:
        """By a bare id, an id with its kind in front, or the address of a media file."""
        reference = reference.strip()
        return self._by_key.get(reference) or self._by_key.get(_PREFIX.sub("", reference, count=1))

    def titled(self, name: str) -> Target | None:
        namesakes = self._by_title.get(_name_key(name), set())
        return next(iter(namesakes)) if len(namesakes) == 1 else None

    def source_id(self, reference: str) -> str:
        """An id that names nothing is kept, so that the page shows its source as missing."""
        target = self.find(reference)
        return target.source_id if target else reference


def _name_key(name: str) -> str:
    # The app puts `@`, and for a knowledge page an emoji, before the title.
    return fold_name(_ORNAMENT.sub("", name) or name)
