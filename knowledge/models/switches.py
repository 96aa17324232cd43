import uuid

from django.core.validators import RegexValidator
from django.db import models

from knowledge.models.base import Tracked

_WEB_ADDRESS = RegexValidator(r"\Ahttps?://\S+\Z", "Give an http or https address without spaces.")


class Switches(Tracked):
    """A vault's settings. They are a tracked row of their own, so that changing one is recorded and can be undone."""

    TABLE = "switches"

    assistants_edit_directly = models.BooleanField(
        "assistants may change people's writing",
        default=False,
        help_text="Off: such a change waits as a proposal. On: it is made at once, and can be undone.",
    )
    use_claims = models.BooleanField(default=True)
    use_insights = models.BooleanField(default=True, help_text="Insights need claims.")
    claim_base_iri = models.CharField(
        "Asterism: base IRI of claims",
        max_length=200,
        blank=True,
        validators=[_WEB_ADDRESS],
        help_text="Empty: the address of each page on this site.",
    )
    vocab_base_iri = models.CharField(
        "Asterism: base IRI of terms",
        max_length=200,
        validators=[_WEB_ADDRESS],
        default="https://kumagallium.github.io/asterism/vocab/shared#",
    )
    judgment_term = models.CharField("Asterism: term for a judgment", max_length=200, default="judgment")
    rule_term = models.CharField("Asterism: term for a rule", max_length=200, default="rule")
    interpretation_term = models.CharField(
        "Asterism: term for an interpretation", max_length=200, default="interpretation"
    )
    observation_term = models.CharField("Asterism: term for an observation", max_length=200, default="sosa:Observation")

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
