"""With fetching off, nothing reaches the web server, and a person can still have the page fetched later."""

import pytest
from django.test import override_settings

from knowledge.actions.materials import register_url
from knowledge.actions.reindex import rederive
from knowledge.models import Extraction, Job, Material, WebSnapshot
from tests.extract.samples import web_server
from tests.lab import refused

ON = {"GRAPHIUM_FETCH": "on"}


@pytest.fixture
def site(lab):
    """A server of our own, which the folder's one note names as its source."""
    with web_server() as server, override_settings(GRAPHIUM_FETCH_ALLOWED_HOSTS=[server.host]):
        server.pages["/paper"] = "<html><body><p>Sintered at 873 K.</p></body></html>"
        lab.env["GRAPHIUM_FETCH_ALLOWED_HOSTS"] = server.host
        lab.write({"Clip.md": f"---\nsource: {server.url('/paper')}\n---\nWorth reading."})
        yield server


def test_no_fetch_is_remembered_until_fetch_is_given(lab, site, fetching):
    summary = lab.run("import_notes", lab.folder, "--no-fetch", env=ON).stdout
    assert "1 web page will not be fetched, because fetching is off. To fetch, import again with --fetch.\n" in summary
    assert lab.import_files({"Two.md": f"---\nsource: {site.url('/two')}\n---\n"})["Two.md"].status == "added"
    rederive(lab.person.vault_id)
    lab.run_jobs()
    assert not site.requests
    summary = lab.run("import_notes", lab.folder, "--fetch", env=ON).stdout
    assert "2 web pages will be fetched when serve or mcp_serve runs" in summary
    assert f"  {site.url('/paper')}\n" in summary
    lab.run_jobs()
    assert WebSnapshot.objects.get().material.url == site.url("/paper")


def test_no_fetch_stops_a_page_that_an_earlier_import_queued(lab, site, fetching):
    lab.import_files()
    assert Job.objects.count() == 1
    lab.import_files(fetch=False)
    lab.run_jobs()
    assert not site.requests


def test_the_setting_stops_queued_jobs_and_readers(lab, site, monkeypatch):
    page = register_url(lab.person, site.url("/paper")).material
    lab.run_jobs()
    assert (Job.objects.get().state, Extraction.objects.get().cause) == ("done", "NOT_FETCHED")
    with lab.connect() as call, refused("EXTRACT_FAILED", "fetching was off"):
        call("get_source_text", sourceId=page.source_id)
    assert "without GRAPHIUM_FETCH=off" in lab.run("import_notes", lab.folder).stdout
    assert not site.requests
    monkeypatch.setenv("GRAPHIUM_FETCH", "on")
    lab.import_files()
    lab.run_jobs()
    assert "873" in lab("get_source_text", sourceId=page.source_id, snapshot=True)


def test_a_curator_has_one_page_fetched(lab, site, fetching, browser):
    lab.import_files(fetch=False)
    browser.post("/admin/knowledge/material/", {"action": "read_again", "_selected_action": Material.objects.get().id})
    lab.run_jobs()
    assert WebSnapshot.objects.count() == 1


def test_a_mistyped_setting_stops_the_command(lab):
    done = lab.run("import_notes", lab.scratch, env={"GRAPHIUM_FETCH": "of"})
    assert (done.returncode, "GRAPHIUM_FETCH must be on or off" in done.stderr) == (1, True)
