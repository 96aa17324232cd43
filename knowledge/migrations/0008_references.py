import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Q


def queue_reading_again(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The readers have changed. Scans are left alone: OCR has not, and takes long."""
    job = apps.get_model("knowledge", "Job")
    has_text = Q(extraction__cause="") & ~Q(extraction__method="ocr")
    is_now_read = Q(extraction__cause="UNSUPPORTED_FORMAT", type__in=("document", "data"))
    materials = apps.get_model("knowledge", "Material").objects.filter(has_text | is_now_read).exclude(state="trashed")
    job.objects.bulk_create(
        (
            job(vault_id=vault_id, kind="read_again", subject_id=material_id, summary=f"Read {name[:200]}", user="")
            for vault_id, material_id, name in materials.values_list("vault", "id", "name")
        ),
        batch_size=500,
    )


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0007_packed_blobs_and_tails"),
    ]

    operations = [
        migrations.AddField(
            model_name="extraction",
            name="first_text_hash",
            field=models.CharField(
                blank=True, help_text="Verdicts rest on it, so they outlast a better reader.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="importedfolder",
            name="encoding",
            field=models.CharField(blank=True, help_text="What was last given to --encoding.", max_length=40),
        ),
        migrations.AddField(
            model_name="material",
            name="entry",
            field=models.JSONField(
                default=dict, editable=False, help_text="Its library, fields and files, as last imported."
            ),
        ),
        migrations.AddField(
            model_name="material",
            name="joined_to",
            field=models.UUIDField(editable=False, help_text="The material that stands for this entry.", null=True),
        ),
        migrations.AddField(
            model_name="material",
            name="read_reference",
            field=models.JSONField(default=dict, editable=False, help_text="What the file says of itself."),
        ),
        migrations.AddField(
            model_name="material",
            name="reference",
            field=models.JSONField(default=dict, editable=False, help_text="The reference that holds, in CSL-JSON."),
        ),
        migrations.AddField(
            model_name="material",
            name="reference_edits",
            field=models.JSONField(default=dict, editable=False, help_text="The fields that a person has set."),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("extract", "Read a file"),
                    ("snapshot", "Save a web page"),
                    ("ingest", "Add to knowledge"),
                    ("review", "Review"),
                    ("digest", "Draw claims and entities"),
                    ("synthesis", "Write a project's articles"),
                    ("read_again", "Read a file again"),
                    ("reread", "Read the notes again"),
                    ("catch_up", "Read a long note"),
                ],
                max_length=32,
            ),
        ),
        migrations.AlterField(
            model_name="material",
            name="type",
            field=models.CharField(
                choices=[
                    ("pdf", "PDF"),
                    ("document", "Document"),
                    ("image", "Image"),
                    ("audio", "Audio"),
                    ("video", "Video"),
                    ("data", "Data"),
                    ("url", "Web page"),
                    ("reference", "Reference"),
                    ("other", "Other"),
                ],
                editable=False,
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="FormerText",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                (
                    "material",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="former_texts",
                        to="knowledge.material",
                    ),
                ),
                (
                    "vault",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="knowledge.vault",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RunPython(queue_reading_again, migrations.RunPython.noop),
    ]
