"""Writing and keeping up topics and Q&A pages."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace

from knowledge.actions.checking import check_saved
from knowledge.actions.citations import Citation
from knowledge.actions.content import Body, clean_title, put_body, read_body
from knowledge.actions.notes import name_pages
from knowledge.actions.operation import check_version, operation
from knowledge.actions.path_notes import may_change
from knowledge.actions.proposing import Outcome, outcome_of, save_or_propose
from knowledge.actions.sourcing import entry_for, losses, pooled_sources, rewritten_sources, set_sources, still_changed
from knowledge.actions.tables.pages import persons_wording
from knowledge.actor import Actor
from knowledge.messages import aside, first_of, join, say, term
from knowledge.models import LINEAGE_TYPES, Page, PageKind, State
from knowledge.queries.claims import CONFIRMED_BY
from knowledge.queries.knowledge import get_maintained
from knowledge.queries.links import links_to
from knowledge.queries.pages import get_page
from knowledge.refusals import Refusal
from knowledge.text.block_ids import wordings_at
from knowledge.text.folding import clip, fold_name
from knowledge.text.inline import CITATION_PREFIX, Reference
from knowledge.text.link_keys import id_in
from knowledge.text.link_rewriting import rewrite_links

NOTHING_CITED = "Warning: no sentence ends in [[source:<id>]], so source check can never check this page."


@dataclass(frozen=True)
class Written:
    page: Page
    outcome: Outcome
    warnings: Sequence[str] = ()


def save_answer(actor: Actor, question: str, answer: str, citations: Sequence[Citation] = ()) -> Written:
    return create_page(actor, PageKind.ANSWER, question, answer, citations)


def create_page(actor: Actor, kind: PageKind, title: str, body: str, citations: Sequence[Citation] = ()) -> Written:
    """A topic or Q&A page, with its body as given. An id that names nothing is kept as text, with a warning."""
    page = Page(kind=kind, title=clean_title(title))
    page.curated = {"title": page.title} if actor.is_person else {}
    put_body(page, required_body(body), by_person=actor.is_person)
    titles = {citation.id.strip(): clip(citation.title, 300) for citation in citations}
    with operation(
        actor, f"save_{kind}", say('Save {label} page "{title}"', label=kind.label, title=clip(page.title, 200))
    ) as recorder:
        unknown = set_sources(actor, page, titles, unknown_titles=titles)
        recorder.save(page)
    named = ", ".join(clip(source_id, 80) for source_id in unknown[:10])
    warnings = (
        [say("Warning: not in the vault, so kept as plain text and not linked: {named}", named=named)]
        if unknown
        else []
    )
    return _written(actor, page, outcome_of(recorder), warnings)


def revise_topic(
    actor: Actor, page_id: str, body: str, *, sources: Sequence[str] | None = None, expected_version: int | None = None
) -> Written:
    """Replace a body. Without `sources` the page keeps its own; whatever the body cites joins them.

    Naming a source vouches for having read it as it is now.
    """
    content = required_body(body)
    with operation(actor, "revise_topic") as recorder:
        page = active(get_maintained(actor, page_id))
        check_version(page, expected_version)
        old = copy(page)
        put_body(page, content, by_person=actor.is_person)
        seen = [*(sources or ()), *rewritten_sources(actor, [old], page)]
        set_sources(actor, page, page.source_ids if sources is None else sources, seen=seen)
        recorder.operation.summary = say("Revise {pages}", pages=name_pages([page]))
        outcome = save_or_propose(recorder, page)
    return _written(actor, page, outcome, [*losses(actor, [old], page).warnings(), *still_changed(actor, page)])


def merge_topics(
    actor: Actor,
    keep_id: str,
    absorb_ids: Sequence[str],
    body: str,
    *,
    expected_version: int | None = None,
    absorbed_versions: Mapping[str, int] | None = None,
) -> Written:
    """The kept topic takes the body, all the sources, and the others' titles as aliases. They go to the trash."""
    content = required_body(body)
    with operation(actor, "merge_topics") as recorder:
        page, absorbed, skipped = _merging(actor, keep_id, absorb_ids)
        check_version(page, expected_version)
        for other in absorbed:
            check_version(other, (absorbed_versions or {}).get(other.source_id))
        old = [copy(page), *absorbed]
        put_body(
            page, content, by_person=actor.is_person, persons_wording={one for it in old for one in persons_wording(it)}
        )
        _keep_authorship(page, old)
        page.sources = pooled_sources(actor, old)
        source_ids = [one for one in page.source_ids if one not in {it.source_id for it in absorbed}]
        set_sources(actor, page, source_ids, seen=rewritten_sources(actor, old, page))
        aliases = [name for it in old for name in (it.title, *it.details.get("aliases", ()))]
        page.details = page.details | {
            "aliases": [*{name: None for name in aliases if fold_name(name) != fold_name(page.title)}]
        }
        for other in absorbed:
            other.state = State.TRASHED
        recorder.operation.summary = say(
            "Merge {pages} into {pages2}", pages=name_pages(absorbed), pages2=name_pages([page])
        )
        outcome = save_or_propose(recorder, page, *absorbed, *_citing_instead(actor, page, absorbed))
    said = (
        [say("Moved to the trash: {pages}.", pages=name_pages(absorbed)), *_left_citing(actor, page, absorbed)]
        if not outcome.proposal
        else []
    )
    said += [say("Skipped, being archived or in the trash: {pages}.", pages=name_pages(skipped))] if skipped else []
    return _written(actor, page, outcome, [*said, *losses(actor, old, page).warnings(), *still_changed(actor, page)])


