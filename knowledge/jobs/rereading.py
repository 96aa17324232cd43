"""Reading a vault's pages again after an upgrade, while it stays in use."""

from knowledge.actions.reindex import reread_pages
from knowledge.messages import say
from knowledge.models import Job
from knowledge.models.wording import worded


def reread(job: Job) -> str:
    """It notes how far it has come, so a server that stops and starts again goes on from there."""

    def note_progress(last_id: str, done: int, total: int) -> None:
        progress = say("{done} of {total}", done=done, total=total)
        Job.objects.filter(id=job.id).update(options={"after": last_id}, attempts=1, **worded(message=progress))

    reread_pages(job.vault_id, after=job.options.get("after", ""), progress=note_progress)
    return say("Done.")
