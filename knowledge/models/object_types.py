"""The kinds of thing that a lab tracks. The things themselves are nodes of the typed graph."""

from functools import cached_property

from django.db import models
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import Authored, State
from knowledge.text.object_definitions import Field, Mapping, read_fields, read_mappings

OBJECT = "Object"
"""The node type of every object. Its `details` name its own type."""
FIELD = "field"
"""The role of an observation that holds what one source says of one field."""


class ObjectType(Authored):
    """`fields` and `sources` stay as they were written, so that history shows and merges them as text."""

    TABLE = "object_type"

    schema = models.SlugField(
        _("schema"),
        max_length=40,
        default="lab",
        db_index=False,
        help_text=_("A short name for the types that belong together."),
    )
    name = models.CharField(_("name"), max_length=60)
    description = models.TextField(_("description"), blank=True)
    fields = models.TextField(
        _("fields"),
        blank=True,
        help_text=_(
            "One on each line, such as “mass: number in mg”, “made: date”, “phase: text”, “sealed: boolean”, or"
            " another type’s name as in “batch: Batch”."
        ),
    )
    sources = models.TextField(
        _("sources"),
        blank=True,
        help_text=_(
            "One on each line, such as “- notes: sample” for the notes with that front matter key, “-"
            " {file: samples.xlsx, name: ID}” or “- {database: lims, table: samples, name: code}”."
        ),
    )
    state = models.CharField(max_length=16, choices=State, default=State.LIVE, editable=False)

    class Meta:
        verbose_name, verbose_name_plural = _("object type"), _("object types")

    def __str__(self) -> str:
        return self.name

    @cached_property
    def declared(self) -> dict[str, Field]:
        return read_fields(self.fields)

    @property
    def mappings(self) -> list[Mapping]:
        return read_mappings(self.sources)