def _keep_authorship(merged: Page, old: Sequence[Page]) -> None:
    """Carrying a block over from another topic is not writing it."""
    carried = {one for page in old for one in wordings_at(page.body, page.spans, page.parsed.blocks)}
    carried -= {one for page in old for one in persons_wording(page)}
    wordings = wordings_at(merged.body, merged.spans, merged.parsed.blocks)
    merged.blocks = [
        list(span._replace(by_person=span.by_person and wording not in carried))
        for span, wording in zip(merged.spans, wordings, strict=True)
    ]


def _citing_instead(actor: Actor, kept: Page, absorbed: Sequence[Page]) -> Iterator[Page]:
    """The pages that cite an absorbed topic, citing the kept one. An assistant leaves a person's sentences alone."""
    gone = {one.id for one in absorbed}
    citing = {found.link.page_id for found in links_to(actor, absorbed, LINEAGE_TYPES)} - gone - {kept.id}

    def instead(link: Reference) -> Reference | None:
        is_gone = link.form == "citation" and id_in(link.target) in gone
        return replace(link, target=CITATION_PREFIX + kept.source_id) if is_gone else None

    for old in Page.objects.visible_to(actor).filter(id__in=citing).order_by("created_at"):
        page = copy(old)
        put_body(page, read_body(rewrite_links(old.body, old.parsed, instead)), by_person=False)
        entries = (entry_for(kept) if id_in(entry["id"]) in gone else entry for entry in old.sources)
        page.sources = list({entry["id"]: entry for entry in entries}.values())
        if actor.is_person:
            # Pointing a citation elsewhere is not writing its sentence.
            page.blocks = [
                list(new._replace(by_person=was.by_person)) for new, was in zip(page.spans, old.spans, strict=True)
            ]
        if may_change(actor, old, page):
            yield page


def _left_citing(actor: Actor, kept: Page, absorbed: Sequence[Page]) -> list[str]:
    citing = list(dict.fromkeys(found.link.page for found in links_to(actor, absorbed, LINEAGE_TYPES)))
    if not citing:
        return []
    pages = [join("", [name_pages([page]), aside(f" ({page.id})")]) for page in citing]
    return [
        say(
            "Warning: these cite a topic that is now in the trash, so their source is missing: {pages}."
            " They should cite {id} instead.",
            pages=first_of(pages, 10),
            id=kept.id,
        )
    ]


def _merging(actor: Actor, keep_id: str, absorb_ids: Sequence[str]) -> tuple[Page, list[Page], list[Page]]:
    page = active(get_maintained(actor, keep_id))
    others = list(dict.fromkeys(get_maintained(actor, page_id) for page_id in absorb_ids))
    if not others or page in others:
        raise Refusal("INVALID_ARGUMENT", "absorbIds takes one or more topics other than keepId.")
    if answers := [one for one in (page, *others) if one.kind != PageKind.TOPIC]:
        raise Refusal(
            "NOT_KNOWLEDGE_PAGE",
            say("Only topics are merged, not {pages}. Revise or archive it.", pages=name_pages(answers)),
        )
    absorbed = [one for one in others if one.state == State.LIVE]
    if not absorbed:
        raise Refusal("NOTHING_TO_MERGE", "Every page in absorbIds is already archived or in the trash.")
    return page, absorbed, [one for one in others if one.state != State.LIVE]


