"""The forms of memory's screens."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from knowledge.admin.memory_scope import memory_url
from knowledge.queries.graph.view import Scope


class Text(forms.CharField):
    def __init__(self, *, rows: int, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class EntityForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    type = forms.CharField(label=_("Type"), widget=forms.TextInput({"list": "entity-types"}))


class NewEntityForm(EntityForm):
    observations = Text(label=_("Observations"), help_text=_("One on each line."), required=False, rows=6)


class ObservationForm(forms.Form):
    text = Text(label=_("Observation"), rows=3)


class RelationForm(forms.Form):
    type = forms.CharField(label=_("Type"))
    importance = forms.FloatField(label=_("Importance"), help_text=_("From 0 to 1."), min_value=0, max_value=1)


class NewRelationForm(forms.Form):
    way = forms.ChoiceField(
        label=_("Direction"),
        choices=[("to", _("To an entity")), ("from", _("From an entity")), ("page", _("To a note or knowledge page"))],
    )
    type = forms.CharField(label=_("Type"), widget=forms.TextInput({"placeholder": "depends_on"}))
    other = forms.CharField(label=_("Name or title"), widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, scope: Scope, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fields["other"].widget.attrs["data-suggest"] = memory_url(scope, "memory_ends")
