"""Entries: what the log's operations mean, and the table that shows the current ones.

They form a CRDT: a set with tombstones (forgets), whose members each have a graph of edits. Read
`content` for what an operation holds, `derivation` for what the operations add up to, `lifecycle`
for retiring and confirming, `keys` for entries that are updated by name, and `store` for how the
table is kept current. `reader`, `writer`, `retiring` and `activity` are what `Memory` calls.

Hooks import a few of these modules, so this file imports nothing.
"""
