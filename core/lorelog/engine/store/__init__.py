"""The home on disk: the database, keys, settings, and the notifiers that wake other processes."""
