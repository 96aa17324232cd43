"""Writing to the memory space."""
