"""Pages as the word index sees them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from django.db.models import QuerySet, Value

from knowledge.models import Label, Page, Property, State, Step, Tag
from knowledge.models.batching import batches
from knowledge.models.prepared import fetch, fetch_values, padded
from knowledge.search.schema import HIDDEN, Entry, Shelf, nested_facets
from knowledge.text import paths
from knowledge.text.drawings import without_drawing_data
from knowledge.text.plain import searchable
from knowledge.text.sections import LONGEST_SECTION, sections_of

# A step written as a list item has its whole sentence for a title, and that is body text.
_LONGEST_STEP_NAME = 60
ALSO_IN = Property.key_for("also_in")
"""A note is found under the folders that this field names, as under its own."""
_COLUMNS = ("kind", "state", "title", "body", "blocks", "path", "date", "updated_at", "folder_key", "is_hidden")


def _entries(vault_id: int, ids: Collection[UUID] | None) -> Iterator[Entry]:
    live = Page.objects.filter(vault_id=vault_id, state=State.LIVE)
    if ids is None:
        # Equal scores keep the order of indexing, which must not depend on the database's collation.
        ids = [page_id for _, page_id in sorted(live.values_list("path", "id"))]
    for batch in batches(ids, 200):
        texts: dict[tuple[UUID, str], list[str]] = defaultdict(list)
        for page_id, kind, text in fetch_values(_derived_texts, None, batch):
            if kind != "step" or len(text) <= _LONGEST_STEP_NAME:
                texts[page_id, kind].append(text)
        pages = {page.id: page for page in fetch(_pages, None, padded(batch))}
        for page in (pages[page_id] for page_id in batch if page_id in pages):
            if page.state == State.LIVE:
                names = texts[page.id, "label"] + texts[page.id, "step"]
                yield _entry(page, names, texts[page.id, "tag"], texts[page.id, "property"])


def _pages(scope: None, ids: list[UUID]) -> QuerySet[Page]:
    return Page.objects.only(*_COLUMNS).filter(id__in=ids)


def _derived_texts(scope: None, ids: list[UUID]) -> QuerySet[Any, Any]:
    labels = Label.objects.filter(page__in=ids).values_list("page", Value("label"), "value")
    return labels.union(
        Step.objects.filter(page__in=ids).values_list("page", Value("step"), "title"),
        Tag.objects.filter(page__in=ids).values_list("page", Value("tag"), "key"),
        Property.objects.filter(page__in=ids).values_list("page", Value("property"), "key"),
        all=True,
    )


def _entry(page: Page, names: list[str], tags: list[str], properties: list[str]) -> Entry:
    body, file_name = without_drawing_data(page.body), paths.without_note_suffix(paths.file_name_of(page.path))
    # A title taken from the front matter or a heading is in the body already.
    title = "" if page.title in body[: len(page.title) + 1000] else page.title
    named_otherwise = "" if file_name in page.title else file_name
    facets = [f"kind:{page.kind}", *nested_facets("folder", page.folder_key), *[HIDDEN] * page.is_hidden]
    facets += [facet for tag in tags for facet in nested_facets("tag", tag)]
    facets += [f"property:{key}" for key in properties]
    further = (key.removeprefix(ALSO_IN) for key in properties if key.startswith(ALSO_IN) and key != ALSO_IN)
    facets += [facet for folder in further for facet in nested_facets("folder", f"{folder}/")]
    sections = []
    for start, end, headings in sections_of(body, page.spans) if len(body) > LONGEST_SECTION else ():
        text = body[start:end]
        # A section is read under its note's title and the headings above it.
        above = (one for one in dict.fromkeys((page.title, *headings)) if one not in text[: len(one) + 1000])
        sections.append((start, end, searchable("\n".join([*above, text, "" if start else named_otherwise]))))
    texts = [] if sections else [f"{title}\n{searchable(body)}\n{named_otherwise}"]
    names = [page.title, *names, *tags]
    return Entry(page.id, texts, "\n".join(names), facets, page.date, 0, sections, [file_name], page.updated_at)


PAGES = Shelf("pages", Page.TABLE, _entries, has_sections=True)
