"""Turning another notebook's export into a folder of Markdown notes and their files."""
