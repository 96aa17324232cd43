import pytest
from django.contrib.auth.models import Group
from django.db import IntegrityError, connection, transaction

from tests.conftest import POSTGRES

pytestmark = pytest.mark.skipif(bool(POSTGRES), reason="concerns SQLite only")


def test_every_write_runs_under_the_file_lock_and_gives_it_back(lab):
    lock, seen = connection.write_lock.file, []
    connection.connection.set_trace_callback(lambda sql: seen.append((sql.split()[0], lock.is_locked)))
    Group.objects.create(name="lone insert")
    assert not lock.is_locked
    Group.objects.count()
    with transaction.atomic():
        Group.objects.update(name="in a transaction")
    with pytest.raises(IntegrityError):
        Group.objects.create(name="in a transaction")
    assert seen == [
        ("INSERT", True),
        ("SELECT", False),
        ("BEGIN", True),
        ("UPDATE", True),
        ("COMMIT", True),
        ("INSERT", True),
    ]
    assert not lock.is_locked


def test_commits_are_durable(lab):
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA synchronous").fetchone() == (2,)
