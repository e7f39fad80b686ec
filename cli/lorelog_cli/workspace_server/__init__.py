"""What `workspace serve` runs beside the home's service. It parses, calls the library and presents.

serving          starts and stops all of it, with TLS or on loopback
app              the routes
auth             tokens and rate limits
rate_limit       how many requests someone has left
tools            the MCP tools
metrics          what Prometheus is told
"""
