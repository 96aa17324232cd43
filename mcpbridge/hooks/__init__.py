"""Hooks for Claude Code and Codex. They run without site-packages, so they use only the standard library."""
