"""The sidebar. The settings name these functions."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from knowledge.admin.site import admin_site
from knowledge.admin.visitors import actor_of, is_curator, visitor_of
from knowledge.queries.attention import waiting_proposals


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

    proposals = item(_("Proposals"), "rate_review", "knowledge_proposal")
    groups = {
        "": [item(_("Home"), "home", "admin:index"), item(_("Search"), "search", "search")],
        _("Sources"): [
            item(_("Notes"), "description", "knowledge_note"),
            item(_("Materials"), "attach_file", "knowledge_material"),
            item(_("Entities"), "science", "labelled"),
            item(_("Objects"), "labs", "objects"),
            *(
                item(capfirst(screen.opts.verbose_name_plural), icon, f"knowledge_{screen.opts.model_name}")
                for screen in admin_site._registry.values()
                if (icon := getattr(screen, "sidebar_icon", ""))
            ),
        ],
        _("Knowledge"): [
            item(_("Topics"), "menu_book", "knowledge_topic"),
            item(_("Q&A pages"), "forum", "knowledge_answer"),
            item(_("Claims"), "format_quote", "knowledge_claim"),
            item(_("Insights"), "lightbulb", "knowledge_insight"),
            item(_("Memory"), "hub", "memory"),
            item(_("Mind maps"), "account_tree", "maps"),
            item(_("Goals and decisions"), "flag", "reasoning"),
            item(_("Tasks"), "view_kanban", "tasks"),
            item(_("Skills"), "school", "skills"),
        ],
        _("Upkeep"): [
            item(_("Check"), "checklist", "check"),
            item(_("Source check"), "fact_check", "source_check"),
            item(_("Check a draft"), "rule", "check_text"),
            proposals | {"badge": waiting_proposals(actor_of(request)), "badge_variant": "warning"},
            item(_("Operations"), "history", "knowledge_operation"),
            item(_("Trash and archive"), "delete", "trash"),
            item(_("Jobs"), "pending_actions", "knowledge_job"),
        ],
        _("Settings"): [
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
    return [{"title": title, "items": items} for title, items in groups.items()]
