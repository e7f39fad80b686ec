"""The MCP server, on the official SDK. Its tools parse, call the library and present."""
