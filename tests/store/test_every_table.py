"""Hiding, purging, backup and undo, for each tracked table. Rows are made from the table's own fields.

A table that cannot be filled that way fails here, until `PARTICULARS` says how.
"""

import json
import re
import uuid
import zipfile
from pathlib import Path

import pytest
from django.db import models

import knowledge
from benchmarks.scratch import scratch_installation
from knowledge.actions.exporting.folder import export_vault
from knowledge.actions.operation import operation
from knowledge.actions.purging import purge
from knowledge.actions.tables import TABLES
from knowledge.actions.undo import undo_operation
from knowledge.actions.vaults import set_switches
from knowledge.admin.differences import differences
from knowledge.installation.backing_up import write_backup
from knowledge.models import Change, Entity, ImportedFolder, Operation, Page, Space, State
from knowledge.models.base import Hideable, references_of, tracked_models
from knowledge.models.graph import InSpace
from knowledge.queries.rows import search_rows
from tests.conftest import POSTGRES
from tests.store.test_purge import places_holding

SECRET = "zorbium"
PARTICULARS = {
    "page": lambda maker: {"kind": "note", "folder": "Private", "path": f"Private/{maker.word()}.md"},
    "material": lambda maker: {"folder": "Private", "url": f"http://127.0.0.1:9/{maker.word()}", "type": "url"},
    "imported_file": lambda maker: {
        "folder": ImportedFolder.objects.get_or_create(vault_id=maker.lab.person.vault_id, name="notes")[0]
    },
    "advice": lambda maker: {"basis": {}},
    "relation": lambda maker: {"target": maker.make(Entity)[0]},
    "switches": lambda maker: {"judgment_term": maker.word()},
}
# A series outlives the file that it was first named after, since other files add to it.
OUTLIVES = {
    (table, (*route, end))
    for table, route in [("time_series", ()), ("point_batch", ("series",))]
    for end in ("page", "material")
}
# Ties that are no foreign keys.
NAMING = {
    "advice": lambda page: {"basis": {str(page.id): "fingerprint"}},
    "verdict": lambda page: {"source_id": page.source_id},
}


def routes_of(model):
    """Each chain of foreign keys that leads from this table to a page or material."""
    if issubclass(model, Hideable):
        return [()]
    keys = references_of(model).items()
    return [(field.name, *rest) for field, target in keys if target is not model for rest in routes_of(target)]


ROUTES = [(table, route) for table, rules in TABLES.items() for route in routes_of(rules.model)]
ROUTES += [(table, ("named",)) for table in NAMING]
each_route = pytest.mark.parametrize(("table", "route"), ROUTES, ids=[".".join([one, *route]) for one, route in ROUTES])
each_table = pytest.mark.parametrize("table", TABLES)


class Maker:
    """Only the rows along a route hold the secret word, and only its end lies in the folder Private."""

    def __init__(self, lab):
        self.lab, self.count, self.is_secret, self.end = lab, 0, False, None

    def word(self):
        self.count += 1
        return f"{SECRET if self.is_secret else 'plain'} {self.count}".replace(" ", "-")

    def make(self, model, route=None):
        """Returns the row, and the operation that made it."""
        keys, given = references_of(model), {}
        if route == ("named",):
            given = NAMING[model.TABLE](self.make(Page, ())[0])
        for field, target in keys.items():
            if route and field.name == route[0]:
                given[field.name] = self.make(target, route[1:])[0]
            elif not field.null:
                given[field.name] = self.make(target)[0]
        self.is_secret = route is not None
        given = PARTICULARS.get(model.TABLE, lambda maker: {})(self) | given
        self.is_secret = route is not None
        if route is None and issubclass(model, Hideable):
            given |= {name: given[name].replace("Private", "Open") for name in ("folder", "path") if name in given}
        row = model(**given, **({"space": Space.REASONING} if issubclass(model, InSpace) else {}))
        for field in model._meta.concrete_fields:
            is_given = field.name in given or field.name == "vault" or field in keys
            if not (is_given or field.has_default() or field.null or field.blank):
                setattr(row, field.attname, self.value_for(field))
        self.end = row if route == () else self.end
        return row, self.save(row)

    def value_for(self, field):
        if field.choices:
            return field.choices[0][0]
        if isinstance(field, models.CharField | models.TextField):
            return self.word()[: field.max_length]
        for kind, value in ((models.UUIDField, uuid.uuid4()), (models.IntegerField | models.FloatField, 1)):
            if isinstance(field, kind):
                return value
        pytest.fail(f"No value is known for {field}. Give one in PARTICULARS.")

    def save(self, row):
        with operation(self.lab.person, "save", f"Save {row}") as recorder:
            recorder.save(row)
        assert recorder.recorded
        return recorder.recorded

    def change(self, row):
        """Give another value to the first field that can take one."""
        for name in TABLES[row.TABLE].fields:
            field = row._meta.get_field(name)
            if isinstance(field, models.BooleanField):
                setattr(row, name, not getattr(row, name))
            elif field.choices:
                setattr(row, name, next(value for value, _ in field.choices if value != getattr(row, name)))
            elif isinstance(field, models.CharField | models.TextField) and name != "body":
                setattr(row, name, self.word())
            elif isinstance(field, models.FloatField):
                setattr(row, name, 0.75)
            else:
                continue
            return self.save(row)
        pytest.fail(f"No field of {row.TABLE} can be changed.")


