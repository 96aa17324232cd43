from uuid import UUID

from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.models import Task, TaskKind
from knowledge.refusals import Refusal
from knowledge.text.link_keys import id_in


def get_task(actor: Actor, task_id: str | UUID, kind: TaskKind | None = None) -> Task:
    identity = id_in(str(task_id))
    task = Task.objects.visible_to(actor).filter(id=identity).first() if identity else None
    if task is None:
        raise Refusal("TASK_NOT_FOUND", "No task has that id. A start_… tool gives a new taskId.")
    if kind and task.kind != kind:
        raise Refusal("WRONG_TASK_KIND", say("That task is answered with {task}.", task=task.get_kind_display()))
    return task
