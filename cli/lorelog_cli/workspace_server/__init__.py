"""What `workspace serve` runs beside the home's service. It parses, calls the library and presents.

serving     starts and stops all of it, with TLS or on loopback
app         the routes
gate        tokens and rate limits
allowance   how many requests someone has left
tools       the MCP tools
metrics     what Prometheus is told
chores      the work between requests: extracting, deleting, mirroring
"""
