"""Reading the memory space."""
