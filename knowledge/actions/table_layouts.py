"""A person's word on how a file's tables are read."""

from dataclasses import asdict
from uuid import UUID

from knowledge.actions.operation import check_may_write, operation
from knowledge.actions.proposing import Outcome, save_or_propose
from knowledge.actor import Actor
from knowledge.messages import say
from knowledge.queries.materials import get_material
from knowledge.queries.tables import tables_of
from knowledge.refusals import Refusal
from knowledge.text.tables.reading import read_range
from knowledge.text.tables.table import Layout


def set_table_layout(actor: Actor, material_id: UUID, layout: Layout) -> Outcome:
    """A layout under which the file has no table is refused."""
    check_may_write(actor)
    usual: dict[str, object] = asdict(Layout()) | {"ranges": []}
    given = {
        name: value for name, value in (asdict(layout) | {"ranges": [*layout.ranges]}).items() if value != usual[name]
    }
    for written in layout.ranges:
        read_range(written)
    tried = get_material(actor, str(material_id))
    tried.table_layout = given
    if given and not tables_of(actor, tried):
        raise Refusal("INVALID_ARGUMENT", "Read so, the file has no table. Check the separator and the ranges.")
    units = {column.unit for table in tables_of(actor, tried) for column in table.columns} if layout.units else set()
    for name in (name for name, unit in layout.units.items() if unit and unit not in units):
        raise Refusal("INVALID_ARGUMENT", say("No column of numbers is called {name}.", name=repr(name[:60])))
    with operation(actor, "set_table_layout") as recorder:
        material = get_material(actor, str(material_id))
        material.table_layout = given
        recorder.operation.summary = say('Set how the tables of "{name}" are read', name=material.name)
        return save_or_propose(recorder, material)
