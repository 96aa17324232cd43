from typing import Any

from django_q.brokers.orm import ORM

from knowledge.actions.jobs import enqueue
from knowledge.jobs.runner import due_jobs


class JobBroker(ORM):  # type: ignore[misc]
    """django-q2's database queue. When it is empty, it is refilled with jobs that are due and have no message.

    That is how retries start, and how a job outlives a killed worker. django-q2's own retry has one clock for all
    tasks, which starts while a task still waits in line.
    """

    def dequeue(self) -> Any:
        tasks = super().dequeue()
        if not tasks and (due := list(due_jobs().values_list("id", flat=True)[:5])):
            enqueue(due)
        return tasks
