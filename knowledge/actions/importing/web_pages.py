"""Whether the web pages that a folder's notes name as their sources are fetched."""

from knowledge.actions.importing.results import ImportReport
from knowledge.actions.jobs import queue_reading, withhold_fetching
from knowledge.actions.operation import Recorder, vault_lock
from knowledge.actor import Actor
from knowledge.extract.addresses import fetching_is_on
from knowledge.extract.result import Cause
from knowledge.models import ImportedFolder, Link, LinkType, Material, State
from knowledge.models.batching import batches
from knowledge.text.link_keys import link_key


def remember_fetching(folder: ImportedFolder, fetch: bool | None) -> None:
    """None keeps what was chosen before, so that a forgotten option never starts requests to other servers."""
    if fetch is not None and fetch != folder.fetches_web_pages:
        folder.fetches_web_pages = fetch
        folder.save(update_fields=["fetches_web_pages"])


def withhold_new_pages(recorder: Recorder, folder: ImportedFolder) -> None:
    """Call this inside the operation that registers the pages, or a running server could fetch them first."""
    if not _may_fetch(folder):
        withhold_fetching([row for row in recorder.saved_rows if isinstance(row, Material) and row.url])


def settle_web_pages(actor: Actor, folder: ImportedFolder, report: ImportReport) -> None:
    """Queue or withhold each of the folder's pages that has no snapshot yet, and name them in the report."""
    pages = _without_snapshot(actor, folder)
    if not pages:
        return
    with vault_lock(actor.vault_id):
        if _may_fetch(folder):
            queue_reading(pages, fetch=True)
            report.pages_to_fetch = [page.url for page in pages]
        else:
            withhold_fetching(pages)
            report.pages_not_fetched = [page.url for page in pages]


def _may_fetch(folder: ImportedFolder) -> bool:
    return folder.fetches_web_pages and fetching_is_on()


def _without_snapshot(actor: Actor, folder: ImportedFolder) -> list[Material]:
    """Pages whose fetching has failed are left out. They are listed under Jobs, where a person retries them."""
    registered = Material.objects.visible_to(actor).filter(state=State.LIVE, snapshot=None).exclude(url="")
    unread = registered.filter(extraction=None) | registered.filter(extraction__cause=Cause.NOT_FETCHED)
    by_key = {link_key(material.url): material for material in unread}
    links = Link.objects.visible_to(actor).filter(type=LinkType.DERIVED_FROM, page__imported_files__folder=folder)
    named = {key for keys in batches(by_key) for key in links.filter(key__in=keys).values_list("key", flat=True)}
    own = set(folder.files.exclude(material=None).values_list("material", flat=True)) if by_key else set()
    return sorted((one for key, one in by_key.items() if key in named or one.id in own), key=lambda one: one.url)
