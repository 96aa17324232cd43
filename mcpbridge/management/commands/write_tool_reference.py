import shutil
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.management.base import GraphiumCommand
from mcpbridge.reference import generated_files


class Command(GraphiumCommand):
    help = "For developers: rewrite the tools' schema snapshots and docs/tools/graphium.md in a checkout."
    migrates_postgres = None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("checkout", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        checkout: Path = options["checkout"]
        if not (checkout / "mcpbridge" / "registry.py").exists():
            raise CommandError(f"{checkout} is not a checkout of this project.")
        shutil.rmtree(checkout / "tests" / "snapshots", ignore_errors=True)
        for name, content in generated_files().items():
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            (checkout / name).write_text(content, encoding="utf-8", newline="\n")
