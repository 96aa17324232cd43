"""Pages that say nearly the same thing in other words."""

from collections.abc import Collection, Iterator
from uuid import UUID

from knowledge.models import Page
from knowledge.search import meaning
from knowledge.search.index import feed_head

_SAME_SHARE = 0.75
_ROWS_AT_A_TIME = 500


def twins_by_meaning(vault_id: int, ids: Collection[UUID]) -> Iterator[tuple[UUID, UUID]]:
    """Each page with its nearest earlier one, if their openings are very close. Nothing while there is no model."""
    if not (embedder := meaning.loaded_model()):
        return
    import numpy as np

    space = meaning.space_of(vault_id, Page.TABLE)
    space.follow(feed_head(vault_id, Page.TABLE)[0])
    present, vectors = space.openings(ids)
    for start in range(0, len(present), _ROWS_AT_A_TIME):
        cosines = np.tril(vectors[start : start + _ROWS_AT_A_TIME] @ vectors.T, start - 1)
        for row in np.flatnonzero(cosines.max(axis=1) >= embedder.closeness(_SAME_SHARE)):
            yield present[int(cosines[row].argmax())], present[start + int(row)]
