"""Reading a vault's pages again after an upgrade, or a long one whose save was cut short, while it stays in use."""

from knowledge.actions.catching_up import catch_up
from knowledge.actions.derived import last_refresh
from knowledge.actions.reindex import reread_pages
from knowledge.messages import say
from knowledge.models import Job, Page
from knowledge.models.wording import worded


def reread(job: Job) -> str:
    """It notes how far it has come, so a server that stops and starts again goes on from there."""

    def note_progress(last_id: str, done: int, total: int) -> None:
        progress = say("{done} of {total}", done=done, total=total)
        Job.objects.filter(id=job.id).update(options={"after": last_id}, attempts=1, **worded(message=progress))

    reread_pages(job.vault_id, after=job.options.get("after", ""), progress=note_progress)
    return say("Done.")


def finish_rows(job: Job) -> str:
    """A save that overtakes it deletes the job, unless it made the page short. So it goes on while the job is there."""
    while job.subject_id and Job.objects.filter(id=job.id).exists():
        refreshed = last_refresh(Page(id=job.subject_id))
        if not (page := Page.objects.filter(id=job.subject_id).first()) or catch_up(page, refreshed):
            break
    return say("Done.")
