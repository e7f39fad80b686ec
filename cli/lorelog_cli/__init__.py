"""The front ends: commands, the hook, the MCP server, the web page and the workspace's server.

Each parses its input, calls `Memory` and presents the result. No rule lives here, so they cannot
disagree. Read `program`, then `commands/main.py` and `commands/writing.py`.
"""
