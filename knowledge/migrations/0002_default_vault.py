from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def create_default_vault(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("knowledge", "Vault").objects.get_or_create(slug="default", defaults={"name": "Default"})


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]
    operations = [migrations.RunPython(create_default_vault, migrations.RunPython.noop)]
