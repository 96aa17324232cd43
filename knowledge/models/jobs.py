import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from knowledge.models.base import InVault, hidden_ids
from knowledge.models.wording import WordingField


class JobKind(models.TextChoices):
    EXTRACT = "extract", _("Read a file")
    SNAPSHOT = "snapshot", _("Save a web page")
    INGEST = "ingest", _("Add to knowledge")
    REVIEW = "review", _("Review")
    DIGEST = "digest", _("Draw claims and entities")
    SYNTHESIS = "synthesis", _("Write a project's articles")
    READ_AGAIN = "read_again", _("Read a file again")
    REREAD = "reread", _("Read the notes again")
    CATCH_UP = "catch_up", _("Read a long note")
    IMPORT = "import", _("Import")


class JobState(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")


UNFINISHED = (JobState.QUEUED, JobState.RUNNING)


class Job(InVault):
    """Background work. This row is the truth about it; the queue's message only says to look here."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=32, choices=JobKind)
    subject_id = models.UUIDField(null=True, db_index=True)
    summary = models.TextField()
    summary_wording = WordingField(default=dict, editable=False)
    options = models.JSONField(default=dict, help_text="What its kind needs besides the subject.")
    user = models.TextField(help_text="Who asked for it.")
    state = models.CharField(max_length=16, choices=JobState, default=JobState.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(
        default=timezone.now, help_text="When to start it, or while it runs, its lease's end."
    )
    holder = models.UUIDField(null=True, help_text="The attempt that holds the lease.")
    message = models.TextField(blank=True, help_text="Its progress, result or cause of failure.")
    message_wording = WordingField(default=dict, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name, verbose_name_plural = _("job"), _("jobs")
        indexes = [
            models.Index(fields=["state", "due_at"], name="job_by_due_time"),
            models.Index(fields=["vault", "-created_at"], name="job_by_date"),
        ]

    def __str__(self) -> str:
        return self.summary

    @classmethod
    def open_to_assistants(cls) -> Q:
        return Q(subject_id=None) | ~Q(subject_id__in=hidden_ids("page", "material"))
