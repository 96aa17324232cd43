import uuid

from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import Tracked
from knowledge.text import paths
from knowledge.text.folding import fold_name

_WEB_ADDRESS = RegexValidator(r"\Ahttps?://\S+\Z", _("Give an http or https address without spaces."))


class Switches(Tracked):
    """A vault's settings. They are a tracked row of their own, so that changing one is recorded and can be undone."""

    TABLE = "switches"

    assistants_edit_directly = models.BooleanField(
        _("assistants may change people's writing"),
        default=False,
        help_text=_("Off: such a change waits as a proposal. On: it is made at once, and can be undone."),
    )
    assistants_decide_on_objects = models.BooleanField(
        _("assistants may approve extracted objects"),
        default=False,
        help_text=_("Off: a curator decides on each. A proposal to change a person's text always needs a curator."),
    )
    hidden_folders = models.TextField(
        _("folders hidden from assistants"),
        blank=True,
        help_text=_("One on each line. Assistants and model jobs see nothing in them, and no page that rests on them."),
    )
    same_spellings = models.TextField(
        _("spellings that mean the same"),
        blank=True,
        help_text=_(
            "One group on each line, as in: autoclave = autoclaves. The table of runs takes each group together."
        ),
    )
    use_claims = models.BooleanField(_("use claims"), default=True)
    use_insights = models.BooleanField(_("use insights"), default=True, help_text=_("Insights need claims."))
    claim_base_iri = models.CharField(
        _("Asterism: base IRI of claims"),
        max_length=200,
        blank=True,
        validators=[_WEB_ADDRESS],
        help_text=_("Empty: the address of each page on this site."),
    )
    vocab_base_iri = models.CharField(
        _("Asterism: base IRI of terms"),
        max_length=200,
        validators=[_WEB_ADDRESS],
        default="https://kumagallium.github.io/asterism/vocab/shared#",
    )
    judgment_term = models.CharField(_("Asterism: term for a judgment"), max_length=200, default="judgment")
    rule_term = models.CharField(_("Asterism: term for a rule"), max_length=200, default="rule")
    interpretation_term = models.CharField(
        _("Asterism: term for an interpretation"), max_length=200, default="interpretation"
    )
    observation_term = models.CharField(
        _("Asterism: term for an observation"), max_length=200, default="sosa:Observation"
    )

    class Meta:
        verbose_name = verbose_name_plural = _("switches")
        constraints = [models.UniqueConstraint(fields=["vault"], name="one_set_of_switches_per_vault")]

    def __str__(self) -> str:
        return str(_("switches")).capitalize()

    @property
    def hidden_keys(self) -> tuple[str, ...]:
        return tuple(filter(None, map(paths.folder_key, self.hidden_folders.splitlines())))

    def spellings_of(self, text: str) -> list[str]:
        """`text` first, then all that a line, or a chain of lines, sets equal to it."""
        groups = [
            {fold_name(one): one.strip() for one in line.split(" = ") if one.strip()}
            for line in self.same_spellings.splitlines()
        ]
        found, size = {fold_name(text): text}, 0
        while size < len(found):
            size = len(found)
            found |= {
                key: one
                for group in groups
                if group.keys() & found.keys()
                for key, one in group.items()
                if key not in found
            }
        return list(found.values())

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in cls._meta.concrete_fields if field.editable]

    @classmethod
    def defaults_for(cls, vault_id: int) -> "Switches":
        """The unsaved row of a vault whose switches nobody has set. Its id is fixed, so all writers mean one row."""
        return cls(id=uuid.uuid5(uuid.NAMESPACE_URL, f"graphium:switches:{vault_id}"), vault_id=vault_id)
