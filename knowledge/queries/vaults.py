from knowledge.actor import Actor
from knowledge.models import Switches, Vault
from knowledge.refusals import Refusal


def find_vault(slug: str) -> Vault:
    if vault := Vault.objects.filter(slug=slug).first():
        return vault
    known = ", ".join(Vault.objects.order_by("slug").values_list("slug", flat=True))
    raise Refusal("NOT_FOUND", f"There is no vault {slug!r}. The vaults are: {known}.")


def switches_of(actor: Actor) -> Switches:
    return Switches.objects.visible_to(actor).first() or Switches.defaults_for(actor.vault_id)
