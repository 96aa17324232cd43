"""What a worker does by the clock."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django_q.models import Schedule

from knowledge.actions.jobs import queue_review
from knowledge.actions.pruning import prune_history
from knowledge.actor import Actor, ActorKind
from knowledge.models import Job, JobKind, Page, PageKind, Vault

_MINUTES = 10


def install_schedule() -> None:
    timing = {"func": f"{__name__}.on_the_clock", "schedule_type": Schedule.MINUTES, "minutes": _MINUTES}
    if not Schedule.objects.filter(name="upkeep").update(**timing):
        Schedule.objects.create(name="upkeep", **timing)


def on_the_clock() -> None:
    for vault in Vault.objects.all():
        if settings.GRAPHIUM_HISTORY_DAYS:
            prune_history(vault.id, settings.GRAPHIUM_HISTORY_DAYS)
        if (
            settings.GRAPHIUM_LLM_BASE_URL
            and settings.GRAPHIUM_LLM_MODEL
            and settings.GRAPHIUM_LLM_REVIEW_HOURS
            and _is_review_due(vault)
        ):
            queue_review(Actor(kind=ActorKind.JOB, vault_id=vault.id, user="the schedule"))


def _is_review_due(vault: Vault) -> bool:
    since = timezone.now() - timedelta(hours=settings.GRAPHIUM_LLM_REVIEW_HOURS)
    is_recent = Job.objects.filter(vault=vault, kind=JobKind.REVIEW, created_at__gt=since).exists()
    return not is_recent and Page.objects.filter(vault=vault).exclude(kind=PageKind.NOTE).exists()
