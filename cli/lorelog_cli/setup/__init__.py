"""Connecting coding agents to Lorelog, undoing that, and checking it. Read `procedure` first."""
