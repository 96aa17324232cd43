"""The product's promises, checked over every tool in the registry with seeded random calls."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from django.db import connection

from benchmarks.stdio_client import ToolRefused
from knowledge.actions.knowledge import edit_page
from knowledge.actions.notes import edit_note
from knowledge.actions.reindex import rebuild_indexes, rederive
from knowledge.actions.tables import TABLES
from knowledge.actions.undo import undo_operation
from knowledge.models import Label, Link, Name, Operation, Page, Step, Tag, Todo
from knowledge.queries.materials import search_materials
from knowledge.queries.search import Filters, search_pages
from mcpbridge.registry import Effect, every_tool
from tests.lab import cite, marker
from tests.tools.generators import WORDS, Generators

WRITERS = [tool.name for tool in every_tool() if tool.effect is not Effect.READS]
READERS = [tool.name for tool in every_tool() if tool.effect is Effect.READS]
PERSONS_BLOCK = "A person wrote this."


def furnish(lab):
    lab.import_files({"Run.md": "## Steps\n1. Melt quartz in a [tool:: die] at 873 K.\n![[a.csv]]", "a.csv": "quartz"})
    run = Page.objects.get()
    edited = marker("noteId", lab("create_note", title="Edited", body="quartz"))
    edit_note(lab.person, edited, body="zirconia and quartz")
    typed = lab.note("Typed", "alumina 焼結")
    topics = [lab.topic(f"Topic {number}", f"Quartz melts. {cite(run)}") for number in range(4)]
    edit_page(lab.person, str(topics[0].id), title="Curated", body=PERSONS_BLOCK, expected_version=1)
    lab.claims(typed, "First", "Second")
    return list(Page.objects.filter(kind="note").values_list("id", flat=True))


def content():
    """Every row that is in force, without versions and stamps."""
    return {
        (table, row.id): [getattr(row, name) for name in rules.fields]
        for table, rules in TABLES.items()
        for row in rules.model.objects.all()
        if getattr(row, "state", "") not in ("trashed", "withdrawn")
    }


def derived(lab):
    rows = [
        sorted(repr({**row, "id": None}) for row in table.objects.values())
        for table in (Step, Label, Todo, Tag, Link, Name)
    ]
    found = [{hit.page.id for hit in search_pages(lab.person, word, Filters(), limit=500).items} for word in WORDS]
    files = [{hit.material.id for hit in search_materials(lab.person, word, limit=50).items} for word in ("a", "txt")]
    return rows, found, files, lab("list_source_check")


def assert_derived_equals_a_rebuild(lab):
    incremental = derived(lab)
    rederive(lab.person.vault_id)
    rebuild_indexes(lab.person.vault_id)
    assert derived(lab) == incremental


def random_calls(lab, seed):
    """Yields after each call. Every write tool is called until it has succeeded twice."""
    rng = random.Random(seed)
    generators, successes = Generators(lab, rng), Counter()
    for _ in range(25):
        waiting = [name for name in WRITERS if successes[name] < 2]
        calls = [*waiting, *["undo_operation", "submit_claims", "submit_topics"] * bool(waiting)]
        for name in rng.sample(calls, len(calls)):
            try:
                lab(name, **getattr(generators, name)())
                successes[name] += 1
            except ToolRefused as refusal:
                if "INTERNAL_ERROR" in str(refusal) or "DATABASE_ERROR" in str(refusal):
                    raise
            yield
    assert [name for name in WRITERS if not successes[name]] == []


@pytest.mark.parametrize("seed", range(3))
def test_everything_can_be_undone_and_redone_and_derived_data_follows(lab, seed):
    furnish(lab)
    last = Operation.objects.latest("number")
    history = [(last, content())]
    for count, _ in enumerate(random_calls(lab, seed)):
        made = list(Operation.objects.filter(number__gt=history[-1][0].number))
        assert len(made) <= 1
        assert bool(made) == (content() != history[-1][1]) or made[0].action == "undo"
        history += [(operation, content()) for operation in made]
        if count % 10 == 0:
            assert_derived_equals_a_rebuild(lab)
    assert len(history) > 20
    undos = []
    for (operation, _), (_, before) in zip(reversed(history[1:]), reversed(history[:-1]), strict=True):
        undos.append(undo_operation(lab.person, operation.id, confirm=True).outcome.operation)
        assert content() == before
    assert_derived_equals_a_rebuild(lab)
    for undo, (_, after) in zip(reversed(undos), history[1:], strict=True):
        undo_operation(lab.person, undo.id, confirm=True)
        assert content() == after
    assert_derived_equals_a_rebuild(lab)


@pytest.mark.parametrize("seed", range(3, 6))
def test_no_tool_changes_what_a_person_wrote(lab, seed):
    notes = Page.objects.filter(id__in=furnish(lab)).order_by("id")
    before, early_operations = list(notes.values()), list(Operation.objects.all())

    def assert_untouched():
        assert list(notes.values()) == before
        assert Page.objects.filter(body__contains=PERSONS_BLOCK).exclude(state="trashed").exists()

    for _ in random_calls(lab, seed):
        assert_untouched()
    for operation in early_operations:
        with suppress(ToolRefused):
            lab("undo_operation", operationId=str(operation.id), confirm=True)
        assert_untouched()


def test_no_read_tool_writes(lab):
    furnish(lab)
    for _ in random_calls(lab, 0):
        pass
    generators, statements = Generators(lab, random.Random(0)), set()

    def record(execute, sql, *rest):
        statements.add(sql.lstrip("( ").split()[0].upper())
        return execute(sql, *rest)

    with connection.execute_wrapper(record):
        for name in READERS * 2:
            lab(name, **getattr(generators, name)())
    assert statements == {"SELECT"}
