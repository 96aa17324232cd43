"""The sample lab's mind map."""

from dataclasses import dataclass, field, replace

from knowledge.actions.mindmap.layout import tidy_map
from knowledge.actions.mindmap.links import add_source, create_edge
from knowledge.actions.mindmap.maps import create_map
from knowledge.actions.mindmap.nodes import Attachment, Content, create_node
from knowledge.actor import Actor, ActorKind
from knowledge.models import Entity, Operation, Page, State
from knowledge.queries.mindmap.maps import maps_in

TITLE = "A better CuGaTe2 pellet"


@dataclass(frozen=True)
class Idea:
    """`note` is the title of the sample note that is its source."""

    content: Content
    children: list["Idea"] = field(default_factory=list)
    label: str = ""
    note: str = ""
    by_assistant: bool = False


_MILLING = Idea(
    Content(title="Finer grains", summary="Boundaries scatter heat more than charge.", status="understood"),
    note="Notes on grain size",
    children=[
        Idea(
            Content(title="2 h at 300 rpm", summary="1.4 W/(m K) at 700 K", status="understood"), note="CuGaTe2 run 1"
        ),
        Idea(
            Content(title="6 h at 450 rpm", summary="1.1 W/(m K) at 700 K", status="understood"), note="CuGaTe2 run 2"
        ),
        Idea(
            Content(title="Oxygen and jar wear", questions=["Does 4 h of milling avoid them?"], tags=["milling"]),
            label="limited by",
            note="Notes on grain size",
            by_assistant=True,
        ),
    ],
)
_PRESSING = Idea(
    Content(title="Hot pressing", summary="Dense, and still a single phase.", status="exploring"),
    children=[
        Idea(Content(title="Stay below 850 K", status="understood", tags=["decision"]), note="CuGaTe2 run 2"),
        Idea(
            Content(
                title="Tellurium loss",
                notes="Run 2 was pressed at 873 K and shows a trace of Ga2Te3. Run 1, at 823 K, shows none.",
                questions=["What does EDS give for run 2?"],
                status="exploring",
            ),
            label="limited by",
            note="CuGaTe2 run 2",
            by_assistant=True,
        ),
    ],
)
_ROOT = Idea(
    Content(title="Raise zT of CuGaTe2", summary="Less heat flow at the same power.", status="exploring"),
    children=[_MILLING, _PRESSING, Idea(Content(title="次の実験：4時間の粉砕"), note="Plans")],
)


def add_sample_map(person: Actor) -> Entity | None:
    """None if it was added before, even if it has been renamed or trashed since."""
    earlier = Operation.objects.visible_to(person).filter(action="create_map", client=person.client)
    if earlier.filter(summary__contains=TITLE).exists() or maps_in(person).filter(name__iexact=TITLE).exists():
        return None
    assistant = replace(person, kind=ActorKind.ASSISTANT, client="sample assistant")
    on_map = create_map(person, TITLE, "What the fictional lab has tried, and what it might try next.").map
    notes = dict(Page.objects.visible_to(person).filter(state=State.LIVE).values_list("title", "id"))
    made: dict[str, Entity] = {}

    def add(idea: Idea, parent: Entity | None) -> None:
        actor = assistant if idea.by_assistant else person
        attachment = Attachment(parent.id, idea.label) if parent else None
        saved = create_node(actor, idea.content, map_reference=on_map.id, attachment=attachment, allow_duplicate=True)
        node = made[saved.node.entity.name] = saved.node.entity
        if idea.note in notes:
            add_source(actor, node.id, str(notes[idea.note]))
        for child in idea.children:
            add(child, node)

    add(_ROOT, None)
    create_edge(assistant, made["Tellurium loss"].id, made["Stay below 850 K"].id, "explains")
    tidy_map(person, on_map.id)
    return on_map
