"""Open checklist items."""

from pydantic import Field

from knowledge.models import State
from knowledge.queries.todos import ListedTodo
from knowledge.queries.todos import list_todos as find_todos
from knowledge.text.folding import clip
from mcpbridge.arguments import Paged
from mcpbridge.registry import Call, Effect, tool
from mcpbridge.replies import counted, headings_once, markers, moment, paged
from mcpbridge.tools.graphium.searching import FOLDER, nothing_found


class ListTodos(Paged):
    folder: str = Field("", description=FOLDER)
    note_id: str = ""
    include_done: bool = False
    limit: int = Field(200, ge=1)


@tool(Effect.READS)
def list_todos(call: Call, args: ListTodos) -> str:
    """List unchecked checklist items, newest note first; [/] is in progress. Dates in their text are yours to
    read. They cannot be ticked from here."""
    todos = find_todos(
        call.actor,
        folder=args.folder,
        note_id=args.note_id,
        include_done=args.include_done,
        offset=args.offset,
        limit=min(args.limit, 500),
    )
    if not todos.total:
        return nothing_found(call, f"No {'' if args.include_done else 'open '}checklist items.")
    under = headings_once()

    def render(todo: ListedTodo) -> str:
        links = "".join(f" <{clip(url, 300)}>" for url in todo.urls[:5])
        box = "x" if todo.done else "/" if todo.in_progress else " "
        line = f"- [{box}] {clip(todo.text, 600)}{links}  {markers(blockId=todo.block_id)}"
        title = clip(todo.title, 200) + ("" if todo.state == State.LIVE else f" ({todo.state})")
        return under(
            f"■ {title} {markers(noteId=todo.page_id, path=clip(todo.path, 200), date=moment(todo.date))}", line
        )

    return paged(call, f"{counted(todos.total, 'item')}.", todos, "items", render)
