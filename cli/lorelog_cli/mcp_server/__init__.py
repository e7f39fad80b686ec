"""The MCP server, on the official SDK. Read `tools` first; `replies` words their results."""
