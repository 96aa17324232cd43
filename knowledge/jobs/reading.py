"""The jobs that read materials. Repeating one replaces its result with the same."""

import io
from collections.abc import Callable

from django.conf import settings

from knowledge.actions.materials import store_extraction
from knowledge.extract.isolated import extract_file
from knowledge.extract.result import Cause, Extracted, ExtractionError
from knowledge.jobs.runner import MOST_ATTEMPTS, TryAgain, due_jobs
from knowledge.messages import coded, join, say
from knowledge.models import Extraction, Job, JobKind, Material, State, WebSnapshot
from knowledge.models.files import on_disk, store_file
from knowledge.queries.source_text import extract_material
from knowledge.refusals import Refusal
from knowledge.search.index import lag_of
from knowledge.search.materials import MATERIALS, index_materials

_INDEXED_AT_ONCE = 500_000
_CHARACTERS_LEFT_TO_A_SEARCH = 20_000
_WRITES_LEFT_TO_A_SEARCH = 20
_PASSING = (Cause.UNAVAILABLE, Cause.FETCH_FAILED)
# A recording or a photograph without text is no failure for a curator to look into.
_EXPECTED = (Cause.UNSUPPORTED_FORMAT, Cause.IMAGE_ONLY, Cause.NOT_FETCHED)


def read_file(job: Job) -> str:
    return _read(job, lambda material: extract_material(material, seconds=settings.GRAPHIUM_EXTRACT_SECONDS))


def save_web_page(job: Job) -> str:
    return _read(job, _snapshot_text)


def read_again(job: Job) -> str:
    """After an upgrade. It has a kind of its own so that nothing waits for it: the earlier text serves meanwhile."""
    return save_web_page(job) if WebSnapshot.objects.filter(material=job.subject_id).exists() else read_file(job)


def _read(job: Job, extract: Callable[[Material], Extracted]) -> str:
    material = Material.objects.filter(vault_id=job.vault_id, id=job.subject_id or job.id).first()
    if material is None or material.state == State.TRASHED:
        return say("Not read, since it is in the trash.")
    try:
        extracted = extract(material)
    except ExtractionError as error:
        may_pass = error.cause in _PASSING or (error.cause is Cause.TIMED_OUT and bool(material.url))
        if may_pass and job.attempts < MOST_ATTEMPTS:
            raise TryAgain(coded(error.cause, error.message)) from error
        store_extraction(material, error)
        if error.cause in _EXPECTED and material.type != "pdf":
            return coded(error.cause, error.message)
        raise Refusal(error.cause, error.message) from error
    store_extraction(material, extracted)
    characters = sum(len(page.text) for page in extracted.pages)
    if _is_time_to_index(material.vault_id, characters):
        index_materials(material.vault_id)
    return join(" ", [say("Read {count:,} characters.", count=characters), *extracted.remarks])


def _is_time_to_index(vault_id: int, characters: int) -> bool:
    """After a long text or the last of many files. A search takes in a few short ones as fast as one."""
    if characters > _INDEXED_AT_ONCE:
        return True
    if due_jobs((JobKind.EXTRACT, JobKind.READ_AGAIN)).exists():
        return False
    return characters > _CHARACTERS_LEFT_TO_A_SEARCH or lag_of(vault_id, MATERIALS) > _WRITES_LEFT_TO_A_SEARCH


def _snapshot_text(material: Material) -> Extracted:
    """The page is fetched once. Reading it again reads the saved bytes, which citations rest on."""
    from knowledge.extract.fetch import fetch_url

    snapshot = WebSnapshot.objects.filter(material=material).first()
    if snapshot:
        return _text_of(material, snapshot)
    if withheld := Extraction.objects.filter(material=material, cause=Cause.NOT_FETCHED).first():
        raise ExtractionError(Cause.NOT_FETCHED, withheld.message)
    fetched = fetch_url(material.url, allowed_hosts=settings.GRAPHIUM_FETCH_ALLOWED_HOSTS)
    facts = {"sha256": store_file(material.vault_id, io.BytesIO(fetched.body))[0], "content_type": fetched.content_type}
    # A page without text is not kept, so that a retry fetches it anew.
    extracted = _text_of(material, WebSnapshot(**facts))
    snapshot, is_new = WebSnapshot.objects.get_or_create(vault_id=material.vault_id, material=material, defaults=facts)
    return extracted if is_new else _text_of(material, snapshot)


def _text_of(material: Material, snapshot: WebSnapshot) -> Extracted:
    with on_disk(material.vault_id, snapshot.sha256) as file:
        return extract_file(file, "page", content_type=snapshot.content_type, seconds=settings.GRAPHIUM_EXTRACT_SECONDS)
