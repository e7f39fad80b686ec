"""Entries: what the log's operations mean, and the table that shows the current ones.

They form a CRDT: a set with tombstones (forgets), whose members each have a graph of edits. Read
`content` for what an operation holds, `derivation` for what the operations add up to, and `store`
for how the table is kept current. `reader` and `writer` are what `Memory` calls.

Hooks import `repo_table`, `briefing_query` and `duplicates`, so this file imports nothing.
"""