def archive_pages(actor: Actor, page_ids: Sequence[str]) -> tuple[list[Page], Outcome]:
    """One bad id refuses them all. Pages that are hidden already are passed over."""
    if not page_ids:
        raise Refusal("INVALID_ARGUMENT", "pageIds is empty. Give the ids of the pages to archive.")
    with operation(actor, "archive") as recorder:
        named = dict.fromkeys(get_maintained(actor, page_id, or_drawn=True) for page_id in page_ids)
        pages = [page for page in named if page.state == State.LIVE]
        if not pages:
            raise Refusal("NOTHING_TO_ARCHIVE", "Those pages are already archived or in the trash.")
        for page in pages:
            page.state = State.ARCHIVED
        recorder.operation.summary = say("Archive {pages}", pages=name_pages(pages))
        return pages, save_or_propose(recorder, *pages)


def restore_page(actor: Actor, page_id: str) -> tuple[Page, Outcome]:
    with operation(actor, "restore") as recorder:
        page = get_maintained(actor, page_id, or_drawn=True)
        if page.state == State.LIVE:
            raise Refusal(
                "NOT_FLAGGED", say("The {pages} is neither archived nor in the trash.", pages=name_pages([page]))
            )
        page.state = State.LIVE
        recorder.operation.summary = say("Restore {pages}", pages=name_pages([page]))
        return page, save_or_propose(recorder, page)


def edit_page(
    actor: Actor, page_id: str, *, title: str, body: str, expected_version: int, asterism_type: str | None = None
) -> Written:
    """A curator's edit of any knowledge page. The title and blocks that it changes become that person's."""
    if not actor.is_person:
        raise Refusal("FORBIDDEN", "This is a person's edit. An assistant uses revise_topic.")
    content = required_body(body)
    with operation(actor, "edit_page") as recorder:
        page = get_page(actor, page_id)
        check_version(page, expected_version)
        if (title := clean_title(title)) != page.title:
            aliases = [one for one in dict.fromkeys([*page.details.get("aliases", ()), page.title]) if one != title]
            page.details = page.details | {"aliases": aliases}
            page.title, page.curated = title, page.curated | {"title": title}
        if content.text != page.body:
            old = copy(page)
            put_body(page, content, by_person=True)
            set_sources(actor, page, page.source_ids, seen=rewritten_sources(actor, [old], page))
        if asterism_type is not None and asterism_type != page.curated.get("asterism_type", ""):
            page.curated = page.curated | {"asterism_type": asterism_type}
        recorder.operation.summary = say("Edit {pages}", pages=name_pages([page]))
        recorder.save(page)
    return Written(page, outcome_of(recorder), [*still_changed(actor, page), *check_saved(actor, [page])])


def confirm_sources(actor: Actor, page_id: str, expected_version: int) -> Written:
    """A curator's word that a knowledge page holds for all of its sources as they are now."""
    if not actor.is_person:
        raise Refusal("FORBIDDEN", "Only a person confirms sources. An assistant names them in revise_topic.")
    with operation(actor, "confirm_sources") as recorder:
        page = get_page(actor, page_id)
        if page.kind == PageKind.NOTE:
            raise Refusal(
                "NOT_KNOWLEDGE_PAGE", say("The {pages} has no list of sources to confirm.", pages=name_pages([page]))
            )
        check_version(page, expected_version)
        set_sources(actor, page, page.source_ids)
        if page.kind == PageKind.CLAIM:
            page.sources = [entry | {CONFIRMED_BY: actor.user} for entry in page.sources]
        recorder.operation.summary = say("Confirm the sources of {pages}", pages=name_pages([page]))
        recorder.save(page)
    return Written(page, outcome_of(recorder), check_saved(actor, [page]))


def required_body(text: str) -> Body:
    if not text.strip():
        raise Refusal("EMPTY_BODY", "The body is empty. Give the page's whole text; archive_page puts a page away.")
    return read_body(text)


def active(page: Page) -> Page:
    if page.state != State.LIVE:
        raise Refusal(
            "NOT_ACTIVE",
            say(
                "The {pages} is {state}. restore_page brings it back.", pages=name_pages([page]), state=term(page.state)
            ),
        )
    return page


def _written(actor: Actor, page: Page, outcome: Outcome, warnings: Sequence[str]) -> Written:
    warnings = [*warnings] if page.cited_ids else [*warnings, NOTHING_CITED]
    return Written(page, outcome, warnings if outcome.proposal else [*warnings, *check_saved(actor, [page])])
