"""Whole processes, as agents and people start them, against `python -c pass`."""
