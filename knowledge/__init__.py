"""Notes, sources and the knowledge drawn from them."""
