"""Removing the vectors of the model that used to be the default, once another has taken over.

Two programs may use two models in one home on purpose. So no other model's vectors are removed, and
these only once, which leaves them to a program that goes on using the former default.
"""

from contextlib import suppress

from lorelog.entries.store import EntryStore
from lorelog.errors import StoreError
from lorelog.search.embedders import embedder_name, without_hash
from lorelog.search.index import SearchIndex
from lorelog.search.service import SearchService

_FORMER_DEFAULT = "local:Xenova/all-MiniLM-L6-v2"
_DONE = "former vectors dropped"


def drop_some(store: EntryStore, search: SearchService) -> bool:
    """Do one short slice, if the setting's model has embedded everything. True if more remains."""
    db, index, model = store.db, SearchIndex(store.db), search.model
    if model is None or without_hash(model) == _FORMER_DEFAULT:
        return False
    with db.read():
        if db.get_meta(_DONE) or model != embedder_name(store.settings.read().embedder):
            return False
        former = next((m for m in index.models() if without_hash(m) == _FORMER_DEFAULT), None)
        if former and search.unembedded():
            return False
    with suppress(StoreError):
        if former:
            from lorelog.search.graph import GraphFile  # loads numpy

            GraphFile(db, store.home.views, former, generation=0).delete()
            index.drop_some(former)
            return True
        with db.write(durable=False):
            db.set_meta(_DONE, True)
    return False
