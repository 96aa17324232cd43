"""The app's documents read as pages, before any lock is taken."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from knowledge import limits
from knowledge.actions.importing.graphium_app.details import LEFT_OVER, curated_of, details_of
from knowledge.actions.importing.graphium_app.records import keepsake
from knowledge.models import Page, PageKind, State
from knowledge.queries.sources import fingerprint
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import clip
from knowledge.text.graphium_app.authorship import writer_of
from knowledge.text.graphium_app.catalogue import Catalogue
from knowledge.text.graphium_app.contents import Contents, Document
from knowledge.text.graphium_app.documents import Converted, convert, kind_of
from knowledge.text.graphium_app.values import Json, compact, mapping, moment, texts


@dataclass(frozen=True)
class Draft:
    """`given` holds the page's fields as the app has them."""

    id: UUID
    path: str
    kind: PageKind
    given: Json
    converted: Converted
    writer: dict[str, str]
    keepsake: bytes
    kept: Counter[str]


@dataclass
class Drafter:
    contents: Contents
    catalogue: Catalogue
    ids: Mapping[str, UUID]
    last_states: Mapping[str, str]
    """Both by path. The last import's states stand in while the app's index cannot be read."""
    _fingerprints: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._by_id = {str(self.ids[one.path]): one for one in self.contents.documents.values()}

    def draft(self, document: Document) -> Draft:
        content, page_id = document.load(), self.ids[document.path]
        converted = convert(content, document.wiki_kind, self.catalogue, self.contents.members.get(document.key, ()))
        meta, kept = mapping(content.get("wikiMeta")), converted.kept
        sources = [source_id for source_id in converted.sources if source_id != str(page_id)]
        related = [{"id": other} for other in converted.related if other != str(page_id)]
        date = moment(content.get("createdAt")) or moment(content.get("modifiedAt"))
        given: Json = {
            "title": title_of(document),
            "body": converted.body,
            "folder": folder_of(content) or document.folder,
            "date": date and date.isoformat(),
            "state": document.state or self.last_states.get(document.path) or State.LIVE.value,
            "sources": sources,
            "details": details_of(meta, "".join(sources[:1]), self.catalogue) | compact({"related_claims": related}),
            "curated": curated_of(meta),
        }
        kept.update(f"{name} field" for name in given["details"].get(LEFT_OVER, ()))
        kept.update(
            [f"{_NOTES_FOR.get(document.stands_for, document.stands_for)} (now a note)"] if document.stands_for else []
        )
        self._fingerprints[str(page_id)] = fingerprint(Page(title=given["title"], body=converted.body))
        kind = PageKind(kind_of(document.wiki_kind))
        return Draft(page_id, document.path, kind, given, converted, writer_of(content), keepsake(content, given), kept)

    def basis_of(self, source_id: str) -> str:
        """The fingerprint of a page as the app has it, which is the text that the app's pages rest on."""
        if source_id not in self._fingerprints and source_id in self._by_id:
            with suppress(Refusal):
                self.draft(self._by_id[source_id])
        return self._fingerprints.get(source_id, "")


_NOTES_FOR = {"version": "saved version", "details": "list of materials' details"}


def title_of(document: Document) -> str:
    return clip(document.title, limits.TITLE_CHARACTERS) or "Untitled"


def folder_of(entry: Json) -> str:
    """The first of an item's folders. In the app `..` is a name like any other."""
    first = "".join(texts(entry.get("noteContexts"))[:1]).replace("\\", "/")[: limits.PATH_CHARACTERS // 2]
    return paths.clean_folder("/".join(part.replace("..", "…") for part in first.split("/")))
