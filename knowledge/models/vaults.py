from django.db import models
from django.utils.translation import gettext_lazy as _

DEFAULT_VAULT = "default"


class Vault(models.Model):
    """A separate body of knowledge. Its row is also the lock that puts its writers in order."""

    slug = models.SlugField(_("short name"), unique=True, help_text=_("Commands and clients name the vault by it."))
    name = models.CharField(_("name"), max_length=200)
    sequence = models.BigIntegerField(default=0, editable=False, help_text="The last number given to a write.")
    history_horizon = models.BigIntegerField(default=0, editable=False, help_text="Operations up to this are pruned.")

    class Meta:
        verbose_name, verbose_name_plural = _("vault"), _("vaults")

    def __str__(self) -> str:
        return self.name
