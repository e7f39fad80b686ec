"""SQLite databases with versions, erasure and salvage."""
