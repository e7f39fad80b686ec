"""Keeping `lorelog serve` running: under systemd or launchd, or on demand, and up to date."""
