"""Fixed statistics for SQLite's planner, written whenever the schema changes.

Without any, it takes `vault_id = 1` to select ten rows, and walks a whole vault to find ten pages by id. Measured ones
would go stale as a vault grows, so every table is declared large, which gives the plans that large tables need.
"""

from itertools import groupby
from typing import Any

from django.db.backends.sqlite3 import schema

_ROWS = 100_000
_ROWS_PER_KEY = 5
_HIDDEN_ROWS = 100
# By how much each of these columns narrows a search. Any other is taken for a key. Nearly all pages are notes, so a
# search for other kinds is narrow.
_FEW_VALUES = {"vault_id": 1, "set_id": 2, "state": 1, "done": 2, "kind": 50, "table": 2, "role": 4, "space": 2}
_FEW_VALUES |= {"dimension": 5, "form": 2}
_INDEXED_COLUMNS = """
    SELECT tables.name, indexes.name, indexes."unique", columns.name
    FROM sqlite_master tables, pragma_index_list(tables.name) indexes, pragma_index_info(indexes.name) columns
    WHERE tables.type = 'table' ORDER BY 1, 2, columns.seqno"""


class DatabaseSchemaEditor(schema.DatabaseSchemaEditor):
    def __exit__(self, kind: type[BaseException] | None, *details: Any) -> None:
        super().__exit__(kind, *details)
        if kind is None and not self.collect_sql:
            with self.connection.cursor() as cursor:
                indexes = groupby(cursor.execute(_INDEXED_COLUMNS).fetchall(), key=lambda row: row[:3])
                rows = [
                    (
                        table,
                        index,
                        _statistics(
                            [row[3] for row in columns],
                            _HIDDEN_ROWS if index.startswith("hidden_") else _ROWS,
                            is_unique=is_unique,
                        ),
                    )
                    for (table, index, is_unique), columns in indexes
                ]
                values = ", ".join(["(%s, %s, %s)"] * len(rows))
                # The first ANALYZE makes the table of statistics, and the second reads it.
                cursor.execute("ANALYZE sqlite_master")
                cursor.execute("DELETE FROM sqlite_stat1")
                if rows:
                    cursor.execute(f"INSERT INTO sqlite_stat1 VALUES {values}", [one for row in rows for one in row])
                cursor.execute("ANALYZE sqlite_master")


def _statistics(columns: list[str], rows: int, *, is_unique: bool) -> str:
    """The table's rows, then the rows that share one value of each longer run of the index's columns."""
    counts = [rows]
    for column in columns:
        counts.append(
            max(1, counts[-1] // _FEW_VALUES[column]) if column in _FEW_VALUES else min(counts[-1], _ROWS_PER_KEY)
        )
    return " ".join(map(str, [*counts[:-1], 1 if is_unique else counts[-1]]))
