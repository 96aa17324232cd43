"""Exporting a vault as a folder that Obsidian opens. Only the disk is written to."""
