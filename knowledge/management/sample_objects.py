"""The demo's Sample type, and a series from its measurement file."""

from datetime import UTC

from knowledge.actions.objects.refreshing import refresh_objects
from knowledge.actions.objects.types import load_types
from knowledge.actions.time_series import add_column
from knowledge.actor import Actor
from knowledge.models import ObjectType
from knowledge.queries.materials import live_materials
from knowledge.queries.tables import get_table

_TYPES = """
types:
  Sample:
    description: A pellet that the lab has pressed.
    fields: {composition: text, mass: number in g, made: date}
    sources:
      - {file: Samples.csv, name: ID}
      - notes: sample
"""


def add_sample_objects(person: Actor) -> None:
    measured = live_materials(person).filter(name="CuGaTe2 run 2 transport.csv").first()
    if measured and not ObjectType.objects.visible_to(person).exists():
        load_types(person, _TYPES)
        refresh_objects(person)
        add_column(person, measured, get_table(person, measured), ("Time", "T"), "CGT-2", name="Temperature", zone=UTC)
