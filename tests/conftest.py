import gc
import os
import shutil
import signal
import sqlite3
import sys
import tempfile
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import django
import pytest
from hypothesis import settings as hypothesis_settings

from benchmarks.scratch import scratch_database
from tests import warm_start

POSTGRES = os.environ.get("GRAPHIUM_TEST_POSTGRES", "")
_MEMORY = Path("/dev/shm")
_session = ExitStack()

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


def pytest_configure():
    # Started in a shell's background, we ignore Ctrl+C, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # A run that is told to stop still removes its scratch files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # As on the command line. Python's default spends a tenth of the time collecting.
    gc.set_threshold(50_000)
    _keep_scratch_files_in_memory()
    # A developer's own settings must never lead a test to their real vault.
    for name in [name for name in os.environ if name.startswith("GRAPHIUM_") and "_TEST_" not in name]:
        del os.environ[name]
    os.environ.update(
        DJANGO_SETTINGS_MODULE="graphium_site.settings",
        GRAPHIUM_ROOT=_session.enter_context(tempfile.TemporaryDirectory()),
        GRAPHIUM_TIME_ZONE="Asia/Tokyo",
        GRAPHIUM_USER="owner",
        GRAPHIUM_EMBEDDING_MODEL="off",
        GRAPHIUM_FETCH="off",
    )
    if POSTGRES:
        os.environ["GRAPHIUM_DATABASE_URL"] = _session.enter_context(scratch_database(POSTGRES))
    django.setup()
    from django.conf import settings
    from django.test.utils import setup_test_environment

    setup_test_environment()
    # Otherwise WhiteNoise lists every static file for each new test client. A real server does that once.
    settings.WHITENOISE_AUTOREFRESH = True


def pytest_unconfigure():
    _session.close()


def _keep_scratch_files_in_memory():
    """On a disk, every commit of the database and of the word index would wait for it. The folder goes with the run."""
    if "TMPDIR" not in os.environ and os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free > 4 * 2**30:
        folder = tempfile.TemporaryDirectory(prefix="graphium-tests-", dir=_MEMORY, ignore_cleanup_errors=True)
        tempfile.tempdir = os.environ["TMPDIR"] = _session.enter_context(folder)


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since a test often waits for a process to stop or a lease to end."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that can reach a database, before `-m` chooses among them."""
    for item in items:
        if "migrated_database" in item.fixturenames or _names_postgres(item.path):
            item.add_marker("database")


@cache
def _names_postgres(test_file):
    return "POSTGRES" in test_file.read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _no_database_unless_marked(request):
    """An unmarked test never runs on Postgres, so it fails if it opens a database by some other way."""
    from django.db.backends.signals import connection_created

    def refuse(connection, **_):
        connection.close()
        pytest.fail("This test opens the database. Give it the `lab` fixture, so that it runs on Postgres too.")

    if not request.node.get_closest_marker("database"):
        connection_created.connect(refuse)
    yield
    connection_created.disconnect(refuse)


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("GRAPHIUM_TEST_DATA")
    if not folder:
        pytest.skip("GRAPHIUM_TEST_DATA names no folder of outside data")
    return Path(folder).resolve(strict=True)


@pytest.fixture(scope="session")
def migrated_database():
    from django.db import connection

    from knowledge.installation.schema import OnPostgres, prepare_database

    prepare_database(OnPostgres.IF_EMPTY)
    connection.close()
    return connection.settings_dict["NAME"]


@pytest.fixture(scope="session")
def start_warm():
    """What to put before the path of manage.py for a warm start, or None where every command starts cold."""
    if os.environ.get("GRAPHIUM_TEST_COLD_STARTS") or sys.platform != "linux":
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        process, command = warm_start.start(folder)
        with process:
            yield command


@pytest.fixture
def data_folder(tmp_path):
    (root := tmp_path / "root").mkdir()
    return root


def copy_database(source, root):
    """Through SQLite, so that a server which has the old one open sees the new one whole."""
    target = root / Path(source).name
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
    return str(target)


@pytest.fixture
def lab(migrated_database, data_folder, start_warm, tmp_path):
    """A fresh installation that this process and its subprocesses share. Writes really commit."""
    from django.db import connection
    from django.test import override_settings

    from tests.lab import Lab

    root = data_folder
    env = {"GRAPHIUM_ROOT": str(root), "GRAPHIUM_TIME_ZONE": "Asia/Tokyo", "GRAPHIUM_USER": "owner"}
    env |= {"GRAPHIUM_EMBEDDING_MODEL": "off", "GRAPHIUM_FETCH": "off"}
    with ExitStack() as stack:
        if POSTGRES:
            env["GRAPHIUM_DATABASE_URL"] = url = stack.enter_context(
                scratch_database(POSTGRES, template=migrated_database)
            )
            connection.settings_dict["NAME"] = urlsplit(url).path[1:]
        else:
            connection.settings_dict["NAME"] = copy_database(migrated_database, root)
        stack.callback(connection.close)
        stack.enter_context(override_settings(GRAPHIUM_ROOT=root, MEDIA_ROOT=root / "files"))
        yield Lab(root, env, tmp_path, start_warm)


@pytest.fixture
def fetching(monkeypatch):
    """Let this process fetch, for a test that starts a web server of its own."""
    monkeypatch.setenv("GRAPHIUM_FETCH", "on")


@pytest.fixture
def browser(lab):
    """Django's test client, signed in as a curator."""
    from django.contrib.auth.models import User
    from django.test import Client

    client = Client()
    client.force_login(User.objects.create_superuser("curator"))
    return client
