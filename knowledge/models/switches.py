import uuid

from django.db import models

from knowledge.models.base import Tracked


class Switches(Tracked):
    """A vault's settings. They are a tracked row of their own, so that changing one is recorded and can be undone."""

    TABLE = "switches"

    assistants_edit_directly = models.BooleanField(
        "assistants may change people's writing",
        default=False,
        help_text="Off: such a change waits as a proposal. On: it is made at once, and can be undone.",
    )

    class Meta:
        verbose_name_plural = "switches"
        constraints = [models.UniqueConstraint(fields=["vault"], name="one_set_of_switches_per_vault")]

    def __str__(self) -> str:
        return "Switches"

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in cls._meta.concrete_fields if field.editable]

    @classmethod
    def defaults_for(cls, vault_id: int) -> "Switches":
        """The unsaved row of a vault whose switches nobody has set. Its id is fixed, so all writers mean one row."""
        return cls(id=uuid.uuid5(uuid.NAMESPACE_URL, f"graphium:switches:{vault_id}"), vault_id=vault_id)
