"""SQLite databases with versions, erasure and salvage, and waking the processes that share them."""
