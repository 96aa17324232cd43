"""Pages as the word index sees them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from uuid import UUID

from knowledge.models import Label, Page, State, Step, Tag
from knowledge.models.batching import batches
from knowledge.search.schema import HIDDEN, Entry, Shelf, nested_facets
from knowledge.text.plain import searchable

# A step written as a list item has its whole sentence for a title, and that is body text.
_LONGEST_STEP_NAME = 60


def _entries(vault_id: int, ids: Collection[UUID] | None) -> Iterator[Entry]:
    live = Page.objects.filter(vault_id=vault_id, state=State.LIVE)
    if ids is None:
        # Equal scores keep the order of indexing, which must not depend on the database's collation.
        ids = [page_id for _, page_id in sorted(live.values_list("path", "id"))]
    for batch in batches(ids, 200):
        names: dict[UUID, list[str]] = defaultdict(list)
        tags: dict[UUID, list[str]] = defaultdict(list)
        for page_id, value in Label.objects.filter(page__in=batch).values_list("page", "value"):
            names[page_id].append(value)
        for page_id, title in Step.objects.filter(page__in=batch).values_list("page", "title"):
            if len(title) <= _LONGEST_STEP_NAME:
                names[page_id].append(title)
        for page_id, key in Tag.objects.filter(page__in=batch).values_list("page", "key"):
            tags[page_id].append(key)
        pages = Page.objects.only("kind", "state", "title", "body", "date", "folder_key", "is_hidden").in_bulk(batch)
        for page in (pages[page_id] for page_id in batch if page_id in pages):
            if page.state == State.LIVE:
                yield _entry(page, names[page.id], tags[page.id])


def _entry(page: Page, names: list[str], tags: list[str]) -> Entry:
    body = searchable(page.body)
    # A title taken from the front matter or a heading is in the body already.
    text = body if page.title in body[: len(page.title) + 1000] else f"{page.title}\n{body}"
    facets = [f"kind:{page.kind}", *nested_facets("folder", page.folder_key), *[HIDDEN] * page.is_hidden]
    facets += [facet for tag in tags for facet in nested_facets("tag", tag)]
    return Entry(page.id, [text], "\n".join([page.title, *names, *tags]), facets, page.date)


PAGES = Shelf("pages", Page.TABLE, _entries)
