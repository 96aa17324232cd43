"""The product's promises, checked over every tool in the registry with seeded random calls."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace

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
from mcpbridge.registry import TOOLSETS, Effect, choose_tools, tools_of
from tests.extract.samples import png_bytes
from tests.lab import cite, marker, quick_then_release
from tests.tools.generators import WORDS, generators_of

each_toolset = pytest.mark.parametrize("toolset", TOOLSETS)
PERSONS_BLOCK = "A person wrote this."


def furnish(lab):
    lab.import_files({"Run.md": "## Steps\n1. Melt quartz in a [tool:: die] at 873 K.\n![[a.csv]]", "a.csv": "quartz"})
    lab.import_files(
        {
            "gel.png": png_bytes(),
            "zT.csv": "T (K),zT\n300,0.2\n600,0.9\n",
            "library.bib": "@book{quartz1, title={On quartz}, abstract={It melts.}}",
        }
    )
    run = Page.objects.get()
    edited = marker("noteId", lab("create_note", title="Edited", body="quartz"))
    edit_note(lab.person, edited, body="zirconia and quartz")
    typed = lab.note("Typed", "alumina 焼結")
    topics = [lab.topic(f"Topic {number}", f"Quartz melts. {cite(run)}") for number in range(4)]
    edit_page(lab.person, str(topics[0].id), title="Curated", body=PERSONS_BLOCK, expected_version=1)
    lab.claims(typed, "First", "Second")
    return list(Page.objects.filter(kind="note").values_list("id", flat=True))


def generators_in(lab, toolset, seed):
    lab.use(toolset)
    generators = generators_of(toolset, lab, random.Random(seed))
    generators.furnish()
    return generators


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


def assert_derived_equals_a_rebuild(lab, generators):
    incremental = derived(lab), generators.derived()
    rederive(lab.person.vault_id)
    rebuild_indexes(lab.person.vault_id)
    assert (derived(lab), generators.derived()) == incremental


def random_calls(lab, toolset, generators):
    """Yields after each call. Every write tool is called until it has succeeded twice."""
    rng, successes = generators.rng, Counter()
    writers = [tool.name for tool in tools_of(toolset) if tool.effect is not Effect.READS]
    for _ in range(25):
        waiting = [name for name in writers if successes[name] < max(2, 20 // len(writers))]
        calls = [*waiting, *["undo_operation", *generators.feeders] * bool(waiting)]
        for name in rng.sample(calls, len(calls)):
            try:
                lab(name, **getattr(generators, name)())
                successes[name] += 1
            except ToolRefused as refusal:
                if "INTERNAL_ERROR" in str(refusal) or "DATABASE_ERROR" in str(refusal):
                    raise
            yield
    assert [name for name in writers if not successes[name]] == []


@each_toolset
@pytest.mark.parametrize("seed", quick_then_release(0, 1))
def test_everything_can_be_undone_and_redone_and_derived_data_follows(lab, toolset, seed):
    furnish(lab)
    generators = generators_in(lab, toolset, seed)
    last = Operation.objects.latest("number")
    history = [(last, content())]
    for count, _ in enumerate(random_calls(lab, toolset, generators)):
        made = list(Operation.objects.filter(number__gt=history[-1][0].number))
        assert len(made) <= 1
        assert bool(made) == (content() != history[-1][1]) or made[0].action == "undo"
        history += [(operation, content()) for operation in made]
        if count % 10 == 0:
            assert_derived_equals_a_rebuild(lab, generators)
    assert len(history) > 8
    undos = []
    for (operation, _), (_, before) in zip(reversed(history[1:]), reversed(history[:-1]), strict=True):
        undos.append(undo_operation(lab.person, operation.id, confirm=True).outcome.operation)
        assert content() == before
    assert_derived_equals_a_rebuild(lab, generators)
    for undo, (_, after) in zip(reversed(undos), history[1:], strict=True):
        undo_operation(lab.person, undo.id, confirm=True)
        assert content() == after
    assert_derived_equals_a_rebuild(lab, generators)


@each_toolset
@pytest.mark.parametrize("seed", quick_then_release(3, 4))
def test_no_tool_changes_what_a_person_wrote(lab, toolset, seed):
    notes = Page.objects.filter(id__in=furnish(lab)).order_by("id")
    generators = generators_in(lab, toolset, seed)
    before, early_operations = (list(notes.values()), generators.persons_writing()), list(Operation.objects.all())

    def assert_untouched():
        assert (list(notes.values()), generators.persons_writing()) == before
        assert Page.objects.filter(body__contains=PERSONS_BLOCK).exclude(state="trashed").exists()

    for _ in random_calls(lab, toolset, generators):
        assert_untouched()
    for operation in early_operations:
        with suppress(ToolRefused):
            lab("undo_operation", operationId=str(operation.id), confirm=True)
        assert_untouched()


@each_toolset
def test_no_read_tool_writes(lab, toolset):
    """A toolset's `working_tables` hold counters, which reading may change unless the connection is read-only."""
    furnish(lab)
    generators = generators_in(lab, toolset, 0)
    for _ in random_calls(lab, toolset, generators):
        pass

    def statements_of_all_reads():
        statements = set()

        def record(execute, sql, *rest):
            first, *others = sql.lstrip("( ").split()
            statements.add(others[1].strip('"') if first == "INSERT" else first.upper())
            return execute(sql, *rest)

        with connection.execute_wrapper(record):
            for name in [*choose_tools([toolset], read_only=True)] * generators.reads_per_tool:
                lab(name, **getattr(generators, name)())
        return statements

    counters = set(getattr(generators, "working_tables", ()))
    assert statements_of_all_reads() - ({"BEGIN"} if counters else set()) == {"SELECT", *counters}
    lab.assistant = replace(lab.assistant, read_only=True)
    assert statements_of_all_reads() == {"SELECT"}
