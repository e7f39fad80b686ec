"""The replication engine: signed logs, the roster that authorizes them, and their store."""
