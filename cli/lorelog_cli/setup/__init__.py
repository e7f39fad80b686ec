"""Connecting the coding agents on a computer to Lorelog, undoing that, and checking it."""
