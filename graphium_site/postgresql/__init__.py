"""Django's Postgres backend, with our limit on waiting for a lock."""
