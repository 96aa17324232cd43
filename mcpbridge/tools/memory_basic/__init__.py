"""The official MCP memory server's tools, with its arguments and its replies."""
