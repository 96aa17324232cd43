from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def _configure_connection(self, connection: Any) -> bool:
        """Runs once for each real connection. As a startup option, the setting would be refused by PgBouncer."""
        super()._configure_connection(connection)  # type: ignore[misc]
        connection.execute("SELECT set_config('lock_timeout', %s, false)", [f"{settings.GRAPHIUM_LOCK_SECONDS}s"])
        return True
