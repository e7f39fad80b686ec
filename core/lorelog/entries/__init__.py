"""Entries: what the log's operations mean, and the table that shows the current ones."""
