"""`AsyncMemory`: the calls of `Memory` for asyncio and trio. It has no rule of its own.

memory     `AsyncMemory`, with a line for each call
workers    the threads that make the calls, and what cancelling one means
changes    the change feed, for `async for`
"""
