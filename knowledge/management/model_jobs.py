"""What the commands that run a language model share."""

import time
from collections.abc import Sequence

from django.core.management.base import CommandError, CommandParser

from knowledge.jobs.runner import give_back_held_jobs, run_job
from knowledge.management.base import GraphiumCommand, add_vault_argument, counted, progress_bar
from knowledge.models import UNFINISHED, Job, JobState


class ModelJobCommand(GraphiumCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--no-wait", action="store_true", help="only queue the work, for a running worker")
        add_vault_argument(parser)

    def see_through(self, jobs: Sequence[Job], *, no_wait: bool) -> None:
        if no_wait:
            self.stdout.write(f"Queued {counted(len(jobs), 'job')}. `serve` or `qcluster` runs them.")
            return
        try:
            with progress_bar("Working") as progress:
                for done, job in enumerate(jobs):
                    progress(done, len(jobs))
                    self._finish(job)
        finally:
            give_back_held_jobs()
        if failed := sum(job.state == JobState.FAILED for job in jobs):
            raise CommandError(f"{counted(failed, 'job')} failed, as listed above. Jobs in the admin can retry them.")

    def _finish(self, job: Job) -> None:
        """Run it here, unless a worker gets to it first."""
        told = ""
        while job.state in UNFINISHED:
            run_job(job.id)
            job.refresh_from_db()
            if job.state == JobState.QUEUED and job.message != told:
                self.stderr.write(f"Will try again: {(told := job.message)}")
            time.sleep(0.5 if job.state in UNFINISHED else 0)
        self.stdout.write(f"{job.state}: {job.summary}: {job.message}")
