from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from knowledge.actions.work.skill_folders import pull_skills, push_skill
from knowledge.management.base import GraphiumCommand, add_vault_argument, person_at_terminal
from knowledge.queries.vaults import find_vault


class Command(GraphiumCommand):
    help = "Write the published skills into a folder, or hand in a SKILL.md as a candidate."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=("pull", "push"))
        parser.add_argument(
            "place",
            nargs="?",
            type=Path,
            metavar="PATH",
            help="pull: the folder (default: .claude/skills); push: the skill",
        )
        add_vault_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        actor, place = person_at_terminal(find_vault(options["vault"]), "skills"), options["place"]
        if options["action"] == "pull":
            lines = [
                f"{name}: {result}"
                for name, result in pull_skills(actor, (place or Path(".claude/skills")).expanduser())
            ]
            self.stdout.write("\n".join(lines) or "No skill is published.")
        elif not place:
            raise CommandError("Name the skill's folder or its SKILL.md.")
        elif (pushed := push_skill(actor, place.expanduser())).outcome.operation:
            self.stdout.write("It waits under Skills in the admin until a person publishes it.")
            if pushed.ids["replaced"]:
                self.stdout.write("It replaces another text that was waiting. History has that one, and can undo this.")
        else:
            self.stdout.write("The vault has this text already.")
