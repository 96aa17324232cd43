import subprocess
import sys
from uuid import uuid4

import pytest

from benchmarks.scratch import scratch_installation
from benchmarks.stdio_client import manage
from knowledge.models import Label
from knowledge.queries.pages import live_pages
from tests.conftest import POSTGRES

DESCRIBE = """
import django; django.setup()
from django.db import connection
from knowledge.models import Vault
look, cursor = connection.introspection, connection.cursor()
for table in sorted(look.table_names()):
    # Django's own link tables get wider ids from the models than from its old migrations.
    columns = [c for c in look.get_table_description(cursor, table) if (table[:5], c.name) != ("auth_", "id")]
    print(table, sorted((c.name, str(c.type_code), c.null_ok) for c in columns))
    rules = look.get_constraints(cursor, table).values()
    print(sorted({repr([rule[key] for key in ("columns", "unique", "foreign_key", "check")]) for rule in rules}))
cursor.execute("SELECT app, name FROM django_migrations")
print(sorted(cursor.fetchall()), list(Vault.objects.values("slug", "name")))
"""


def test_a_new_database_is_what_the_migrations_make():
    schemas = []
    for command in ("migrate", "reindex"):
        with scratch_installation(POSTGRES) as env:
            env |= {"DJANGO_SETTINGS_MODULE": "graphium_site.settings", "GRAPHIUM_EMBEDDING_MODEL": "off"}
            manage(env, command)
            schemas.append(subprocess.check_output([sys.executable, "-c", DESCRIBE], env=env, text=True).splitlines())
    assert len(schemas[0]) > 40
    assert schemas[1] == schemas[0]


@pytest.mark.skipif(bool(POSTGRES), reason="Postgres measures its own statistics")
def test_sqlite_finds_pages_without_walking_the_vault(lab):
    plan = live_pages(lab.person).filter(id__in=[uuid4() for _ in range(200)]).explain()
    assert "(id=?)" in plan
    assert "USING INDEX hidden_page" in Label.objects.visible_to(lab.assistant).explain().replace("COVERING ", "")
    assert "page_by_date" in live_pages(lab.person).filter(kind__in=["topic", "answer", "claim", "insight"]).explain()
