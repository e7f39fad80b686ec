"""Catch-up: a fresh replica gets every entry from another process."""
