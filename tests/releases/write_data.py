"""Writes a release's data folder and backup, with a row in every table that the product uses.

It runs once, on the released code and that code's own test helpers:

    PYTHONPATH=CHECKOUT python tests/releases/write_data.py FOLDER
"""

import os
import shutil
import sys
import tempfile
import threading
import zipfile
from dataclasses import replace
from http.server import ThreadingHTTPServer
from pathlib import Path

import django

# Django makes these tables, and the product never writes to them.
UNUSED = {
    *("auth_group", "auth_group_permissions", "auth_user_groups", "auth_user_user_permissions"),
    *("django_admin_log", "django_q_task"),
}


def add_notes(lab):
    from knowledge.actions.folders import create_folder
    from knowledge.actions.notes import edit_note
    from knowledge.actions.proposals import accept_proposal, reject_proposals
    from knowledge.actions.vaults import set_switches
    from knowledge.models import Proposal
    from tests.lab import marker

    create_folder(lab.person, "Empty")
    log = lab.note("Furnace log", "#upkeep\n\n- [ ] Order a thermocouple\n\nDay 0: idle.")
    for day in range(1, 4):
        log = edit_note(lab.person, log.id, body=f"{log.body}\n\nDay {day}: held at {800 + day} K.").page
    edit_note(lab.assistant, log.id, body=log.body.replace("idle", "cold"))
    reject_proposals(lab.person, [Proposal.objects.latest("created_at").id])
    edit_note(lab.assistant, log.id, body=log.body.replace("idle", "switched off"))
    accept_proposal(lab.person, Proposal.objects.latest("created_at").id)
    lab("undo_operation", operationId=marker("operationId", lab("create_note", title="A slip", body="Not meant.")))
    lab.note("Patent draft", "Zorbium doubles the figure of merit.", folder="Private")
    set_switches(lab.person, {"hidden_folders": "Private"})


def add_checks(lab, scene):
    from knowledge.actions.decisions import decide_findings
    from knowledge.actions.tasks.survey import start_survey, submit_survey
    from knowledge.models import Claim, Decision
    from knowledge.queries.doubts import doubts_in
    from tests.lab import marker

    task_id = marker("taskId", lab("start_source_check"))
    lab("submit_source_check", taskId=task_id, output={"verdicts": [{"index": 1, "verdict": "not-in-source"}]})
    doubt = doubts_in(lab.person)[0]
    decide_findings(lab.person, {doubt.id: doubt.page.id}, Decision.DISMISSED)
    finding = '{"findings": [{"kind": "duplicate", "pages": ["p1", "p2"], "reason": "Both are about pressing."}]}'
    submit_survey(lab.assistant, start_survey(lab.assistant, [scene.topic, scene.twin]).id, finding)
    lab("mark_asterism_sent", ids=[str(claim.id) for claim in Claim.objects.all()], datasetId="tellurides")


def add_team(lab):
    from knowledge.actions.throttle import record_failure, sign_in_limits
    from knowledge.models import Token, Vault
    from tests.team.members import member, signed_in, token_of

    owner = member("curator", name="owner")
    token_of(owner)
    signed_in(owner)
    record_failure(sign_in_limits("127.0.0.1", "owner"))
    member("editor", vault="other")
    lab.enter_vault(Vault.objects.get(slug="other"))
    lab.note("Next door", "A note of another vault.")
    lab.enter_vault(Vault.objects.get(slug="default"))
    lab.assistant = replace(lab.assistant, token_id=Token.objects.get().id)


def add_to_graph(lab):
    lab.use("mindgraph")
    lab("mindgraph_capture", action="observation", label="The die is worn", idempotency_key="once")
    lab.use("memory")
    lab("recall", focus=["CuGaTe2 project", "Hot press"], depth="deep")
    lab("switch_branch", name="sps-trial")
    lab("delete_entities", entityNames=["Tellurium loss"])


def add_from_servers(lab):
    """A web page, and vectors from an endpoint. Both servers are this script's own."""
    from django.test import override_settings

    from knowledge.actions.materials import register_url
    from knowledge.jobs.embedding import embed_now
    from tests.extract.samples import web_server
    from tests.tools.test_meaning import Endpoint

    with web_server() as site, override_settings(GRAPHIUM_FETCH_ALLOWED_HOSTS=[site.host]):
        site.pages["/die"] = "<html><body><p>A graphite die lasts forty pressings.</p></body></html>"
        register_url(lab.person, site.url("/die"))
        lab.run_jobs()
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.status = 200
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with override_settings(GRAPHIUM_EMBEDDING_MODEL=f"http://127.0.0.1:{server.server_port}/v1#any"):
            assert embed_now(lab.person.vault_id) == ""
        server.shutdown()


def write(folder, root, scratch):
    from django.db import connection
    from django.test.utils import setup_test_environment

    from knowledge.installation.backing_up import write_backup
    from knowledge.installation.schema import OnPostgres, prepare_database
    from knowledge.jobs.schedule import install_schedule
    from tests.admin import scene
    from tests.lab import Lab

    setup_test_environment()
    prepare_database(OnPostgres.IF_EMPTY)
    lab = Lab(root, {}, scratch)
    # An import records where it came from, which should not be somebody's checkout.
    scene.SAMPLE_LAB = shutil.copytree(scene.SAMPLE_LAB, scratch / "sample_lab")
    add_checks(lab, scene.furnish(lab))
    add_notes(lab)
    add_team(lab)
    add_to_graph(lab)
    add_from_servers(lab)
    install_schedule()
    assert lab.titles_found("furnace")
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        empty = {table for table in tables if not cursor.execute(f"SELECT 1 FROM {table}").fetchone()}
    assert empty == UNUSED, empty ^ UNUSED
    write_backup(folder / "backup.zip")
    connection.close()
    with zipfile.ZipFile(folder / "data-folder.zip", "x", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for file in sorted(root.rglob("*")):
            # A missing key is made anew, and no key belongs in a repository.
            if file.is_file() and "secret" not in file.name:
                archive.write(file, file.relative_to(root))


def main(folder):
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("GRAPHIUM_")]:
            del os.environ[name]
        os.environ.update(
            DJANGO_SETTINGS_MODULE="graphium_site.settings",
            GRAPHIUM_ROOT=root,
            GRAPHIUM_TIME_ZONE="Asia/Tokyo",
            GRAPHIUM_USER="owner",
            GRAPHIUM_EMBEDDING_MODEL="off",
        )
        django.setup()
        write(Path(folder), Path(root), Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1])
