"""Signed, hash-chained logs whose bodies can be erased.

    header 1 <- header 2 <- header 3 <- signature     permanent; an id is the hash of a header
       |           |           |
     body 1     (erased)     body 3                   salted, so a hash gives nothing away

The rules
1. A device appends only to its own log, of which it has one for each scope.
2. A header holds the id of the operation before it and the hash of its own body. So one signature
   on the last id proves a whole run, and still does after a body has been erased.
3. An operation is stored only if its parent is. A home that was copied may give one parent two
   children; both are kept, so a log is a tree, and its leaves are called tips.
4. A forget erases the body of its target, and of every operation with the same target.

How it works
Headers are only ever added, and bodies are only ever taken away by a forget. So a scope is a CRDT:
two copies merge by the union of their operations, in any order, and equal tips mean equal copies.
Three questions are kept apart, and no clock answers any of them:

- Is an operation authentic? `Run.decode` decides, from its bytes alone. Only this stops storage.
- Is it authorized? The `Authority` decides, as a pure function of the operations held. The answer
  can change when a removal arrives, which is why an unauthorized operation is stored too.
- Will this computer keep its body? The `BodyPolicy` decides, and may differ from its peers'.

Read `operation`, `run` and `ledger` first. `difference` finds what a peer lacks.
"""
