"""The tags of a vault's notes."""

from collections import defaultdict
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.models import Tag
from knowledge.queries.note_paths import notes_in
from knowledge.text import paths
from knowledge.text.folding import key_of


@dataclass(frozen=True)
class TagUse:
    name: str
    note_paths: list[str]


def list_tags(actor: Actor) -> list[TagUse]:
    """The most used first. A note tagged `#a/b` counts for `#a` too, as in Obsidian."""
    tags = Tag.objects.visible_to(actor).filter(page__in=notes_in(actor).values("id"))
    spelling: dict[str, str] = {}
    users: dict[str, set[str]] = defaultdict(set)
    for written, path in sorted(tags.values_list("name", "page__path")):
        for name in paths.folder_and_parents(written):
            spelling.setdefault(key := key_of(name), name)
            users[key].add(path)
    in_order = sorted(users, key=lambda key: (-len(users[key]), key))
    return [TagUse(spelling[key], sorted(users[key])) for key in in_order]
