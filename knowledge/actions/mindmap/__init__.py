"""Writing mind maps."""
