from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from knowledge.actor import Actor
from knowledge.models import Todo
from knowledge.queries.listing import Listing, in_folder, page_of
from knowledge.queries.pages import get_page

_MOST_COUNTED = 2000
_COLUMNS = (
    "text",
    "done",
    "urls",
    "block_id",
    "page_id",
    "page__title",
    "page__state",
    "page__path",
    "date",
    "in_progress",
)


@dataclass(frozen=True, slots=True)
class ListedTodo:
    """An item with its note's particulars. Making two model instances for each would take most of a call's time."""

    text: str
    done: bool
    urls: list[str]
    block_id: str
    page_id: UUID
    title: str
    state: str
    path: str
    date: datetime
    in_progress: bool = False


def list_todos(
    actor: Actor, *, folder: str = "", note_id: str = "", include_done: bool = False, offset: int = 0, limit: int
) -> Listing[ListedTodo]:
    """Checklist items, the newest note first and in written order within it."""
    todos = in_folder(Todo.objects.visible_to(actor), folder)
    todos = todos.filter(page=get_page(actor, note_id)) if note_id else todos.filter(is_listed=True)
    if not include_done:
        todos = todos.filter(done=False)
    todos = todos.order_by("-date", "page_id", "position")
    ids = page_of(todos.values_list("id", flat=True), offset, limit, count_to=None if note_id else _MOST_COUNTED)
    found = {
        row[0]: row[1:] for row in Todo.objects.visible_to(actor).filter(id__in=ids.items).values_list("id", *_COLUMNS)
    }
    return Listing([ListedTodo(*found[todo_id]) for todo_id in ids.items if todo_id in found], ids.total, offset)
