"""`lorelog-hook`: what a coding agent runs at each event. It must never hurt that agent.

It always exits 0, takes no lock, loads no model and uses no network. To start quickly it imports
little but the standard library, and within that not `typing`, `pathlib` or `dataclasses`.
"""
