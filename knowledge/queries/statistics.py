"""How much a note or a vault holds."""

import re
from dataclasses import dataclass

from knowledge.actor import Actor
from knowledge.queries.note_paths import every_folder, notes_in, stored_files
from knowledge.queries.tags import list_tags
from knowledge.text.tokens import CJK

_WORD = re.compile(rf"[{CJK}]|[^\W{CJK}][^\s{CJK}]*")


@dataclass(frozen=True)
class VaultStatistics:
    notes: int
    words: int
    characters: int
    files: int
    folders: int
    tags: int


def count_words(text: str) -> int:
    """Japanese and Chinese have no spaces, so each of their characters counts. Bare markup such as `##` does not."""
    return len(_WORD.findall(text))


def vault_statistics(actor: Actor) -> VaultStatistics:
    notes = words = characters = 0
    for body in notes_in(actor).values_list("body", flat=True).iterator(200):
        notes, words, characters = notes + 1, words + count_words(body), characters + len(body)
    return VaultStatistics(
        notes, words, characters, stored_files(actor).count(), len(every_folder(actor)), len(list_tags(actor))
    )
