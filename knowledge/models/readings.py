from django.db import models
from django.db.models import Q

from knowledge.models.derived import Listed
from knowledge.text.folding import KEY_LENGTH


class Form(models.IntegerChoices):
    EXACT = 0
    RANGE = 1
    UNCLEAR = 2


class Reading(Listed):
    """A value that a live note gives in its text. The fields are those of `text.prose.values.Value`."""

    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    sentence_start = models.PositiveIntegerField()
    sentence_end = models.PositiveIntegerField()
    scope = models.PositiveIntegerField()
    name = models.TextField()
    dimension = models.CharField(max_length=KEY_LENGTH)
    form = models.PositiveSmallIntegerField(choices=Form)
    low = models.FloatField()
    high = models.FloatField()
    is_in_degrees = models.BooleanField()
    is_labelled = models.BooleanField()
    is_clear = models.BooleanField(help_text="Its form is not unclear. Naming this flag picks the index by date.")

    class Meta:
        indexes = [
            models.Index(
                fields=[
                    "vault",
                    "dimension",
                    "-date",
                    "page",
                    "low",
                    "high",
                    "is_in_degrees",
                    "form",
                    "is_labelled",
                    "scope",
                    "folder_start",
                ],
                condition=Q(is_clear=True),
                name="reading_by_date",
            ),
            models.Index(fields=["dimension", "form", "low", "high"], name="reading_by_value"),
        ]
