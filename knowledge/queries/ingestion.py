"""Choosing the sources to add to knowledge."""

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Job, JobKind, JobState, Link, Material, Page, PageKind
from knowledge.queries.links import resolve
from knowledge.queries.materials import live_materials
from knowledge.queries.pages import live_pages
from knowledge.queries.sources import Source
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.link_keys import link_key


def named_source(actor: Actor, name: str) -> Source:
    """The note or material that a wikilink with this text would find."""
    target = resolve(actor, [Link(page=Page(), target=name, key=link_key(name))])[0].target
    if isinstance(target, Material) or (target and target.kind == PageKind.NOTE):
        return target
    raise Refusal(
        "NOT_FOUND",
        say("No note or material is called {name}. Give its id, its path in the vault or its title.", name=repr(name)),
    )


def not_yet_ingested(actor: Actor, folder: str = "") -> list[Source]:
    """Notes and readable documents that no job has added as they stand now. Tables and pictures are left out."""
    key = paths.folder_key(paths.clean_folder(folder))
    done = Job.objects.visible_to(actor).filter(kind=JobKind.INGEST, state=JobState.DONE).order_by("created_at")
    added_at = dict(done.values_list("subject_id", "created_at"))
    notes = (
        live_pages(actor)
        .filter(kind=PageKind.NOTE, folder_key__startswith=key)
        .exclude(body="")
        .defer("body", "blocks")
    )
    materials = live_materials(actor).filter(
        type__in=("pdf", "document", "url"), extraction__cause="", folder_key__startswith=key
    )
    sources: list[Source] = [*notes.order_by("date", "id"), *materials.order_by("created_at", "id")]
    is_open = (source for source in sources if not source.is_hidden)
    return [source for source in is_open if source.id not in added_at or source.updated_at > added_at[source.id]]
