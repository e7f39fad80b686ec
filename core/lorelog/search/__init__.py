"""Recall: finds entries by their words and by their meaning. `docs/recall.md` tells how.

Read `searcher` first. A query goes through `selection` (which entries may be returned),
`candidates` (the best by `keywords` and the `nearest` by meaning), `ranking` and `confidence`.
`index` is what is stored, and `columns` and `vectors` are its copies in memory, which `loaded`
keeps for the whole home or for one namespace. `service` is what `Memory` calls, and loads one of
the `embedders` when it is needed. Vectors travel between members through `exchange`, and all that
were made elsewhere come in through the `intake`.
"""
