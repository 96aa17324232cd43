"""What write_data.py stored with the code of a release opens whole, is searched, and can be undone to its start."""

import json
import shutil
import zipfile

import pytest
from django.apps import apps
from django.db import connection

from knowledge.actions.undo import undo_operation
from knowledge.installation.archive import models_by_table, table_entry
from knowledge.installation.restoring import restore_backup
from knowledge.installation.schema import OnPostgres, prepare_database
from knowledge.models import Entity, Material, Operation, Page, Vault
from tests.conftest import POSTGRES
from tests.lab import marker, markers, stored_text
from tests.releases.test_surface import RELEASES
from tests.tools.test_promises import content


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(params=["data folder", "backup"])
def opened(request, lab, release):
    if request.param == "backup":
        restore_backup(release / "backup.zip")
    elif POSTGRES:
        pytest.skip("a data folder holds a SQLite database")
    else:
        connection.close()
        shutil.unpack_archive(release / "data-folder.zip", lab.root)
        prepare_database(OnPostgres.NEVER)
    return lab


def assert_holds_every_row(release):
    models = models_by_table(apps)
    with zipfile.ZipFile(release / "backup.zip") as archive:
        for table, columns in json.loads(archive.read("manifest.json"))["columns"].items():
            key = models[table]._meta.pk
            lines = archive.read(table_entry(table)).splitlines()
            released = {key.to_python(json.loads(line)[columns.index(key.attname)]) for line in lines}
            assert released, table
            assert released <= set(models[table]._base_manager.values_list("pk", flat=True)), table


def assert_is_searched(lab):
    assert lab.titles_found("thermocouple order")[0] == "Furnace log"
    assert "page 2" in lab("search_media", query="Tellurium evaporates above 850 K")
    web_page = Material.objects.exclude(url="").get()
    assert "forty pressings" in stored_text(lab("get_source_text", sourceId=web_page.source_id, snapshot=True))
    assert (lab.titles_found("zorbium"), Page.objects.get(is_hidden=True).title) == ([], "Patent draft")
    for toolset, tool, arguments, found in [
        ("memory", "recall", {"query": "thermocouple"}, "15 K low"),
        ("mindmap", "search_nodes", {"query": "tellurium"}, "Tellurium loss"),
        ("mindgraph", "mindgraph_retrieve", {"action": "text", "query": "die"}, "Which die for the next run"),
    ]:
        lab.use(toolset)
        assert found in lab(tool, **arguments)
    lab.enter_vault(Vault.objects.get(slug="other"))
    assert lab.titles_found("vault") == ["Next door"]
    lab.enter_vault(Vault.objects.get(slug="default"))
    lab.use("graphium")


def assert_an_old_edit_is_undone_and_later_ones_stay(lab):
    topic = marker("noteId", lab("search_notes", query='"cut the thermal conductivity"'))
    lab("undo_operation", operationId=markers("operationId", lab("list_operations", pageId=topic))[0])
    assert "lowered the thermal conductivity" in lab("get_note", noteId=topic)
    log = Page.objects.get(title="Furnace log")
    second_day = Operation.objects.filter(changes__row_id=log.id).order_by("number")[2]
    undo_operation(lab.person, second_day.id)
    days = Page.objects.get(id=log.id).body.strip().split("\n\n")[2:]
    assert days == ["Day 0: switched off.", "Day 1: held at 801 K.", "Day 3: held at 803 K."]


def assert_the_whole_history_is_undone_and_redone(lab):
    at_first = content()
    history = Operation.objects.visible_to(lab.person).order_by("-number")
    undos = []
    for operation_id in list(history.values_list("id", flat=True)):
        # An import's operations go together.
        if not history.get(id=operation_id).undone_by_id:
            undos.append(undo_operation(lab.person, operation_id, confirm=True).outcome.operation)
    for model in (Page, Material, Entity):
        assert not model.objects.visible_to(lab.person).filter(state="live").exists()
    for undo in reversed(undos):
        undo_operation(lab.person, undo.id, confirm=True)
    assert content() == at_first


def test_it_opens_whole_and_is_searched_and_undone(opened, release):
    """One test, since upgrading the data takes longer than all that is then done with it."""
    assert_holds_every_row(release)
    assert_is_searched(opened)
    assert_an_old_edit_is_undone_and_later_ones_stay(opened)
    assert_the_whole_history_is_undone_and_redone(opened)
    doctor = opened.run("doctor")
    assert doctor.returncode == 0, doctor.stdout
