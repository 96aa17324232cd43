from django.db import models

DEFAULT_VAULT = "default"


class Vault(models.Model):
    """A separate body of knowledge. Its row is also the lock that puts its writers in order."""

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)
    sequence = models.BigIntegerField(default=0, editable=False, help_text="The last number given to a write.")
    history_horizon = models.BigIntegerField(default=0, editable=False, help_text="Operations up to this are pruned.")

    def __str__(self) -> str:
        return self.name
