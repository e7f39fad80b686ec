"""Changing a home over from the model that used to be the default.

Two programs may use two models in one home on purpose. So only the former default's vectors are
ever removed, and only once, which leaves them to a program that goes on using that model.
"""

from contextlib import suppress

from lorelog.entries.store import EntryStore
from lorelog.errors import StoreError
from lorelog.search.embedders import embedder_name, load_embedder, without_hash
from lorelog.search.index import SearchIndex
from lorelog.search.service import SearchService

_FORMER_DEFAULT = "local:Xenova/all-MiniLM-L6-v2"
_DONE = "former vectors dropped"


def fetch_successor(store: EntryStore) -> bool:
    """Download the present default for a home that searched with the former. True if it is here.

    The service and MCP servers otherwise fetch no model. Without this, a home that only agents use
    would go by keyword from its upgrade on.
    """
    settings = store.settings.read()
    if settings.embedder != "local" or not settings.download_model:
        return False
    with store.db.read():
        is_due = not store.db.get_meta(_DONE) and _former_in(SearchIndex(store.db))
    return bool(is_due and load_embedder(settings.embedder, download=True))


def drop_some(store: EntryStore, search: SearchService) -> bool:
    """Do one short slice, if the setting's model has embedded everything. True if more remains."""
    db, index, model = store.db, SearchIndex(store.db), search.model
    if model is None or without_hash(model) == _FORMER_DEFAULT:
        return False
    with db.read():
        if db.get_meta(_DONE) or model != embedder_name(store.settings.read().embedder):
            return False
        former = _former_in(index)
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


def _former_in(index: SearchIndex) -> str | None:
    return next((name for name in index.models() if without_hash(name) == _FORMER_DEFAULT), None)
