"""Measurements of the real server. Each module is a script; docs/performance.md has the commands."""
