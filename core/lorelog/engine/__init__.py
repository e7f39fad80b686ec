"""The replication engine: signed logs, the roster that authorizes them, and their store.

It moves and erases bytes without knowing what they mean. Start with `replica`.
"""
