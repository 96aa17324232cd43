"""Making vaults and setting their switches."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_slug

from knowledge.actions.operation import check_version, operation
from knowledge.actions.proposing import Outcome, outcome_of
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Vault
from knowledge.queries.vaults import switches_of
from knowledge.refusals import Refusal
from knowledge.text import paths
from knowledge.text.decoding import storable

_LONGEST_SLUG = 50


def ensure_vault(slug: str, name: str = "") -> Vault:
    try:
        validate_slug(slug if len(slug) <= _LONGEST_SLUG else "")
    except ValidationError:
        message = say(
            "A vault's slug is up to {most} letters, digits, hyphens and underscores, not {slug}.",
            most=_LONGEST_SLUG,
            slug=repr(slug),
        )
        raise Refusal("INVALID_ARGUMENT", message) from None
    return Vault.objects.get_or_create(slug=slug, defaults={"name": name or slug})[0]


def set_switches(actor: Actor, values: dict[str, object], *, expected_version: int | None = None) -> Outcome:
    with operation(actor, "set_switches", say("Change the vault's switches")) as recorder:
        switches = switches_of(actor)
        check_version(switches, expected_version)
        if unknown := values.keys() - switches.names():
            raise Refusal(
                "INVALID_ARGUMENT",
                say("{name} is not one of: {names}.", name=min(unknown), names=", ".join(switches.names())),
            )
        for name, value in values.items():
            setattr(switches, name, value)
        folders = filter(None, map(paths.clean_folder, storable(switches.hidden_folders).splitlines()))
        switches.hidden_folders = "\n".join(dict.fromkeys(folders))
        recorder.save(switches)
    return outcome_of(recorder)