def stored(row):
    """What carries meaning in it, or None if it is gone."""
    return type(row).objects.filter(id=row.id).values(*TABLES[row.TABLE].fields).first()


def test_every_tracked_table_has_rules():
    assert {model.TABLE for model in tracked_models()} == TABLES.keys()
    assert {route for table, route in ROUTES if table == "observation"} == {
        ("entity", "origin_page"),
        ("entity", "origin_material"),
    }


@each_table
def test_a_change_and_a_creation_are_worded_undone_and_redone(lab, table):
    maker = Maker(lab)
    row, made = maker.make(TABLES[table].model)
    first, changed = stored(row), maker.change(row)
    second = stored(row)
    shown = differences(lab.person, list(changed.changes.values_list("table", "before", "after")))
    has_words = bool(set(TABLES[table].fields) - set(TABLES[table].unshown_fields))
    assert [bool(one.fields) for one in shown] == [has_words] * TABLES[table].is_shown
    undone = undo_operation(lab.person, changed.id)
    assert (first != second, stored(row)) == (True, first)
    assert TABLES[table].describe(type(row).objects.get(id=row.id)) in undone.estimate.effects[0]
    unmade = undo_operation(lab.person, made.id).outcome.operation
    assert stored(row) is None or stored(row)["state"] in (State.TRASHED, "withdrawn")
    undo_operation(lab.person, unmade.id)
    undo_operation(lab.person, undone.outcome.operation.id)
    assert stored(row) == second


@each_route
def test_a_row_and_its_history_are_hidden_with_what_it_leads_to(lab, table, route):
    model = TABLES[table].model
    row, made = Maker(lab).make(model, route)

    def in_sight():
        found = {
            "history": Operation.objects.visible_to(lab.assistant).filter(id=made.id).exists(),
            "row": model.objects.visible_to(lab.assistant).filter(id=row.id).exists(),
            "words": bool(model.SEARCHED and search_rows(lab.assistant, model, SECRET).total),
        }
        # An import writes a file's record in one operation with its page, and only a person reads the records.
        skipped = {"history": not TABLES[table].has_concerns, "row": route == ("named",), "words": not model.SEARCHED}
        return {is_seen for name, is_seen in found.items() if not skipped[name]}

    assert in_sight() == {True}
    set_switches(lab.person, {"hidden_folders": "Private"})
    assert in_sight() == {False}
    assert (SECRET in lab("list_operations")) == (not TABLES[table].has_concerns)
    assert model.objects.visible_to(lab.person).filter(id=row.id).exists()


@each_route
def test_a_purge_leaves_nothing_of_a_row_that_led_to_it(lab, table, route):
    maker, model = Maker(lab), TABLES[table].model
    bystander = maker.make(model)[0]
    row, _ = maker.make(model, route)
    if model.SEARCHED:
        assert search_rows(lab.person, model, SECRET).items == [row]
    maker.end.state = State.TRASHED
    maker.save(maker.end)
    assert {"Change", "Operation"} <= set(places_holding(lab, SECRET))
    purge(lab.person, [maker.end.id])
    if (table, route[-2:]) in OUTLIVES:
        assert stored(row)
        assert not type(maker.end).objects.filter(id=maker.end.id).exists()
    else:
        assert (stored(row), places_holding(lab, SECRET)) == (None, [])
    assert stored(bystander)
    assert Change.objects.filter(row_id=bystander.id).exists()


def test_every_table_comes_back_from_a_backup_and_new_ones_are_exported(lab):
    maker = Maker(lab)
    rows = [maker.make(rules.model)[0] for rules in TABLES.values()]
    first, second = lab.scratch / "1.zip", lab.scratch / "2.zip"
    write_backup(first)
    with scratch_installation(POSTGRES) as other:
        for command in (("restore", first), ("backup", second)):
            done = lab.run(*command, env={"GRAPHIUM_DATABASE_URL": ""} | other)
            assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(first) as before, zipfile.ZipFile(second) as after:
        for row in rows:
            entry = f"tables/{row._meta.db_table}.jsonl"
            assert str(row.id).encode() in after.read(entry)
            assert [*map(json.loads, before.open(entry))] == [*map(json.loads, after.open(entry))]
    root = export_vault(lab.person, lab.scratch / "out").root
    exported = {json.loads(line)["id"] for file in root.glob("Tables/*") for line in file.read_text().splitlines()}
    assert exported >= {str(row.id) for row in rows if TABLES[row.TABLE].is_exported}


def test_shared_code_names_no_space():
    package = Path(knowledge.__file__).parent
    naming = [
        name
        for file in package.rglob("*.py")
        if not re.search("memory|map|reasoning|spaces", name := file.relative_to(package).as_posix())
        and re.search(rf"Space\.({'|'.join(Space.names)})", file.read_text(encoding="utf-8"))
    ]
    assert naming == []
