"""The stable addresses of pages and materials, for replies and exports."""

from django.conf import settings

from knowledge.models import Page
from knowledge.queries.sources import Source

_WHERE_SERVE_LISTENS = "http://127.0.0.1:8000"


def base_address() -> str:
    return str(settings.GRAPHIUM_BASE_URL or _WHERE_SERVE_LISTENS)


def address_of(source: Source) -> str:
    return f"{base_address()}/{'pages' if isinstance(source, Page) else 'materials'}/{source.id}/"
