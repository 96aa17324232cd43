"""Adding goals, decisions and questions by hand, settling them, and editing or removing any typed node."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from knowledge.actions.graph.editing import set_row_state
from knowledge.actions.reasoning.capturing import capture
from knowledge.actions.reasoning.deciding import add_to_decision, resolve_decision
from knowledge.actions.reasoning.editing import edit_node
from knowledge.actions.reasoning.fields import LABEL_CHARACTERS
from knowledge.actions.reasoning.placing import Answer, NewNode
from knowledge.actor import Actor
from knowledge.admin.graph_purging import confirm_and_purge
from knowledge.admin.reasoning import decisions_for, node_at, reasoning_section
from knowledge.admin.reasoning_wording import type_name
from knowledge.admin.shelving import SHELVED
from knowledge.admin.site import attempt, back, screen, show
from knowledge.admin.stale_forms import take_in_changes, texts_opened, version_given
from knowledge.admin.visitors import actor_of, may_write
from knowledge.admin.wording import said
from knowledge.models import Entity, State
from knowledge.models.graph import BETWEEN_PARTS
from knowledge.queries.graph.finding import version_of
from knowledge.queries.reasoning.items import Entry, describe
from knowledge.refusals import Refusal
from knowledge.text.decoding import unify_newlines

_MADE_BY_HAND = ("Goal", "Project", "Milestone", "Decision", "Question", "Hypothesis")


class LongText(forms.CharField):
    def __init__(self, label: Any, rows: int) -> None:
        super().__init__(label=label, required=False, strip=False, widget=forms.Textarea({"rows": rows}))

    def to_python(self, value: Any) -> str:
        """A browser sends every line break as CRLF, which would make an untouched text look edited."""
        return str(super().to_python(value)).replace("\r\n", "\n")


class NodeForm(forms.Form):
    label = forms.CharField(label=_("Title"), max_length=LABEL_CHARACTERS)
    summary = LongText(_("Summary"), 3)


class NewNodeForm(NodeForm):
    type = forms.ChoiceField(label=_("Type"), choices=lambda: [(kind, type_name(kind)) for kind in _MADE_BY_HAND])
    confirm_new = forms.BooleanField(label=_("Add it even if a like one exists"), required=False)


class EditForm(NodeForm):
    content = LongText(_("Text"), 8)
    expected_version = forms.IntegerField(widget=forms.HiddenInput)


@screen("admin/reasoning/new/", "new_reasoning_node", posts=True)
def new(request: HttpRequest) -> HttpResponse:
    form = NewNodeForm(request.POST)
    try:
        if form.is_valid():
            given = form.cleaned_data
            node = NewNode(given["type"], given["label"], given["summary"])
            return redirect(
                "reasoning_node", capture(actor_of(request), node, Answer(confirm_new=given["confirm_new"])).ids["uid"]
            )
    except Refusal as refusal:
        like = [_('"%s" is there already.') % one["label"] for one in refusal.details.get("candidates", ())]
        form.add_error("label", like or said(refusal.message))
    return _form(request, _("Add"), form, request.path)


@screen("admin/reasoning/<uuid:node_id>/edit/", "edit_reasoning_node")
def edit(request: HttpRequest, node_id: UUID) -> HttpResponse:
    node, actor = node_at(request, node_id), actor_of(request)
    if not may_write(request):
        raise PermissionDenied
    form = EditForm(initial=(stored := _texts(actor, node)) | {"expected_version": version_of(actor, node)})
    return _form(request, _("Edit"), form, reverse("save_reasoning_node", args=[node_id]), opened=stored)


@screen("admin/reasoning/<uuid:node_id>/save/", "save_reasoning_node", posts=True)
def save(request: HttpRequest, node_id: UUID) -> HttpResponse:
    node, actor, form = node_at(request, node_id), actor_of(request), EditForm(request.POST)
    version, stored = version_of(actor, node), _texts(actor, node)
    is_current = version_given(request.POST, "expected_version") == version
    is_merged = take_in_changes(form, texts_opened(request.POST, stored), stored) and "opened-label" in request.POST
    form.data = {**form.data, "expected_version": version}
    if not (is_current or is_merged):
        messages.error(
            request, _("It has changed since you opened it. Below is what it says now; saving replaces that.")
        )
        return _form(request, _("Edit"), form, request.path, opened=stored, stored=list(stored.values()))
    if form.is_valid() and attempt(request, lambda: edit_node(actor, node.id, **form.cleaned_data), _("Saved.")):
        return redirect("reasoning_node", node_id)
    return _form(request, _("Edit"), form, request.path, opened=stored)


def _texts(actor: Actor, node: Entity) -> dict[str, str]:
    [item] = describe(actor, [Entry(node)], with_edges=False)
    return {"label": node.name, "summary": unify_newlines(item.summary), "content": unify_newlines(item.content)}


@screen("admin/reasoning/<uuid:node_id>/settle/", "settle_reasoning_node", posts=True)
def settle(request: HttpRequest, node_id: UUID) -> HttpResponse:
    """A status, an answer, a new option, or the choice of one."""
    node, actor, given = node_at(request, node_id), actor_of(request), request.POST
    uid = str(node.id)

    def write() -> object:
        if "chosen" in given:
            return resolve_decision(actor, uid, given["chosen"], rationale=given.get("rationale", ""))
        if "answer" in given:
            if not (answer := unify_newlines(given["answer"]).strip()):
                raise Refusal("INVALID_ARGUMENT", "Write the answer first.")
            content = BETWEEN_PARTS.join(filter(None, [_texts(actor, node)["content"], answer]))
            return edit_node(actor, uid, content=content, status="answered")
        if "option" in given:
            return add_to_decision(actor, uid, NewNode("Option", given["option"]))
        return edit_node(actor, uid, status=given.get("status"))

    attempt(request, write, _("Saved."))
    return back(request)


@screen("admin/reasoning/<uuid:node_id>/state/", "shelve_reasoning_node", posts=True)
def shelve(request: HttpRequest, node_id: UUID) -> HttpResponse:
    node, state = node_at(request, node_id), State.TRASHED if "trashed" in request.POST else State.LIVE
    actor = actor_of(request)
    decided = decisions_for(actor, node) if state == State.TRASHED else []
    if decided and "confirm" not in request.POST:
        return show(
            request, "reasoning_trash", node.name[:200], node=node, decided=decided, section=reasoning_section()
        )

    def write() -> None:
        for decision in decided:
            edit_node(actor, decision.id, status="open")
        set_row_state(actor, Entity, node.id, state)

    attempt(request, write, SHELVED[state])
    return redirect("reasoning_node", decided[0].id) if decided else back(request)


@screen("admin/reasoning/<uuid:node_id>/purge/", "purge_reasoning_node", posts=True)
def purge_node(request: HttpRequest, node_id: UUID) -> HttpResponse:
    trash = f"{reverse('reasoning')}?tab=trash"
    return confirm_and_purge(request, node_at(request, node_id), trash, section=reasoning_section())


def _form(request: HttpRequest, title: Any, form: forms.Form, action: str, **context: Any) -> HttpResponse:
    return show(request, "reasoning_form", title, form=form, action=action, section=reasoning_section(), **context)
