from knowledge.actor import Actor
from knowledge.models import PageKind, State, Todo
from knowledge.queries.listing import Listing, page_of
from knowledge.queries.pages import get_page
from knowledge.text import paths


def list_todos(
    actor: Actor, *, folder: str = "", note_id: str = "", include_done: bool = False, offset: int = 0, limit: int
) -> Listing[Todo]:
    """Checklist items, the newest note first and in written order within it."""
    todos = Todo.objects.visible_to(actor)
    if note_id:
        todos = todos.filter(page=get_page(actor, note_id))
    else:
        todos = todos.filter(page__state=State.LIVE, page__kind=PageKind.NOTE)
    if key := paths.folder_key(paths.clean_folder(folder)):
        todos = todos.filter(page__folder_key__startswith=key)
    if not include_done:
        todos = todos.filter(done=False)
    todos = todos.select_related("page").defer("page__body", "page__blocks")
    return page_of(todos.order_by("-page__date", "page_id", "position"), offset, limit)
