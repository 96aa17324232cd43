import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Branch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                (
                    "space",
                    models.CharField(
                        choices=[("memory", "memory"), ("mindmap", "mind map"), ("reasoning", "reasoning")],
                        default="memory",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("live", "Live"), ("archived", "Archived"), ("trashed", "In the trash")],
                        default="live",
                        editable=False,
                        max_length=16,
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("description", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "branches",
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("extract", "Read a file"),
                            ("snapshot", "Save a web page"),
                            ("ingest", "Add to knowledge"),
                            ("review", "Review"),
                        ],
                        max_length=32,
                    ),
                ),
                ("subject_id", models.UUIDField(db_index=True, null=True)),
                ("summary", models.TextField()),
                ("user", models.TextField(help_text="Who asked for it.")),
                (
                    "state",
                    models.CharField(
                        choices=[("queued", "Queued"), ("running", "Running"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        help_text="When to start it, or while it runs, its lease's end.",
                    ),
                ),
                ("holder", models.UUIDField(help_text="The attempt that holds the lease.", null=True)),
                ("message", models.TextField(blank=True, help_text="Its progress, result or cause of failure.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "job",
                "verbose_name_plural": "jobs",
            },
        ),
        migrations.CreateModel(
            name="Material",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                ("is_hidden", models.BooleanField(default=False, editable=False)),
                ("hidden_since", models.DateTimeField(editable=False, null=True)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("pdf", "PDF"),
                            ("document", "Document"),
                            ("image", "Image"),
                            ("audio", "Audio"),
                            ("video", "Video"),
                            ("data", "Data"),
                            ("url", "Web page"),
                            ("other", "Other"),
                        ],
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("live", "Live"), ("archived", "Archived"), ("trashed", "In the trash")],
                        default="live",
                        editable=False,
                        max_length=16,
                    ),
                ),
                ("name", models.TextField()),
                ("folder", models.TextField(blank=True)),
                ("folder_key", models.TextField(blank=True, editable=False)),
                (
                    "paths",
                    models.JSONField(default=list, editable=False, help_text="Where imported folders hold this file."),
                ),
                (
                    "aliases",
                    models.JSONField(
                        default=list, editable=False, help_text="Its former names, and those it was added again under."
                    ),
                ),
                ("url", models.TextField(blank=True, editable=False)),
                (
                    "sha256",
                    models.CharField(editable=False, help_text="Of the file's bytes, or of the URL.", max_length=64),
                ),
                ("size", models.BigIntegerField(default=0, editable=False)),
                ("mime_type", models.CharField(blank=True, editable=False, max_length=200)),
            ],
            options={
                "verbose_name": "material",
                "verbose_name_plural": "materials",
            },
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                ("is_hidden", models.BooleanField(default=False, editable=False)),
                ("hidden_since", models.DateTimeField(editable=False, null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("note", "Note"),
                            ("topic", "Topic"),
                            ("answer", "Q&A"),
                            ("claim", "Claim"),
                            ("insight", "Insight"),
                        ],
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("live", "Live"), ("archived", "Archived"), ("trashed", "In the trash")],
                        default="live",
                        editable=False,
                        max_length=16,
                    ),
                ),
                ("title", models.TextField()),
                ("body", models.TextField(blank=True, help_text="Markdown, exactly as given.")),
                (
                    "blocks",
                    models.JSONField(default=list, editable=False, help_text="A BlockSpan for each block of the body."),
                ),
                (
                    "sources",
                    models.JSONField(
                        default=list, editable=False, help_text="What a knowledge page rests on: id and basis."
                    ),
                ),
                (
                    "details",
                    models.JSONField(default=dict, editable=False, help_text="The fields that only its kind has."),
                ),
                (
                    "curated",
                    models.JSONField(default=dict, editable=False, help_text="Such fields that only a person sets."),
                ),
                ("date", models.DateTimeField(default=django.utils.timezone.now)),
                ("folder", models.TextField(blank=True)),
                (
                    "path",
                    models.TextField(
                        blank=True, editable=False, help_text="Folder and file name. Only notes have one."
                    ),
                ),
                ("folder_key", models.TextField(blank=True, editable=False)),
                ("path_key", models.CharField(blank=True, editable=False, max_length=64)),
                (
                    "belongs_to_person",
                    models.BooleanField(default=False, editable=False, help_text="Protected as a whole."),
                ),
                (
                    "touched_by_person",
                    models.BooleanField(default=False, editable=False, help_text="A person has written to it."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vault",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "slug",
                    models.SlugField(
                        help_text="Commands and clients name the vault by it.", unique=True, verbose_name="short name"
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                (
                    "sequence",
                    models.BigIntegerField(default=0, editable=False, help_text="The last number given to a write."),
                ),
                (
                    "history_horizon",
                    models.BigIntegerField(default=0, editable=False, help_text="Operations up to this are pruned."),
                ),
            ],
            options={
                "verbose_name": "vault",
                "verbose_name_plural": "vaults",
            },
        ),
        migrations.CreateModel(
            name="Entity",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                (
                    "space",
                    models.CharField(
                        choices=[("memory", "memory"), ("mindmap", "mind map"), ("reasoning", "reasoning")],
                        default="memory",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("live", "Live"), ("archived", "Archived"), ("trashed", "In the trash")],
                        default="live",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "position",
                    models.BigIntegerField(default=0, editable=False, help_text="Rises in the order of creation."),
                ),
                (
                    "details",
                    models.JSONField(default=dict, editable=False, help_text="The fields that only its space has."),
                ),
                (
                    "by_person",
                    models.BooleanField(default=False, editable=False, help_text="A person wrote or edited it."),
                ),
                ("name", models.TextField()),
                (
                    "name_key",
                    models.UUIDField(editable=False, help_text="Null in a space where names may repeat.", null=True),
                ),
                ("type", models.TextField()),
                (
                    "branch",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.branch",
                    ),
                ),
                (
                    "map",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        help_text="The entity that holds it, as a mind map holds its nodes.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.entity",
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
                "verbose_name_plural": "entities",
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FailedAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        help_text="A hash of what is being counted: an address, a name, or both.", max_length=64
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
            options={
                "indexes": [models.Index(fields=["key", "at"], name="attempt_by_key")],
            },
        ),
        migrations.CreateModel(
            name="Operation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("number", models.BigIntegerField()),
                ("group", models.UUIDField(db_index=True, help_text="The id of the group's first operation.")),
                ("action", models.CharField(max_length=40)),
                ("summary", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor_kind", models.CharField(max_length=16)),
                ("user", models.TextField()),
                ("client", models.TextField(blank=True)),
                ("model", models.TextField(blank=True)),
                ("session", models.TextField(blank=True)),
                ("reverts", models.ManyToManyField(blank=True, related_name="+", to="knowledge.operation")),
                (
                    "undone_by",
                    models.ForeignKey(
                        help_text="The undo now in force, if any.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="knowledge.operation",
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
                "verbose_name": "operation",
                "verbose_name_plural": "operations",
            },
        ),
        migrations.CreateModel(
            name="Concern",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("row_id", models.UUIDField()),
                ("subject_id", models.UUIDField(db_index=True)),
                (
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="concerns", to="knowledge.operation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table", models.CharField(max_length=32)),
                ("row_id", models.UUIDField(db_index=True)),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
                (
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="changes", to="knowledge.operation"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[],
            options={
                "verbose_name": "Q&A page",
                "verbose_name_plural": "Q&A pages",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("knowledge.page",),
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[],
            options={
                "verbose_name": "claim",
                "verbose_name_plural": "claims",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("knowledge.page",),
        ),
        migrations.CreateModel(
            name="Insight",
            fields=[],
            options={
                "verbose_name": "insight",
                "verbose_name_plural": "insights",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("knowledge.page",),
        ),
        migrations.CreateModel(
            name="Note",
            fields=[],
            options={
                "verbose_name": "note",
                "verbose_name_plural": "notes",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("knowledge.page",),
        ),
        migrations.CreateModel(
            name="Topic",
            fields=[],
            options={
                "verbose_name": "topic",
                "verbose_name_plural": "topics",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("knowledge.page",),
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("sha256", models.CharField(max_length=64, unique=True)),
                ("read_only", models.BooleanField(default=False)),
                ("acts_as_person", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "vault",
                    models.ForeignKey(
                        help_text="Its only one.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="knowledge.vault",
                    ),
                ),
            ],
            options={
                "verbose_name": "token",
                "verbose_name_plural": "tokens",
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("topics", "submit_topics"),
                            ("claims", "submit_claims"),
                            ("rewrite", "submit_rewrite"),
                            ("insights", "submit_insights"),
                            ("insight_review", "submit_insight_review"),
                            ("source_check", "submit_source_check"),
                            ("survey", "the review job"),
                        ],
                        max_length=32,
                    ),
                ),
                ("instructions", models.TextField()),
                ("material", models.TextField()),
                (
                    "basis",
                    models.JSONField(
                        default=dict, help_text="A fingerprint for each source id. If one changes, it is stale."
                    ),
                ),
                ("data", models.JSONField(default=dict, help_text="What its kind needs to check an answer.")),
                ("result", models.JSONField(help_text="The report on the answer that completed it.", null=True)),
                ("step", models.CharField(blank=True, help_text="Which part of its job it is.", max_length=200)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="tasks",
                        to="knowledge.job",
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
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("block_id", models.CharField(max_length=64)),
                ("title", models.TextField()),
                ("text", models.TextField()),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SentRecord",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                ("dataset", models.TextField()),
                ("basis", models.CharField(max_length=64)),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sent_records", to="knowledge.page"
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
        migrations.CreateModel(
            name="Relation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                (
                    "space",
                    models.CharField(
                        choices=[("memory", "memory"), ("mindmap", "mind map"), ("reasoning", "reasoning")],
                        default="memory",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("live", "Live"), ("archived", "Archived"), ("trashed", "In the trash")],
                        default="live",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "position",
                    models.BigIntegerField(default=0, editable=False, help_text="Rises in the order of creation."),
                ),
                (
                    "details",
                    models.JSONField(default=dict, editable=False, help_text="The fields that only its space has."),
                ),
                (
                    "by_person",
                    models.BooleanField(default=False, editable=False, help_text="A person wrote or edited it."),
                ),
                ("loose_source", models.TextField(blank=True, editable=False)),
                ("loose_target", models.TextField(blank=True, editable=False)),
                (
                    "source_key",
                    models.UUIDField(
                        db_index=True, editable=False, help_text="The end's id, or a loose end's name key."
                    ),
                ),
                ("target_key", models.UUIDField(db_index=True, editable=False)),
                ("type", models.TextField()),
                ("importance", models.FloatField(default=0.3)),
                (
                    "branch",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.branch",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="knowledge.page"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.entity",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.entity",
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
        migrations.CreateModel(
            name="Proposal",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("summary", models.TextField()),
                ("reason", models.TextField()),
                (
                    "changes",
                    models.JSONField(
                        default=list, help_text="Entries of table, row_id, before and after, as in Change."
                    ),
                ),
                ("undoes", models.UUIDField(help_text="The operation that it would undo.", null=True)),
                ("fingerprint", models.CharField(help_text="Equal for a repeat of the same request.", max_length=64)),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="proposals",
                        to="knowledge.page",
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
                "verbose_name": "proposal",
                "verbose_name_plural": "proposals",
            },
        ),
        migrations.AddField(
            model_name="page",
            name="vault",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="knowledge.vault",
            ),
        ),
        migrations.CreateModel(
            name="Override",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                (
                    "space",
                    models.CharField(
                        choices=[("memory", "memory"), ("mindmap", "mind map"), ("reasoning", "reasoning")],
                        default="memory",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("live", "Live"), ("archived", "Archived"), ("trashed", "In the trash")],
                        default="live",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "position",
                    models.BigIntegerField(default=0, editable=False, help_text="Rises in the order of creation."),
                ),
                ("row_table", models.CharField(max_length=32)),
                ("row_id", models.UUIDField()),
                ("importance", models.FloatField(help_text="Null hides the row.", null=True)),
                (
                    "branch",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.branch",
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
        migrations.CreateModel(
            name="Observation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                (
                    "space",
                    models.CharField(
                        choices=[("memory", "memory"), ("mindmap", "mind map"), ("reasoning", "reasoning")],
                        default="memory",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("live", "Live"), ("archived", "Archived"), ("trashed", "In the trash")],
                        default="live",
                        editable=False,
                        max_length=16,
                    ),
                ),
                (
                    "position",
                    models.BigIntegerField(default=0, editable=False, help_text="Rises in the order of creation."),
                ),
                (
                    "details",
                    models.JSONField(default=dict, editable=False, help_text="The fields that only its space has."),
                ),
                (
                    "by_person",
                    models.BooleanField(default=False, editable=False, help_text="A person wrote or edited it."),
                ),
                (
                    "role",
                    models.CharField(
                        blank=True, help_text="For a space that tells several sorts of text apart.", max_length=32
                    ),
                ),
                ("text", models.TextField()),
                (
                    "branch",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.branch",
                    ),
                ),
                (
                    "entity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="observations", to="knowledge.entity"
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
        migrations.CreateModel(
            name="Name",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rank", models.PositiveSmallIntegerField()),
                ("name", models.TextField()),
                ("key", models.CharField(max_length=200)),
                (
                    "material",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="names",
                        to="knowledge.material",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="names",
                        to="knowledge.page",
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
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("reader", "Reader"), ("editor", "Editor"), ("curator", "Curator")],
                        default="editor",
                        max_length=16,
                        verbose_name="role",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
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
                "verbose_name": "member",
                "verbose_name_plural": "members",
            },
        ),
        migrations.CreateModel(
            name="MechanicalCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("basis", models.CharField(max_length=64)),
                ("flags", models.JSONField(default=list)),
                (
                    "page",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mechanical_check",
                        to="knowledge.page",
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
        migrations.AddField(
            model_name="material",
            name="vault",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="knowledge.vault",
            ),
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("block_id", models.CharField(max_length=64)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("cites", "Cites"),
                            ("derived_from", "Derived From"),
                            ("mentions", "Mentions"),
                            ("embeds", "Embeds"),
                            ("supports", "Supports"),
                            ("contradicts", "Contradicts"),
                        ],
                        max_length=16,
                    ),
                ),
                ("target", models.TextField()),
                ("anchor", models.TextField(help_text="A heading or ^block of the target.")),
                ("text", models.TextField(help_text="A wikilink's alias, or the passage that a citation quotes.")),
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
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("date", models.DateTimeField(default=django.utils.timezone.now)),
                ("folder_key", models.TextField(default="")),
                (
                    "folder_start",
                    models.CharField(default="", help_text="As much of that as an index holds.", max_length=200),
                ),
                ("block_id", models.CharField(max_length=64)),
                ("step", models.PositiveIntegerField(null=True)),
                ("role", models.CharField(max_length=16)),
                ("name", models.TextField()),
                ("value", models.TextField()),
                ("subject", models.TextField()),
                ("made_by", models.TextField(help_text="The target of a wikilink in the value.")),
                ("key", models.CharField(max_length=200)),
                ("entity_id", models.CharField(max_length=32)),
                (
                    "subject_id",
                    models.CharField(default="", help_text="The `entity_id` of its subject.", max_length=32),
                ),
                (
                    "is_listed",
                    models.BooleanField(default=False, help_text="The first use of its entity in a live note."),
                ),
                (
                    "uses",
                    models.PositiveIntegerField(default=0, help_text="If listed, how often the note names the entity."),
                ),
                (
                    "is_condition",
                    models.BooleanField(default=False, help_text="It has a measure, and is in a live note."),
                ),
                (
                    "measure",
                    models.CharField(default="", help_text="`temperature` for `Sintering temp.`", max_length=200),
                ),
                (
                    "qualified_name",
                    models.CharField(default="", help_text="If the name says more than that.", max_length=200),
                ),
                (
                    "dimension",
                    models.CharField(default="", help_text="Base units. Empty for mere text.", max_length=200),
                ),
                ("low", models.FloatField(help_text="In base units. It differs from `high` in a range.", null=True)),
                ("high", models.FloatField(null=True)),
                ("is_in_degrees", models.BooleanField(default=False, help_text="Written in °C or °F.")),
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
        ),
        migrations.AddField(
            model_name="job",
            name="vault",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="knowledge.vault",
            ),
        ),
        migrations.CreateModel(
            name="InsightCoverage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("round", models.PositiveIntegerField(default=1)),
                ("covered", models.JSONField(default=list)),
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
        ),
        migrations.CreateModel(
            name="ImportedFolder",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("location", models.TextField(help_text="Where it was last imported from.")),
                (
                    "watched_by",
                    models.TextField(
                        blank=True, help_text="The person in whose name its changes are taken in, if any."
                    ),
                ),
                (
                    "watched_from",
                    models.CharField(blank=True, help_text="The data folder whose servers watch it.", max_length=32),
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
        ),
        migrations.CreateModel(
            name="ImportedFile",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("path", models.TextField()),
                ("path_hash", models.CharField(help_text="Of the path, which a removed file gives up.", max_length=64)),
                (
                    "is_removed",
                    models.BooleanField(default=False, help_text="It left a watched folder, and may come back."),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("text_hash", models.CharField(blank=True, help_text="Of the body that the file gave.", max_length=64)),
                ("title", models.TextField(blank=True, help_text="The title that the file gave.")),
                (
                    "folder",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="files",
                        to="knowledge.importedfolder",
                    ),
                ),
                (
                    "material",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imported_files",
                        to="knowledge.material",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imported_files",
                        to="knowledge.page",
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
        ),
        migrations.CreateModel(
            name="FolderEntityCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("entity_id", models.CharField(max_length=32)),
                ("role", models.CharField(max_length=16)),
                ("key", models.CharField(max_length=200)),
                ("notes", models.IntegerField()),
                ("uses", models.IntegerField()),
                ("is_hidden", models.BooleanField(help_text="Hidden notes are counted apart.")),
                ("folder_key", models.TextField()),
                ("folder_digest", models.CharField(max_length=32)),
                ("top_folder_digest", models.CharField(max_length=32)),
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
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                (
                    "state",
                    models.CharField(
                        choices=[("live", "Live"), ("archived", "Archived"), ("trashed", "In the trash")],
                        default="live",
                        editable=False,
                        max_length=16,
                    ),
                ),
                ("path", models.TextField()),
                ("folder_key", models.TextField(editable=False)),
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
        ),
        migrations.CreateModel(
            name="FeedEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table", models.CharField(max_length=32)),
                ("number", models.BigIntegerField()),
                ("token", models.UUIDField(default=uuid.uuid4)),
                ("row_ids", models.JSONField()),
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
        ),
        migrations.CreateModel(
            name="Extraction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("cause", models.CharField(blank=True, max_length=32)),
                (
                    "message",
                    models.TextField(blank=True, help_text="Why there is no text, or what is missing from it."),
                ),
                ("title", models.TextField(blank=True)),
                ("method", models.CharField(blank=True, max_length=64)),
                ("characters", models.BigIntegerField(default=0)),
                ("text_hash", models.CharField(blank=True, max_length=64)),
                ("read_at", models.DateTimeField(auto_now=True)),
                (
                    "material",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="extraction", to="knowledge.material"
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
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                ("outcome", models.CharField(max_length=16)),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="decisions", to="knowledge.page"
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
        migrations.AddField(
            model_name="branch",
            name="vault",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="knowledge.vault",
            ),
        ),
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("data", models.BinaryField()),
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
        ),
        migrations.CreateModel(
            name="Advice",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                ("kind", models.CharField(max_length=16)),
                ("basis", models.JSONField(help_text="A fingerprint for each page's id.")),
                ("reason", models.TextField()),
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
                "verbose_name_plural": "advice",
            },
        ),
        migrations.CreateModel(
            name="VaultEntityCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("entity_id", models.CharField(max_length=32)),
                ("role", models.CharField(max_length=16)),
                ("key", models.CharField(max_length=200)),
                ("notes", models.IntegerField()),
                ("uses", models.IntegerField()),
                ("is_hidden", models.BooleanField(help_text="Hidden notes are counted apart.")),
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
        ),
        migrations.CreateModel(
            name="VectorSet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=500)),
                ("table", models.CharField(max_length=32)),
                (
                    "number",
                    models.BigIntegerField(default=0, help_text="The last feed entry whose rows are all embedded."),
                ),
                ("revision", models.BigIntegerField(default=0, help_text="Rises with each batch of rows.")),
                ("holder", models.UUIDField(help_text="The process that is filling it.", null=True)),
                ("held_until", models.DateTimeField(null=True)),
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
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text_hash", models.CharField(max_length=32)),
                ("data", models.BinaryField()),
                (
                    "set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="knowledge.vectorset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EmbeddedRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("row_id", models.UUIDField()),
                ("kind", models.CharField(max_length=16)),
                ("number", models.BigIntegerField(help_text="The feed's head when the row was read.")),
                ("revision", models.BigIntegerField()),
                ("passages", models.JSONField(help_text="Each passage's offset and text hash.")),
                (
                    "set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="knowledge.vectorset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("author", models.JSONField(default=dict, editable=False)),
                ("editor", models.JSONField(default=dict, editable=False)),
                ("statement", models.TextField()),
                ("basis", models.CharField(max_length=64)),
                (
                    "ruling",
                    models.CharField(
                        choices=[
                            ("contradicted", "Contradicted"),
                            ("not-in-source", "Not In Source"),
                            ("unclear", "Unclear"),
                            ("supported", "Supported"),
                        ],
                        max_length=16,
                    ),
                ),
                ("source_id", models.TextField(blank=True)),
                ("quote", models.TextField(blank=True)),
                ("place", models.TextField(blank=True)),
                ("rationale", models.TextField(blank=True)),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="verdicts", to="knowledge.page"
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
        migrations.CreateModel(
            name="WebSnapshot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("content_type", models.TextField(blank=True)),
                ("fetched_at", models.DateTimeField(auto_now_add=True)),
                (
                    "material",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="snapshot", to="knowledge.material"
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
        migrations.CreateModel(
            name="RelationUsage",
            fields=[
                (
                    "relation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="knowledge.relation",
                    ),
                ),
                ("count", models.PositiveIntegerField(default=0)),
                (
                    "density",
                    models.FloatField(default=0, help_text="The count, with earlier recalls faded, as of `last_at`."),
                ),
                ("last_at", models.DateTimeField()),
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
        migrations.CreateModel(
            name="Todo",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("date", models.DateTimeField(default=django.utils.timezone.now)),
                ("folder_key", models.TextField(default="")),
                (
                    "folder_start",
                    models.CharField(default="", help_text="As much of that as an index holds.", max_length=200),
                ),
                ("block_id", models.CharField(max_length=64)),
                ("text", models.TextField()),
                ("done", models.BooleanField()),
                ("urls", models.JSONField(default=list)),
                ("is_listed", models.BooleanField(default=False, help_text="In a live note.")),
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
                        condition=models.Q(("is_listed", True)),
                        fields=["vault", "-date", "page", "position", "done", "folder_start"],
                        name="todo_by_date",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="TextPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("page", models.PositiveIntegerField(null=True)),
                ("label", models.TextField(blank=True, help_text="The printed page number, where it differs.")),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("text", models.TextField()),
                (
                    "material",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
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
                "constraints": [models.UniqueConstraint(fields=("material", "position"), name="one_part_per_position")],
            },
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("name", models.TextField()),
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
                "indexes": [models.Index(fields=["vault", "key"], name="tag_by_key")],
            },
        ),
        migrations.CreateModel(
            name="Switches",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("version", models.PositiveIntegerField(default=0, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "assistants_edit_directly",
                    models.BooleanField(
                        default=False,
                        help_text="Off: such a change waits as a proposal. On: it is made at once, and can be undone.",
                        verbose_name="assistants may change people's writing",
                    ),
                ),
                (
                    "hidden_folders",
                    models.TextField(
                        blank=True,
                        help_text="One on each line. Assistants and model jobs see nothing in them, and no page that rests on them.",
                        verbose_name="folders hidden from assistants",
                    ),
                ),
                ("use_claims", models.BooleanField(default=True, verbose_name="use claims")),
                (
                    "use_insights",
                    models.BooleanField(default=True, help_text="Insights need claims.", verbose_name="use insights"),
                ),
                (
                    "claim_base_iri",
                    models.CharField(
                        blank=True,
                        help_text="Empty: the address of each page on this site.",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\Ahttps?://\\S+\\Z", "Give an http or https address without spaces."
                            )
                        ],
                        verbose_name="Asterism: base IRI of claims",
                    ),
                ),
                (
                    "vocab_base_iri",
                    models.CharField(
                        default="https://kumagallium.github.io/asterism/vocab/shared#",
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\Ahttps?://\\S+\\Z", "Give an http or https address without spaces."
                            )
                        ],
                        verbose_name="Asterism: base IRI of terms",
                    ),
                ),
                (
                    "judgment_term",
                    models.CharField(default="judgment", max_length=200, verbose_name="Asterism: term for a judgment"),
                ),
                (
                    "rule_term",
                    models.CharField(default="rule", max_length=200, verbose_name="Asterism: term for a rule"),
                ),
                (
                    "interpretation_term",
                    models.CharField(
                        default="interpretation", max_length=200, verbose_name="Asterism: term for an interpretation"
                    ),
                ),
                (
                    "observation_term",
                    models.CharField(
                        default="sosa:Observation", max_length=200, verbose_name="Asterism: term for an observation"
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
                "verbose_name": "switches",
                "verbose_name_plural": "switches",
                "constraints": [models.UniqueConstraint(fields=("vault",), name="one_set_of_switches_per_vault")],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token_id", models.BigIntegerField()),
                ("session", models.CharField(blank=True, max_length=200)),
                (
                    "branch",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="knowledge.branch"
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
                "constraints": [models.UniqueConstraint(fields=("vault", "token_id"), name="one_seat_per_token")],
            },
        ),
        migrations.AddIndex(
            model_name="relation",
            index=models.Index(
                condition=models.Q(("branch__isnull", False)), fields=["branch"], name="relation_by_branch"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(fields=["vault", "state"], name="proposal_by_state"),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(fields=["vault", "fingerprint"], name="proposal_by_fingerprint"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["vault", "kind", "state", "-date", "-id"], name="page_by_date"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["vault", "folder_key", "state", "-date"], name="page_by_folder"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["vault", "state", "-updated_at"], name="page_by_change"),
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(condition=models.Q(("is_hidden", True)), fields=["id"], name="hidden_page"),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    models.Q(("path_key", ""), _negated=True), models.Q(("state", "trashed"), _negated=True)
                ),
                fields=("vault", "path_key"),
                name="one_page_per_path",
            ),
        ),
        migrations.AddIndex(
            model_name="override",
            index=models.Index(
                condition=models.Q(("branch__isnull", False)), fields=["branch"], name="override_by_branch"
            ),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.UniqueConstraint(fields=("vault", "number"), name="one_operation_per_number"),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("branch__isnull", False)), fields=["branch"], name="observation_by_branch"
            ),
        ),
        migrations.AddIndex(
            model_name="name",
            index=models.Index(fields=["vault", "key"], name="name_by_key"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("vault", "user"), name="one_membership_per_user"),
        ),
        migrations.AddIndex(
            model_name="material",
            index=models.Index(fields=["vault", "state", "-created_at"], name="material_by_date"),
        ),
        migrations.AddIndex(
            model_name="material",
            index=models.Index(fields=["vault", "sha256"], name="material_by_content"),
        ),
        migrations.AddIndex(
            model_name="material",
            index=models.Index(condition=models.Q(("is_hidden", True)), fields=["id"], name="hidden_material"),
        ),
        migrations.AddIndex(
            model_name="link",
            index=models.Index(fields=["vault", "key"], name="link_by_key"),
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(
                condition=models.Q(("is_listed", True)),
                fields=["vault", "entity_id", "-date", "page", "folder_start"],
                name="label_by_entity",
            ),
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(
                condition=models.Q(("is_condition", True)),
                fields=[
                    "vault",
                    "measure",
                    "dimension",
                    "-date",
                    "page",
                    "low",
                    "high",
                    "is_in_degrees",
                    "folder_start",
                ],
                name="label_by_measure",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state", "due_at"], name="job_by_due_time"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["vault", "-created_at"], name="job_by_date"),
        ),
        migrations.AddConstraint(
            model_name="insightcoverage",
            constraint=models.UniqueConstraint(fields=("vault",), name="one_coverage_per_vault"),
        ),
        migrations.AddConstraint(
            model_name="importedfolder",
            constraint=models.UniqueConstraint(fields=("vault", "name"), name="one_imported_folder_per_name"),
        ),
        migrations.AddConstraint(
            model_name="importedfile",
            constraint=models.UniqueConstraint(fields=("folder", "path_hash"), name="one_record_per_file"),
        ),
        migrations.AddConstraint(
            model_name="folderentitycount",
            constraint=models.UniqueConstraint(
                fields=("vault", "top_folder_digest", "folder_digest", "entity_id", "is_hidden"),
                name="one_count_per_folder",
            ),
        ),
        migrations.AddIndex(
            model_name="folder",
            index=models.Index(fields=["vault", "state"], name="folder_by_state"),
        ),
        migrations.AddConstraint(
            model_name="feedentry",
            constraint=models.UniqueConstraint(fields=("vault", "table", "number"), name="one_entry_per_number"),
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(
                condition=models.Q(("branch__isnull", False)), fields=["branch"], name="entity_by_branch"
            ),
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(fields=["name_key"], name="entity_by_name"),
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(condition=models.Q(("map__isnull", False)), fields=["map"], name="entity_by_map"),
        ),
        migrations.AddConstraint(
            model_name="entity",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "live"), ("branch", None)),
                fields=("name_key", "vault", "space"),
                name="one_name_on_main",
            ),
        ),
        migrations.AddConstraint(
            model_name="entity",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "live")), fields=("name_key", "branch"), name="one_name_on_a_branch"
            ),
        ),
        migrations.AddConstraint(
            model_name="branch",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "live")), fields=("vault", "space", "name"), name="one_branch_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="blob",
            constraint=models.UniqueConstraint(fields=("vault", "sha256"), name="one_blob_per_hash"),
        ),
        migrations.AddIndex(
            model_name="vaultentitycount",
            index=models.Index(fields=["vault", "-notes", "-uses", "entity_id"], name="entity_by_use"),
        ),
        migrations.AddConstraint(
            model_name="vaultentitycount",
            constraint=models.UniqueConstraint(fields=("vault", "entity_id", "is_hidden"), name="one_count_per_vault"),
        ),
        migrations.AddConstraint(
            model_name="vectorset",
            constraint=models.UniqueConstraint(fields=("vault", "model", "table"), name="one_set_per_model"),
        ),
        migrations.AddConstraint(
            model_name="vector",
            constraint=models.UniqueConstraint(fields=("set", "text_hash"), name="one_vector_per_text"),
        ),
        migrations.AddIndex(
            model_name="embeddedrow",
            index=models.Index(fields=["set", "revision"], name="embedded_by_revision"),
        ),
        migrations.AddConstraint(
            model_name="embeddedrow",
            constraint=models.UniqueConstraint(fields=("set", "row_id"), name="one_embedding_per_row"),
        ),
    ]
