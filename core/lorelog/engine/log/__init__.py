"""Signed, hash-chained logs whose bodies can be erased. This layer knows nothing of memories.

    header 1 <- header 2 <- header 3 <- signature     permanent; an id is the hash of a header
       |           |           |
     body 1     (erased)     body 3                   salted, so a hash gives nothing away

Three questions are kept apart, and no clock answers any of them:

1. Is an operation authentic? `Run.decode` decides, from bytes alone. Only this stops storage.
2. Does it count? The `Authority` decides, as a pure function of the operations held.
3. Will this computer keep its body? The `BodyPolicy` decides, and may differ from its peers'.
"""
