"""Who may enter a vault, and with what. None of it has a history."""

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.actor import Role
from knowledge.models.base import InVault
from knowledge.models.vaults import Vault

ROLE_NAMES = {Role.READER.value: _("Reader"), Role.EDITOR.value: _("Editor"), Role.CURATOR.value: _("Curator")}


class Membership(InVault):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="memberships", verbose_name=_("user"))
    role = models.CharField(_("role"), max_length=16, choices=ROLE_NAMES, default=Role.EDITOR.value)

    class Meta:
        verbose_name, verbose_name_plural = _("member"), _("members")
        constraints = [models.UniqueConstraint(fields=["vault", "user"], name="one_membership_per_user")]

    def __str__(self) -> str:
        return self.user.get_username()


class Token(models.Model):
    """Only the secret's hash is kept. A secret is 256 random bits, so a fast hash is enough."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64, unique=True)
    vault = models.ForeignKey(Vault, null=True, on_delete=models.PROTECT, related_name="+", help_text="Its only one.")
    read_only = models.BooleanField(default=False)
    acts_as_person = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    oauth_family = models.UUIDField(
        null=True, unique=True, help_text="For an OAuth grant, which has no secret: its line of refresh tokens."
    )

    class Meta:
        verbose_name, verbose_name_plural = _("token"), _("tokens")

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return bool(self.expires_at and self.expires_at <= timezone.now())


class FailedAttempt(models.Model):
    """A wrong password or token. They are counted in the database, so that all web processes count together."""

    key = models.CharField(max_length=64, help_text="A hash of what is being counted: an address, a name, or both.")
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["key", "at"], name="attempt_by_key")]
