import sys
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from knowledge.actions.access import create_token
from knowledge.management.base import GraphiumCommand
from knowledge.queries.vaults import find_vault


class Command(GraphiumCommand):
    help = "Make a bearer token for /mcp and the REST API, and print it. It cannot be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user", metavar="USER")
        parser.add_argument("--name", default="token", help="history shows it as the client (default: %(default)s)")
        parser.add_argument("--vault", metavar="SLUG", help="bind it to this vault (default: all of the user's)")
        parser.add_argument("--read-only", action="store_true")
        parser.add_argument("--days", type=int, help="when it expires (default: never)")
        parser.add_argument("--as-person", action="store_true", help="for the user's own programs; /mcp refuses it")

    def handle(self, *args: Any, **options: Any) -> None:
        if not (user := User.objects.filter(username=options["user"], is_active=True).first()):
            raise CommandError(f"There is no user {options['user']!r}. `graphium add_member` makes one.")
        token, secret = create_token(
            user,
            options["name"],
            vault=find_vault(options["vault"]) if options["vault"] else None,
            read_only=options["read_only"],
            acts_as_person=options["as_person"],
            days=options["days"],
        )
        # Only the secret goes to stdout, so that a script can take it.
        print(f'The token "{token}" of {user}. Copy it now; it is not shown again.', file=sys.stderr)
        self.stdout.write(secret)
