"""Reading the graph, in any space."""
