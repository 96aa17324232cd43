import uuid
from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from knowledge.models.base import InVault
from knowledge.models.jobs import Job

TASK_LIFE = timedelta(hours=24)


class TaskKind(models.TextChoices):
    """Each label is the tool that takes the answer."""

    TOPICS = "topics", "submit_topics"
    CLAIMS = "claims", "submit_claims"
    REWRITE = "rewrite", "submit_rewrite"
    INSIGHTS = "insights", "submit_insights"
    INSIGHT_REVIEW = "insight_review", "submit_insight_review"
    SOURCE_CHECK = "source_check", "submit_source_check"
    SURVEY = "survey", "the review job"
    DIGEST = "digest", 'mindgraph_ingest with the action "submit"'
    SYNTHESIS = "synthesis", 'mindgraph_synthesize with the action "submit"'
    PROCEDURE = "procedure", "submit_procedure"


class Task(InVault):
    """Work for a language model: what we asked, what the answer is checked against, and what came of it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=32, choices=TaskKind)
    instructions = models.TextField()
    material = models.TextField()
    basis = models.JSONField(default=dict, help_text="A fingerprint for each source id. If one changes, it is stale.")
    data = models.JSONField(default=dict, help_text="What its kind needs to check an answer.")
    result = models.JSONField(null=True, help_text="The report on the answer that completed it.")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="tasks")
    step = models.CharField(max_length=200, blank=True, help_text="Which part of its job it is.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    @property
    def expires_at(self) -> datetime:
        return self.created_at + TASK_LIFE


class InsightCoverage(InVault):
    """Which claims have been looked at for insights in the current round."""

    round = models.PositiveIntegerField(default=1)
    covered = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["vault"], name="one_coverage_per_vault")]
