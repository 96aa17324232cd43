"""The mindgraph toolset, with code anchors and the import of memory files."""
