"""Reading single pages, their steps and folders."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, Func, IntegerField, QuerySet, Subquery

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Label, Link, Name, Page, PageKind, State, Step
from knowledge.models.batching import batches
from knowledge.models.prepared import fetch, fetch_values
from knowledge.queries.listing import Listing, page_of
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.folding import clip, fold_name
from knowledge.text.link_keys import id_in
from knowledge.text.mermaid import DrawnStep
from knowledge.text.step_order import Order


@dataclass(frozen=True)
class LabelledStep:
    step: Step
    labels: list[Label]
    values: Sequence[Label] = ()
    """Stand-ins for the values that were read from its text."""
    is_read: bool = False
    """The step itself was read from the text, and is none by the notation."""
    order: Order | None = None

    def texts(self, role: str) -> list[str]:
        distinct: dict[str, str] = {}
        for label in self.labels:
            if label.role == role:
                distinct.setdefault(label.entity_id, label.text)
        return list(distinct.values())

    def drawn(self) -> DrawnStep:
        materials, tools, outputs, conditions = map(self.texts, ("material", "tool", "output", "attribute"))
        after = [position + 1 for position in self.order.after] if self.order else None
        return DrawnStep(self.step.position + 1, self.step.title, materials, tools, outputs, conditions, after=after)

    def drawn_with_values(self) -> DrawnStep:
        """A chart has room for few values, so temperatures, times and speeds go first."""
        values = sorted((one.read for one in self.values if one.read), key=lambda value: not value.action)
        shown = [value.written if value.action else f"{value.written} {value.owner}".strip() for value in values]
        drawn = self.drawn()
        return replace(drawn, conditions=[*drawn.conditions, *shown], is_read=self.is_read or bool(shown))


@dataclass(frozen=True)
class Extent:
    """What there is to tell about a page besides its text, found in one query."""

    steps: int
    has_links: bool
    may_be_linked: bool


@dataclass(frozen=True)
class FolderCount:
    path: str
    notes: int
    notes_below: int


def live_pages(actor: Actor) -> QuerySet[Page]:
    return Page.objects.visible_to(actor).filter(state=State.LIVE)


def live_pages_by_id(actor: Actor, ids: Sequence[UUID], *fields: str) -> dict[UUID, Page]:
    """With only these `fields`, if any are named."""
    pages = (page for batch in batches(ids, 10) for page in fetch(_pages_by_id, (actor, fields), batch))
    return {page.id: page for page in pages if page.state == State.LIVE}


def _pages_by_id(scope: tuple[Actor, tuple[str, ...]], ids: list[UUID]) -> QuerySet[Page]:
    actor, fields = scope
    pages = Page.objects.visible_to(actor).filter(id__in=ids)
    return pages.only("state", *fields) if fields else pages


def newest_pages(actor: Actor, kind: str, state: str, folder: str, *, offset: int, limit: int) -> Listing[Page]:
    """Without their bodies. The folder includes its children."""
    chosen = (actor, kind, state, paths.folder_key(paths.clean_folder(folder)))
    pages = fetch(_newest, (chosen, offset, limit))
    is_last = len(pages) < limit and (pages or not offset)
    return Listing(pages, offset + len(pages) if is_last else fetch_values(_count, chosen)[0][0], offset)


def _chosen(actor: Actor, kind: str, state: str, folder_key: str) -> QuerySet[Page]:
    pages = Page.objects.visible_to(actor).filter(kind=kind, state=state)
    return pages.filter(folder_key__startswith=folder_key) if folder_key else pages


def _newest(scope: tuple[tuple[Actor, str, str, str], int, int], ids: list[UUID]) -> QuerySet[Page]:
    chosen, offset, limit = scope
    return _chosen(*chosen).defer("body", "blocks").order_by("-date", "-id")[offset : offset + limit]


def _count(chosen: tuple[Actor, str, str, str]) -> QuerySet[Page, Any]:
    return _chosen(*chosen).order_by().values_list(Func("id", function="COUNT", output_field=IntegerField()))


def get_page(actor: Actor, page_id: str | UUID) -> Page:
    """The page with exactly this id, in any state."""
    identity = id_in(str(page_id))
    for page in fetch(_pages_by_id, (actor, ()), [identity]) if identity else ():
        return page
    raise Refusal(
        "NOT_FOUND",
        say(
            "No note or page has the id {page_id}. search_notes gives the exact noteId.",
            page_id=repr(clip(str(page_id), 80)),
        ),
    )


def extent_of(actor: Actor, page: Page) -> Extent:
    row: Any = fetch(_extent, actor, [page.id])[0]
    return Extent(row.step_count or 0, row.has_links, row.may_be_linked)


def _extent(actor: Actor, ids: list[UUID]) -> QuerySet[Page]:
    steps = Step.objects.filter(page=ids[0]).values("page").annotate(count=Count("id")).values("count")
    incoming = Link.objects.visible_to(actor).filter(key__in=Name.objects.filter(page=ids[0]).values("key"))
    page = Page.objects.visible_to(actor).filter(id=ids[0]).only("id")
    return page.annotate(
        step_count=Subquery(steps), has_links=Exists(Link.objects.filter(page=ids[0])), may_be_linked=Exists(incoming)
    )


def get_pages(actor: Actor, page_ids: Iterable[str | UUID]) -> list[Page]:
    """Each of these pages once. One unknown id refuses them all."""
    wanted = {id_in(str(page_id)): page_id for page_id in page_ids}
    found = Page.objects.visible_to(actor).in_bulk([identity for identity in wanted if identity])
    return [found.get(identity) or get_page(actor, page_id) for identity, page_id in wanted.items()]


def steps_of(actor: Actor, page: Page, *, offset: int = 0, limit: int) -> Listing[LabelledStep]:
    steps = page_of(Step.objects.visible_to(actor).filter(page=page).order_by("position"), offset, limit)
    labels: dict[int | None, list[Label]] = defaultdict(list)
    if steps.items:
        in_range = Label.objects.visible_to(actor).filter(page=page, step__gte=offset, step__lt=offset + limit)
        for label in in_range.order_by("position"):
            labels[label.step].append(label)
    return Listing([LabelledStep(step, labels[step.position]) for step in steps.items], steps.total, offset)


def list_folders(actor: Actor) -> list[FolderCount]:
    """Every folder that holds a note, parents first. The top level has the empty path."""
    counts = live_pages(actor).filter(kind=PageKind.NOTE).values_list("folder").annotate(notes=Count("id"))
    spelling: dict[str, str] = {}
    direct: Counter[str] = Counter()
    below: Counter[str] = Counter()
    for folder, notes in sorted(counts):
        direct[fold_name(folder)] += notes
        for path in ("", *paths.folder_and_parents(folder)):
            spelling.setdefault(fold_name(path), path)
            below[fold_name(path)] += notes
    in_order = sorted(spelling, key=lambda key: key.split("/"))
    return [FolderCount(spelling[key], direct[key], below[key]) for key in in_order]
