"""The tools, a package per toolset. Each parses, calls one function and formats the result."""
