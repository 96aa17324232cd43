"""The vault that a stdio connection has switched to. A connection over HTTP has no memory, and so no choice."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from knowledge.actor import Actor, Role
from knowledge.models import Vault
from knowledge.queries.access import local_roles
from knowledge.queries.vaults import vault_of
from knowledge.refusals import Refusal


@dataclass
class VaultChoice:
    """`on_switch` is told the id of each vault that is switched to."""

    on_switch: Callable[[int], None] = lambda vault_id: None
    vault_id: int | None = None

    @contextmanager
    def applied_to(self, actor: Actor) -> Iterator[Actor]:
        """The actor for one request. The choice is only a wish: each request checks that the vault is still open."""
        token = _of_this_request.set(self)
        try:
            yield self._switched(actor) if self.vault_id not in (None, actor.vault_id) else actor
        finally:
            _of_this_request.reset(token)

    def _switched(self, actor: Actor) -> Actor:
        for vault, role in local_roles(actor.user).items():
            if vault.id == self.vault_id:
                return replace(actor, vault_id=vault.id, role=role, read_only=actor.read_only or role is Role.READER)
        self.vault_id = None
        raise Refusal(
            "FORBIDDEN",
            "The vault that you switched to is no longer open to you, and nothing was done."
            f" This connection is back in vault {vault_of(actor).slug}.",
        )


_of_this_request: ContextVar[VaultChoice | None] = ContextVar("vault_choice", default=None)


def switch_to(actor: Actor, find: Callable[[], Vault]) -> Vault:
    """`find` is called only for an actor who may switch, so that its refusals tell others nothing."""
    if actor.token_id is not None:
        raise _bound(actor, "A token's connection", "Connect with a token for the other vault.")
    vault = find()
    if vault.id != actor.vault_id:
        if not (choice := _of_this_request.get()):
            raise _bound(actor, "This connection", "Connect to the other vault instead.")
        choice.on_switch(vault.id)
        choice.vault_id = vault.id
    return vault


def _bound(actor: Actor, subject: str, remedy: str) -> Refusal:
    return Refusal("FORBIDDEN", f"{subject} is bound to its vault, {vault_of(actor).slug}, and cannot switch. {remedy}")
