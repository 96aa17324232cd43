"""The MCP server: one registry of tools, and the transports that serve it."""
