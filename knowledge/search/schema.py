"""What the word index holds for one searchable row."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import tantivy

from knowledge.text import paths, tokens
from knowledge.text.folding import fold

VERSION = f"4.{tokens.VERSION}"
"""An index of another version rebuilds itself. Raise the first part when fields or their contents change."""
_END_BITS = 32


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", tokenizer_name="raw", index_option="basic")
    # The id again, in halves: reading fast fields costs a fraction of reading stored documents.
    for name in ("id_high", "id_low", "part"):
        builder.add_unsigned_field(name, fast=True)
    # Text arrives already cut into terms by knowledge.text.tokens.
    builder.add_text_field("text", tokenizer_name="whitespace")
    # A row that is ranked section by section is here once more as a whole, to be counted and tested for words.
    builder.add_text_field("whole", tokenizer_name="whitespace")
    builder.add_text_field("file", tokenizer_name="whitespace")
    builder.add_integer_field("changed", fast=True)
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
    sections: Sequence[tuple[int, int, str]] = ()
    """The start, end and text of each. If there are any, they are ranked in place of `texts`."""
    file_names: Sequence[str] = ()
    changed: datetime | None = None

    def document(self) -> tantivy.Document:
        return self._document(self.part, "text", " ".join(map(_indexed, self.texts)))

    def documents(self) -> Iterator[tantivy.Document]:
        if not self.sections:
            yield self.document()
            return
        sections = [(start << _END_BITS | end, _indexed(text)) for start, end, text in self.sections]
        yield self._document(0, "whole", " ".join(text for _, text in sections), WHOLE)
        yield from (self._document(part, "text", text, SECTION) for part, text in sections)

    def _document(self, part: int, field: str, text: str, *more_facets: str) -> tantivy.Document:
        document = tantivy.Document()
        document.add_text("id", str(self.id))
        document.add_unsigned("id_high", self.id.int >> 64)
        document.add_unsigned("id_low", self.id.int & (2**64 - 1))
        document.add_unsigned("part", part)
        document.add_text(field, text)
        names = dict.fromkeys(_indexed(self.names).split())
        if SECTION in more_facets:
            # A label in one entry of a diary says nothing of the next.
            names = dict.fromkeys(names.keys() & set(text.split()))
        document.add_text("names", " ".join(names))
        for facet in (*self.facets, *more_facets):
            document.add_text("facets", facet)
        # A name is found once, in the first section.
        for name in self.file_names if not part >> _END_BITS else ():
            document.add_text("file", " ".join(trigrams(fold(name))))
        document.add_integer("date", int(self.date.timestamp() // 1))
        document.add_integer("changed", int((self.changed or self.date).timestamp() * 1000))
        return document


def trigrams(name: str) -> tuple[str, ...]:
    """Every three characters in a row. Those of any part of a name are a phrase among the name's own."""
    unbroken = "".join("/" if character.isspace() else character for character in name)
    return tuple(unbroken[start : start + 3] for start in range(len(unbroken) - 2))


def section_of(part: int) -> tuple[int, int]:
    """The start and end that a section's `part` holds."""
    return divmod(part, 1 << _END_BITS)


def _indexed(text: str) -> str:
    others = " ".join(other for _, other in tokens.other_readings(text))
    return tokens.joined_terms(f"{text} {others}" if others else text)


@dataclass(frozen=True)
class Shelf:
    """One searchable table. Each has its own index, so that long files do not skew the statistics of short notes."""

    name: str
    table: str
    entries: Callable[[int, Collection[UUID] | None], Iterator[Entry]]
    """The entries of a vault's live rows with these ids, or of all of them."""
    has_sections: bool = False
    """Its long rows are ranked by their best section."""


HIDDEN = "hidden"
"""The facet of rows that assistants do not see."""
WHOLE, SECTION = "whole", "section"


def nested_facets(prefix: str, key: str) -> list[str]:
    """A folder or nested tag under its own name and under each parent's."""
    return [f"{prefix}:{name}" for name in paths.folder_and_parents(key.strip("/"))]
