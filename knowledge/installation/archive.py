"""What an archive holds: every table for which no reason is given to leave it out."""

from typing import Any

from django.apps import apps
from django.apps.registry import Apps

FORMAT = 1
MANIFEST = "manifest.json"

_UNUSED = "Django's permissions and its admin log are not used."
_QUEUE = "The queue only points at Job rows, and is refilled from them."
LEFT_OUT = {
    "django_session": "People sign in again.",
    **dict.fromkeys(("knowledge_failedattempt", "oauth2_provider_grant"), "It matters for minutes."),
    "knowledge_storedtables": "They are read from the stored files when they are asked for.",
    **dict.fromkeys(("django_q_ormq", "django_q_schedule", "django_q_task"), _QUEUE),
    **dict.fromkeys(("django_admin_log", "django_content_type", "auth_permission", "auth_group"), _UNUSED),
    **dict.fromkeys(("auth_group_permissions", "auth_user_groups", "auth_user_user_permissions"), _UNUSED),
}


def table_entry(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_entry(stored_name: str) -> str:
    return f"files/{stored_name}"


def models_by_table(registry: Apps) -> dict[str, Any]:
    return {
        model._meta.db_table: model for model in registry.get_models(include_auto_created=True) if not model._meta.proxy
    }


# Derived rows are kept too: reading scans and making vectors again could take days.
KEPT = tuple(table for table in models_by_table(apps) if table not in LEFT_OUT)
