"""What the word index holds for one searchable row."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import tantivy

from knowledge.text import paths, tokens

VERSION = f"2.{tokens.VERSION}"
"""An index of another version rebuilds itself. Raise the first part when fields or their contents change."""


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", tokenizer_name="raw", index_option="basic")
    # The id again, in halves: reading fast fields costs a fraction of reading stored documents.
    for name in ("id_high", "id_low", "part"):
        builder.add_unsigned_field(name, fast=True)
    # Text arrives already cut into terms by knowledge.text.tokens.
    builder.add_text_field("text", tokenizer_name="whitespace")
    builder.add_text_field("names", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("facets", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("date", fast=True)
    builder.add_text_field("position", stored=True, tokenizer_name="raw", index_option="basic")
    return builder.build()


SCHEMA = _build_schema()


@dataclass(frozen=True)
class Entry:
    """`texts` are all that can be found. `names` repeats the title, labels and tags, which then count for more."""

    id: UUID
    texts: Iterable[str]
    names: str
    facets: Iterable[str]
    date: datetime
    part: int = 0

    def document(self) -> tantivy.Document:
        document = tantivy.Document()
        document.add_text("id", str(self.id))
        document.add_unsigned("id_high", self.id.int >> 64)
        document.add_unsigned("id_low", self.id.int & (2**64 - 1))
        document.add_unsigned("part", self.part)
        document.add_text("text", " ".join(" ".join(tokens.terms(text)) for text in self.texts))
        document.add_text("names", " ".join(dict.fromkeys(tokens.terms(self.names))))
        for facet in self.facets:
            document.add_text("facets", facet)
        document.add_integer("date", int(self.date.timestamp() // 1))
        return document


@dataclass(frozen=True)
class Shelf:
    """One searchable table. Each has its own index, so that long files do not skew the statistics of short notes."""

    name: str
    table: str
    entries: Callable[[int, Collection[UUID] | None], Iterator[Entry]]
    """The entries of a vault's live rows with these ids, or of all of them."""


HIDDEN = "hidden"
"""The facet of rows that assistants do not see."""


def nested_facets(prefix: str, key: str) -> list[str]:
    """A folder or nested tag under its own name and under each parent's."""
    return [f"{prefix}:{name}" for name in paths.folder_and_parents(key.strip("/"))]
