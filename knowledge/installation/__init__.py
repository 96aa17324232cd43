"""The installation as a whole: its schema, its backups and its health."""
