"""SQLite with one write lock across all of our processes."""
