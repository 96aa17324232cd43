from collections.abc import Sequence
from itertools import count
from typing import Any

from django.db.models import QuerySet

from knowledge.actor import Actor
from knowledge.models import Page, State
from knowledge.models.batching import batches
from knowledge.models.prepared import fetch_values
from knowledge.text import paths


def take_free_paths(actor: Actor, pages: Sequence[Page]) -> list[tuple[Page, str]]:
    """Number the path of each page that would land on another's. Returns those pages with the path they wanted."""
    placed = {page.id for page in pages}
    needing = [page for page in pages if page.path and page.state != State.TRASHED]

    def held(keys: list[str]) -> set[str]:
        return {key for key, holder in fetch_values(_holders, actor.vault_id, keys) if holder not in placed}

    taken = {key for batch in batches(paths.path_key(page.path) for page in needing) for key in held(batch)}
    moved = []
    for page in needing:
        wanted = page.path
        if paths.path_key(wanted) in taken:
            for numbers in batches(count(2), 100):
                choices = {paths.path_key(path := paths.numbered(wanted, number)): path for number in numbers}
                taken |= held(list(choices))
                if free := [path for key, path in choices.items() if key not in taken]:
                    page.path = free[0]
                    break
            moved.append((page, wanted))
        taken.add(paths.path_key(page.path))
    return moved


def _holders(vault_id: int, keys: list[str]) -> QuerySet[Page, Any]:
    # Not through the read gate: a hidden page holds its path too. The filter repeats the unique index's condition.
    others = Page.objects.filter(vault_id=vault_id).exclude(path_key="").exclude(state=State.TRASHED)
    return others.filter(path_key__in=keys).values_list("path_key", "id")
