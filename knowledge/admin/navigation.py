"""The sidebar. The settings name these functions."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from knowledge.admin.site import admin_site
from knowledge.admin.visitors import actor_of, is_curator, visitor_of
from knowledge.admin.wording import SECTIONS
from knowledge.models import ObjectType, PageKind
from knowledge.queries.attention import waiting_proposals
from knowledge.queries.spaces import entities_in_space_of

_INTENTS = ("Goal", "Project", "Milestone", "Decision", "Question", "OpenQuestion", "Hypothesis", "Lesson", "Claim")


def vault_name(request: HttpRequest) -> str:
    vault = visitor_of(request).vault
    return _("Vault: %s") % vault.name if vault else ""


def vault_choices(request: HttpRequest) -> list[dict[str, Any]]:
    return [
        {"icon": "database", "title": vault.name, "link": reverse("use_vault", args=[vault.slug])}
        for vault in visitor_of(request).roles
    ]


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    def item(title: object, icon: str, name: str) -> dict[str, Any]:
        address = f"admin:{name}_changelist" if name.startswith(("knowledge_", "auth_")) else name
        return {"title": title, "icon": icon, "link": reverse(address)}

    def only(is_shown: object, *items: dict[str, Any]) -> list[dict[str, Any]]:
        return list(items) if is_shown else []

    actor = actor_of(request)
    typed = entities_in_space_of(actor, "goals")
    optional = [
        (objects := item(_("Objects"), "labs", "objects"), ObjectType.objects.visible_to(actor)),
        (item(_("Memory"), "hub", "memory"), entities_in_space_of(actor, "memory")),
        (item(_("Mind maps"), "account_tree", "maps"), entities_in_space_of(actor, "maps")),
        (item(_("Goals and decisions"), "flag", "reasoning"), typed.filter(type__in=_INTENTS)),
        (item(_("Tasks"), "view_kanban", "tasks"), typed.filter(type="Task")),
        (item(_("Skills"), "school", "skills"), typed.filter(type="Skill")),
    ]
    in_use = [one for one, rows in optional if rows.exists()]
    lists = [reverse(f"admin:knowledge_{kind}_changelist") for kind in SECTIONS if kind != PageKind.NOTE]
    groups = {
        "": [
            item(_("Home"), "home", "admin:index"),
            item(_("Search"), "search", "search"),
            item(_("Notes"), "description", "knowledge_note"),
            item(_("Materials"), "attach_file", "knowledge_material"),
            item(_("Runs"), "science", "labelled"),
            *only(objects in in_use, objects),
            *(
                item(capfirst(screen.opts.verbose_name_plural), icon, f"knowledge_{screen.opts.model_name}")
                for screen in admin_site._registry.values()
                if (icon := getattr(screen, "sidebar_icon", ""))
            ),
            item(_("Knowledge"), "menu_book", "knowledge_topic") | {"active": request.path.startswith(tuple(lists))},
        ],
        _("To review"): [
            item(_("Proposals"), "rate_review", "knowledge_proposal")
            | {"badge": waiting_proposals(actor), "badge_variant": "warning"},
            item(_("Check"), "checklist", "check"),
            item(_("Source check"), "fact_check", "source_check"),
            item(_("Operations"), "history", "knowledge_operation"),
        ],
        _("With assistants"): [one for one in in_use if one != objects],
        _("More"): [
            item(_("Get started"), "rocket_launch", "start"),
            item(_("Check a draft"), "rule", "check_text"),
            item(_("Trash and archive"), "delete", "trash"),
            item(_("Jobs"), "pending_actions", "knowledge_job"),
            *(one for one, _rows in optional if one not in in_use),
        ],
        _("Settings"): [
            item(_("Export"), "download", "export"),
            item(_("Tokens"), "key", "tokens"),
            *only(
                is_curator(request),
                item(_("Switches"), "toggle_on", "knowledge_switches"),
                item(_("Members"), "group", "members"),
            ),
            *only(
                getattr(request.user, "is_superuser", False),
                item(_("Vaults"), "database", "knowledge_vault"),
                item(_("Users"), "person", "auth_user"),
            ),
        ],
    }
    folded = (_("More"), _("Settings"))
    return [{"title": title, "items": items, "collapsible": title in folded} for title, items in groups.items()]
