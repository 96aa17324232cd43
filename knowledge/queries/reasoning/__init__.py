"""Reading typed reasoning: the graph's third space, together with the notes, sources and claims that it points at."""
