from pathlib import Path
from typing import Any

import knowledge
from graphium_site.launching import command_line, own_command
from knowledge.actions.importing.folder import import_folder
from knowledge.actions.vaults import ensure_vault
from knowledge.management.base import GraphiumCommand, counted, person_at_terminal
from knowledge.management.sample_map import TITLE, add_sample_map
from knowledge.management.sample_objects import add_sample_objects

SAMPLE_LAB = Path(knowledge.__file__).parent / "sample_lab"


class Command(GraphiumCommand):
    help = "Load a small fictional lab, in English and Japanese, into a vault of its own called demo."

    def handle(self, *args: Any, **options: Any) -> None:
        vault = ensure_vault("demo", "Demo lab (fictional)")
        person = person_at_terminal(vault, "demo")
        report = import_folder(person, SAMPLE_LAB, name="sample lab")
        notes = sum(result.is_note for result in report.results)
        self.stdout.write(f"The vault demo holds {counted(notes, 'fictional note')}.")
        add_sample_objects(person)
        if add_sample_map(person):
            self.stdout.write(f'Its mind map, "{TITLE}", is in the admin under Mind maps.')
        self.stdout.write(f"Connect an assistant to it with: {command_line(own_command())} mcp_config --vault demo")
        self.stdout.write('Then ask: "What conditions did I use when I ball-milled CuGaTe2?"')
