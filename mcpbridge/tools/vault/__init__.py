"""Notes by path. Names and arguments are those of Noteriv's MCP server."""
