"""Seeded damage to every file of a home, followed by ordinary commands and `lorelog repair`."""
