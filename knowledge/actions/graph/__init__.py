"""Writing to the graph, in any space."""
