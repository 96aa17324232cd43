"""The import of an upload, as the person who sent it."""

import time
from collections import Counter

from django.contrib.auth.models import User

from knowledge.actions.importing.uploads import import_upload
from knowledge.actor import ActorKind
from knowledge.messages import say
from knowledge.models import Job
from knowledge.models.files import delete_file
from knowledge.models.wording import worded
from knowledge.queries.access import actor_for, choose_vault, roles_of
from knowledge.refusals import Refusal

_MOST_REMARKS = 200


def run_import(job: Job) -> str:
    """What the import's summary shows is kept in the job's options."""
    roles = roles_of(user := User.objects.get(username=job.user))
    vault, row, told = choose_vault(roles, job.vault.slug), Job.objects.filter(id=job.id), 0.0

    def progress(done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() > told + 1:
            told = time.monotonic()
            row.update(**worded(message=say("{done} of {total}", done=done, total=total)))

    try:
        report = import_upload(actor_for(user, vault, roles[vault], ActorKind.PERSON, "admin"), job, progress)
    except Refusal as refusal:
        if refusal.code in ("UNREADABLE", "TOO_LARGE"):
            delete_file(job.vault_id, job.options["sha256"])
        raise
    remarks = sorted((one for one in report.results if one.remark), key=lambda one: not one.status.is_trouble)
    notes, files = (
        Counter(one.status for one in report.results if one.is_note is is_note) for is_note in (True, False)
    )
    summary = {
        "notes": [*notes.items()],
        "files": [*files.items()],
        "remark": report.remark,
        "remarks": [(one.status, one.path, one.remark) for one in remarks[:_MOST_REMARKS]],
        "left_out": [*report.left_out.items()],
        "undated": len(report.undated),
        "operation": report.operation_id and str(report.operation_id),
    }
    row.update(options=job.options | {"report": summary})
    delete_file(job.vault_id, job.options["sha256"])
    return say("Notes: {notes}. Other files: {files}.", notes=notes.total(), files=files.total())
