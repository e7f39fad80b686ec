"""`lorelog-hook`: what a coding agent runs at each event. It must never hurt that agent.

It never fails, waits a second at most for facts, loads no model and uses no network. To start
quickly it imports little but the standard library, and within that not `typing`, `pathlib` or
`dataclasses`. Read `main`, and then `delivery`, which asks the service while the event is recorded.
"""
