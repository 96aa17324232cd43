"""The default toolset. Names and arguments are those of the Graphium app's MCP server."""
