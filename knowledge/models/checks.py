"""What checks found. Each row names the `basis` it rests on, and counts only while that still holds."""

from django.db import models

from knowledge.models.base import Authored, InVault
from knowledge.models.pages import Page

DOUBTS = "doubts"
"""In the feed, it tells every process that a sentence has been flagged or judged."""


class MechanicalCheck(InVault):
    """The flags on a page's sentences. It is a cache: when its basis is out of date, readers work them out anew."""

    page = models.OneToOneField(Page, on_delete=models.CASCADE, related_name="mechanical_check")
    basis = models.CharField(max_length=64)
    flags = models.JSONField(default=list)


class Ruling(models.TextChoices):
    CONTRADICTED = "contradicted"
    NOT_IN_SOURCE = "not-in-source"
    UNCLEAR = "unclear"
    SUPPORTED = "supported"


class Verdict(Authored):
    """A model's judgement of one sentence. Its id follows from the page, the sentence and what that cites."""

    TABLE = "verdict"

    page = models.ForeignKey(Page, on_delete=models.CASCADE, related_name="verdicts")
    statement = models.TextField()
    basis = models.CharField(max_length=64)
    ruling = models.CharField(max_length=16, choices=Ruling)
    source_id = models.TextField(blank=True)
    quote = models.TextField(blank=True)
    place = models.TextField(blank=True)
    rationale = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.statement


class Advice(Authored):
    """What a scheduled review thinks of some pages: that they are stale, duplicates, or leave a gap."""

    TABLE = "advice"
    KINDS = ("stale", "gap", "duplicate")

    kind = models.CharField(max_length=16)
    basis = models.JSONField(help_text="A fingerprint for each page's id.")
    reason = models.TextField()

    class Meta:
        verbose_name_plural = "advice"

    def __str__(self) -> str:
        return self.reason


class SentRecord(Authored):
    """That a page, as it then stood, was accepted into an Asterism dataset. Its id follows from the two."""

    TABLE = "sent_record"

    page = models.ForeignKey(Page, on_delete=models.CASCADE, related_name="sent_records")
    dataset = models.TextField()
    basis = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"{self.page_id} in {self.dataset}"


class Decision(Authored):
    """A curator's word on what a check found. Its id follows from the finding, so it lapses when that changes."""

    TABLE = "decision"
    ACCEPTED, DISMISSED = "accepted", "dismissed"

    page = models.ForeignKey(Page, on_delete=models.CASCADE, related_name="decisions")
    outcome = models.CharField(max_length=16)

    def __str__(self) -> str:
        return self.outcome
