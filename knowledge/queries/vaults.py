import os
from dataclasses import replace

from django.db.models import QuerySet

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import UNFINISHED, ImportedFolder, Job, JobKind, Switches, Vault
from knowledge.queries.access import local_roles
from knowledge.refusals import Refusal
from knowledge.text.folding import clip, fold_name


def vaults_open_to(actor: Actor) -> QuerySet[Vault]:
    """The vaults that an actor may see or switch to. A token's connection stays in the one that it came to."""
    ids = [actor.vault_id] if actor.token_id else [vault.id for vault in local_roles(actor.user)]
    return Vault.objects.filter(id__in=ids).order_by("slug")


def vault_of(actor: Actor) -> Vault:
    return Vault.objects.get(id=actor.vault_id)


def open_vault_named(actor: Actor, name_or_id: str) -> Vault:
    """By slug, else by name in any letter case."""
    vaults, wanted = list(vaults_open_to(actor)), name_or_id.strip()
    found = [vault for vault in vaults if vault.slug == wanted]
    found = found or [vault for vault in vaults if fold_name(wanted) in (fold_name(vault.name), vault.slug.lower())]
    return _the_one(
        found, say("No vault has the name or id {name}. list_vaults lists them.", name=repr(clip(wanted, 80)))
    )


def open_vault_imported_from(actor: Actor, location: str) -> Vault:
    """The path is compared as text with those that people imported. The disk is not looked at."""
    wanted = os.path.normcase(os.path.normpath(os.path.expanduser(location.strip())))  # noqa: PTH111
    found = [
        vault
        for vault in vaults_open_to(actor)
        if any(os.path.normcase(folder.location) == wanted for folder in imported_folders(actor, vault))
    ]
    return _the_one(
        [vault for vault in found if vault.id == actor.vault_id] or found,
        say(
            "No vault was imported from {location}. list_vaults gives each vault's folders. A person brings"
            " a new one in with `graphium import_notes PATH --vault SLUG --watch`.",
            location=repr(clip(location, 200)),
        ),
    )


def imported_folders(actor: Actor, vault: Vault) -> QuerySet[ImportedFolder]:
    """Paths on the server's disk are not told to those who come over the network."""
    folders = ImportedFolder.objects.visible_to(replace(actor, vault_id=vault.id)).order_by("id")
    return folders.none() if actor.token_id else folders


def _the_one(vaults: list[Vault], if_none: str) -> Vault:
    if len(vaults) > 1:
        ids = ", ".join(vault.slug for vault in vaults)
        raise Refusal(
            "AMBIGUOUS",
            say("{count} vaults fit. Call switch_vault with one of these ids: {ids}.", count=len(vaults), ids=ids),
        )
    if not vaults:
        raise Refusal("NOT_FOUND", if_none)
    return vaults[0]


def find_vault(slug: str) -> Vault:
    if vault := Vault.objects.filter(slug=slug).first():
        return vault
    known = ", ".join(Vault.objects.order_by("slug").values_list("slug", flat=True))
    raise Refusal("NOT_FOUND", say("There is no vault {slug}. The vaults are: {known}.", slug=repr(slug), known=known))


def switches_of(actor: Actor) -> Switches:
    return Switches.objects.visible_to(actor).first() or Switches.defaults_for(actor.vault_id)


def unfinished_upgrade(vault_id: int) -> Job | None:
    """The job that reads an older release's notes again, until it is done."""
    return Job.objects.filter(vault_id=vault_id, kind=JobKind.REREAD, state__in=UNFINISHED).first()


def has_unread_notes(actor: Actor) -> bool:
    """Whether labels or values are still missing: after an upgrade, or just after a very long note was saved."""
    jobs = Job.objects.visible_to(actor).filter(kind__in=(JobKind.REREAD, JobKind.CATCH_UP), state__in=UNFINISHED)
    return jobs.exists()
