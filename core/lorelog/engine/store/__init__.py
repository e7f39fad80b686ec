"""The home on disk: the database, keys, settings, and the bells that wake other processes."""
