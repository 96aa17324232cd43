"""The board of tasks, and the skills that wait to be published."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge.actions.reasoning.placing import NewNode
from knowledge.actions.work.leases import break_lease
from knowledge.actions.work.planning import add_node
from knowledge.actions.work.skills import publish_skill, withdraw_skill
from knowledge.admin.addresses import graph_url, url_of
from knowledge.admin.base import page_number
from knowledge.admin.site import attempt, screen, show
from knowledge.admin.visitors import actor_of, find_row
from knowledge.models import Entity
from knowledge.queries.reasoning.items import edges_by_row, far_end, label_of
from knowledge.queries.work.skills import KeptSkill, kept_skills
from knowledge.queries.work.tasks import CHECKPOINT, Work, database_time, is_held, tasks_with
from knowledge.text.diffs import word_diff

_IN_A_COLUMN = 25
_COLUMNS = {
    "pending": _("To do"),
    "in_progress": _("In progress"),
    "blocked": _("Blocked"),
    "completed": _("Completed"),
}
_STANDINGS = {
    "candidate": _("Candidate"),
    "published": _("Published"),
    "changed": _("Changed since it was published"),
    "withdrawn": _("Withdrawn"),
}


@screen("admin/tasks/", "tasks")
def board(request: HttpRequest) -> HttpResponse:
    actor, number = actor_of(request), page_number(request)
    now, columns, has_more = database_time(actor), [], False
    for status, heading in _COLUMNS.items():
        tasks = tasks_with(actor, status)
        shown = list(
            (tasks.reverse() if status == "completed" else tasks)[
                (number - 1) * _IN_A_COLUMN : number * _IN_A_COLUMN + 1
            ]
        )
        works = [Work(actor, task) for task in shown[:_IN_A_COLUMN]]
        cards = [(work, is_held(work.lease, now), work.said(CHECKPOINT)[-1:]) for work in works]
        columns.append((heading, tasks.count(), cards))
        has_more |= len(shown) > _IN_A_COLUMN
    return show(request, "tasks", _("Tasks"), columns=columns, earlier=number - 1, later=number + 1 if has_more else 0)


@screen("admin/tasks/new/", "new_task", posts=True)
def new(request: HttpRequest) -> HttpResponse:
    attempt(request, lambda: add_node(actor_of(request), NewNode("Task", request.POST.get("label", ""))), _("Saved."))
    return redirect("tasks")


@screen("admin/tasks/<uuid:task_id>/release/<int:epoch>/", "release_task", posts=True)
def release(request: HttpRequest, task_id: UUID, epoch: int) -> HttpResponse:
    task = find_row(request, Entity, task_id)
    attempt(
        request,
        lambda: break_lease(actor_of(request), str(task.id), epoch),
        _("The task is free. Its former holder can no longer write to it."),
    )
    return redirect("tasks")


@screen("admin/skills/", "skills")
def list_skills(request: HttpRequest) -> HttpResponse:
    skills = sorted(kept_skills(actor_of(request)), key=lambda one: one.standing not in ("candidate", "changed"))
    return show(request, "skills", _("Skills"), skills=[(one, _STANDINGS[one.standing]) for one in skills])


def _skill_at(request: HttpRequest, node_id: UUID) -> KeptSkill:
    if (node := find_row(request, Entity, node_id)).type != "Skill":
        raise Http404
    return kept_skills(actor_of(request), [node])[0]


@screen("admin/skills/<uuid:node_id>/", "skill")
def skill_page(request: HttpRequest, node_id: UUID) -> HttpResponse:
    kept = _skill_at(request, node_id)
    edges = edges_by_row(actor_of(request), [kept.node]).get(kept.node.id, [])
    ends = [far_end(edge) for edge in edges if edge.source == kept.node and edge.relation.type == "DERIVED_FROM"]
    origins = [(label_of(end), graph_url(end) if isinstance(end, Entity) else url_of(end)) for end in ends]
    old, new = ("\n\n".join(vars(one).values()) if one else "" for one in (kept.published, kept.latest))
    changes = [(_("Changed since it was published"), word_diff(old, new))] if kept.standing == "changed" else []
    return show(
        request,
        "skill",
        kept.node.name,
        skill=kept,
        standing=_STANDINGS[kept.standing],
        origins=origins,
        changes=changes,
        section=(_("Skills"), reverse("skills")),
    )


@screen("admin/skills/<uuid:node_id>/decide/", "decide_on_skill", posts=True)
def decide(request: HttpRequest, node_id: UUID) -> HttpResponse:
    uid, actor = str(_skill_at(request, node_id).node.id), actor_of(request)
    seen = request.POST.get("publish")
    attempt(request, lambda: publish_skill(actor, uid, seen) if seen else withdraw_skill(actor, uid), _("Saved."))
    return redirect("skill", node_id)
