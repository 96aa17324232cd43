"""The one access check. The admin, the API, the tools and downloads all get their actor here."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from knowledge.actor import Actor, ActorKind, Role
from knowledge.messages import say
from knowledge.models import Membership, Token, Vault
from knowledge.refusals import Refusal
from knowledge.text.decoding import storable
from knowledge.text.folding import clip, digest


def roles_of(user: User) -> dict[Vault, Role]:
    """The vaults that a user may enter, in the order of joining. A superuser curates them all."""
    if not user.is_active:
        return {}
    if user.is_superuser:
        return dict.fromkeys(Vault.objects.order_by("id"), Role.CURATOR)
    # The first is where a token goes by default, which being added to another vault must not change.
    memberships = Membership.objects.filter(user=user).select_related("vault").order_by("id")
    return {one.vault: Role(one.role) for one in memberships}


def actor_for(user: User, vault: Vault, role: Role, kind: ActorKind, client: str = "") -> Actor:
    return Actor(
        kind=kind, vault_id=vault.id, user=user.get_username(), client=client, role=role, read_only=role is Role.READER
    )


def choose_vault(roles: dict[Vault, Role], slug: str) -> Vault:
    """A vault that is closed to this user is refused in the same words as one that does not exist."""
    for vault in roles:
        if slug in ("", vault.slug):
            return vault
    choices = (
        say("Yours are: {vaults}.", vaults=", ".join(vault.slug for vault in roles))
        if roles
        else say("Ask a curator to add you to one.")
    )
    named = f" {clip(storable(slug), 60)!r}" if slug else ""
    raise Refusal("NOT_FOUND", say("No vault{name} is open to you. {choices}", name=named, choices=choices))


def find_token(secret: str) -> Token | None:
    """The token with this secret, if it is still good."""
    tokens = Token.objects.filter(sha256=digest(storable(secret)), revoked_at=None, user__is_active=True)
    return next((token for token in tokens.select_related("user") if not token.has_expired), None)


def roles_with(token: Token) -> dict[Vault, Role]:
    return {vault: role for vault, role in roles_of(token.user).items() if token.vault_id in (None, vault.id)}


def token_actor(token: Token, slug: str = "") -> Actor:
    """Its client is the token's name, which unlike a client's own word cannot be made up."""
    roles = roles_with(token)
    vault = choose_vault(roles, slug)
    return Actor(
        kind=ActorKind.PERSON if token.acts_as_person and roles[vault] is Role.CURATOR else ActorKind.ASSISTANT,
        vault_id=vault.id,
        user=token.user.get_username(),
        client=token.name,
        role=roles[vault],
        read_only=token.read_only or roles[vault] is Role.READER,
        token_id=token.id,
    )


def local_roles(name: str) -> dict[Vault, Role]:
    """For a process that holds the database itself. Until some vault has members, whoever runs it owns them all."""
    if not Membership.objects.exists():
        return dict.fromkeys(Vault.objects.order_by("id"), Role.CURATOR)
    if user := User.objects.filter(username=name, is_active=True).first():
        return roles_of(user)
    raise Refusal(
        "FORBIDDEN",
        say("This database is a team's, and has no user {name}. Set GRAPHIUM_USER to yours.", name=repr(name)),
    )


def tokens_managed_by(user: User, actor: Actor) -> QuerySet[Token]:
    """One's own, and for a curator those bound to this vault. A superuser manages them all."""
    tokens = Token.objects.all()
    if user.is_superuser:
        return tokens
    return tokens.filter(user=user) | (tokens.filter(vault_id=actor.vault_id) if actor.is_curator else tokens.none())
