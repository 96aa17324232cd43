from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management.base import CommandError, CommandParser

from knowledge.actions.access import set_member
from knowledge.actor import Role
from knowledge.management.base import GraphiumCommand, add_vault_argument, person_at_terminal
from knowledge.queries.vaults import find_vault


class Command(GraphiumCommand):
    help = "Give a user a role in a vault. A new user's account is made, without a password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user", metavar="USER")
        parser.add_argument("--role", choices=[role.value for role in Role], default=Role.EDITOR.value)
        add_vault_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        vault, name = find_vault(options["vault"]), User.normalize_username(options["user"])
        try:
            User._meta.get_field("username").clean(name, None)
        except ValidationError as error:
            raise CommandError(error.messages[0]) from error
        user = User.objects.filter(username=name).first() or User.objects.create_user(name)
        set_member(person_at_terminal(vault, "add_member"), user, Role(options["role"]))
        self.stdout.write(f"{name} is now {options['role']} in the vault {vault.slug}.")
        if not user.has_usable_password():
            self.stdout.write(f"To sign in to the admin they need a password: graphium changepassword {name}")
