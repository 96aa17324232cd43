"""Seeing and choosing vaults."""

from pydantic import Field

from knowledge.actor import Actor
from knowledge.models import Vault
from knowledge.queries import vaults
from knowledge.queries.listing import page_of
from knowledge.queries.statistics import vault_statistics
from knowledge.text.folding import clip
from mcpbridge.arguments import Arguments, Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import markers, paged, some
from mcpbridge.vault_choice import switch_to


@tool(Effect.READS)
def list_vaults(call: Call, args: Paged) -> str:
    """List the vaults that you may use, with the folders that they were imported from."""
    listing = page_of(vaults.vaults_open_to(call.actor), args.offset, 100)

    def render(vault: Vault) -> str:
        return f"- {_described(call.actor, vault)}{' (active)' if vault.id == call.actor.vault_id else ''}"

    return paged(call, "Vaults:", listing, "vaults", render)


@tool(Effect.READS)
def get_active_vault(call: Call, args: Arguments) -> str:
    """Say which vault the tools work in, and whether you may change people's notes in it."""
    is_direct = vaults.switches_of(call.actor).assistants_edit_directly
    rule = "is made at once, and can be undone" if is_direct else "waits as a proposal for a curator"
    if call.actor.read_only:
        rule = "is not possible: this connection only reads"
    return f"Active vault: {_described(call.actor, vaults.vault_of(call.actor))}\nA change to a person's note {rule}."


class SwitchVault(Arguments):
    name_or_id: str = Field(alias="name_or_id", description="As list_vaults gives it.")


@tool(Effect.READS)
def switch_vault(call: Call, args: SwitchVault) -> str:
    """Work in another vault from now on, with all tools of this connection."""
    vault = switch_to(call.actor, lambda: vaults.open_vault_named(call.actor, args.name_or_id))
    return f"Active vault: {_described(call.actor, vault)}"


class SetVaultPath(Arguments):
    path: str = Field(description="The folder's absolute path.")


@tool(Effect.READS)
def set_vault_path(call: Call, args: SetVaultPath) -> str:
    """Switch to the vault that a person imported from this folder. It opens no folder and imports nothing."""
    vault = switch_to(call.actor, lambda: vaults.open_vault_imported_from(call.actor, args.path))
    return f"Active vault: {_described(call.actor, vault)}"


@tool(Effect.READS)
def get_vault_stats(call: Call, args: Arguments) -> str:
    """Count the active vault's notes, words, characters, other files, folders and tags."""
    counts = vault_statistics(call.actor)
    return (
        f"Vault: {clip(vaults.vault_of(call.actor).name, 200)}\nNotes: {counts.notes}\nWords: {counts.words}\n"
        f"Characters: {counts.characters}\nOther files: {counts.files}\nFolders: {counts.folders}\nTags: {counts.tags}"
    )


def _described(actor: Actor, vault: Vault) -> str:
    # Someone who comes with a token is on another machine, and has no business with this one's folders.
    folders = () if actor.token_id is not None else vaults.imported_folders(actor, vault)
    places = some((clip(one.location, 500) + (" (watched)" if one.watched_by else "") for one in folders), 5)
    return f"{clip(vault.name, 200)} {markers(id=vault.slug)}{places and f' from {places}'}"
