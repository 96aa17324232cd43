from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0006_series_and_credits"),
    ]

    operations = [
        migrations.AddField(
            model_name="blob",
            name="base",
            field=models.CharField(
                default="", help_text="The hash of the value that the delta applies to.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="blob",
            name="chain_cost",
            field=models.IntegerField(default=0, help_text="The work of reading the chain up to here."),
        ),
        migrations.AddField(
            model_name="blob",
            name="packed",
            field=models.BinaryField(help_text="The value or its delta, compressed.", null=True),
        ),
        migrations.AddField(
            model_name="blob",
            name="root",
            field=models.CharField(
                default="", help_text="The hash of the whole value that begins the chain.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="page",
            name="tail",
            field=models.JSONField(
                editable=False, help_text="What an append to a long body has to read again.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="blob",
            name="data",
            field=models.BinaryField(
                help_text="The value. The column is empty if it is packed, but an object has it whole."
            ),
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
                    ("catch_up", "Read a long note"),
                ],
                max_length=32,
            ),
        ),
        migrations.AddIndex(
            model_name="blob",
            index=models.Index(fields=["vault", "root"], name="blob_by_root"),
        ),
    ]
