import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def queue_rereading(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A large vault takes minutes to read, so a job does it while the server answers."""
    job = apps.get_model("knowledge", "Job")
    for vault_id in apps.get_model("knowledge", "Page").objects.values_list("vault", flat=True).distinct():
        job.objects.create(vault_id=vault_id, kind="reread", summary="Read the notes again", user="")


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0003_maps_and_reasoning"),
    ]

    operations = [
        migrations.AddField(
            model_name="importedfolder",
            name="fetches_web_pages",
            field=models.BooleanField(default=True, help_text="Whether its notes' sources are fetched."),
        ),
        migrations.AddField(
            model_name="importedfolder",
            name="patterns",
            field=models.JSONField(default=dict, help_text="What was last given to --exclude and --include."),
        ),
        migrations.AddField(
            model_name="label",
            name="number_style",
            field=models.CharField(default="", help_text="How its note writes decimals.", max_length=8),
        ),
        migrations.AddField(
            model_name="todo",
            name="in_progress",
            field=models.BooleanField(default=False),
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
                    ("reread", "Read the notes again"),
                ],
                max_length=32,
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="kind",
            field=models.CharField(
                choices=[
                    ("topics", "submit_topics"),
                    ("claims", "submit_claims"),
                    ("rewrite", "submit_rewrite"),
                    ("insights", "submit_insights"),
                    ("insight_review", "submit_insight_review"),
                    ("source_check", "submit_source_check"),
                    ("survey", "the review job"),
                    ("digest", 'mindgraph_ingest with the action "submit"'),
                    ("synthesis", 'mindgraph_synthesize with the action "submit"'),
                    ("procedure", "submit_procedure"),
                ],
                max_length=32,
            ),
        ),
        migrations.CreateModel(
            name="Property",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("key", models.CharField(max_length=200)),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="%(class)ss", to="knowledge.page"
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
                "indexes": [models.Index(fields=["vault", "key"], name="property_by_key")],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("date", models.DateTimeField(default=django.utils.timezone.now)),
                ("folder_key", models.TextField(default="")),
                (
                    "folder_start",
                    models.CharField(default="", help_text="As much of that as an index holds.", max_length=200),
                ),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                ("sentence_start", models.PositiveIntegerField()),
                ("sentence_end", models.PositiveIntegerField()),
                ("scope", models.PositiveIntegerField()),
                ("name", models.TextField()),
                ("dimension", models.CharField(max_length=200)),
                ("form", models.PositiveSmallIntegerField(choices=[(0, "Exact"), (1, "Range"), (2, "Unclear")])),
                ("low", models.FloatField()),
                ("high", models.FloatField()),
                ("is_in_degrees", models.BooleanField()),
                ("is_labelled", models.BooleanField()),
                (
                    "is_clear",
                    models.BooleanField(help_text="Its form is not unclear. Naming this flag picks the index by date."),
                ),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="%(class)ss", to="knowledge.page"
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
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_clear", True)),
                        fields=[
                            "vault",
                            "dimension",
                            "-date",
                            "page",
                            "low",
                            "high",
                            "is_in_degrees",
                            "form",
                            "is_labelled",
                            "scope",
                            "folder_start",
                        ],
                        name="reading_by_date",
                    ),
                    models.Index(fields=["dimension", "form", "low", "high"], name="reading_by_value"),
                ],
            },
        ),
        migrations.RunPython(queue_rereading, migrations.RunPython.noop),
    ]
