"""Typed reasoning over the vault, under MindGraph's names."""
