"""An embedder that keeps what the model made of the entries, so that each is embedded once."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import msgspec
import numpy as np

from lorelog import Memory
from lorelog.memory.internals import store_of
from lorelog.search import embeddings
from lorelog.search.backlog import embedded
from lorelog.search.embedders import Embedder, TextEmbedding, load_embedder
from lorelog.search.embedders.default import DefaultEmbedder
from lorelog.search.embedders.local import LocalEmbedder
from lorelog.search.index import Embedded, SearchIndex

_ENTRIES_PER_TRANSACTION = 20_000


class CachingEmbedder:
    """Once `caching` is turned off it is the model itself. Nothing may be timed before that."""

    def __init__(self, model: DefaultEmbedder | LocalEmbedder, folder: Path) -> None:
        self.name = model.name
        self.caching = True
        self.model = model
        self._path = folder / "readings.db"
        folder.mkdir(parents=True, exist_ok=True)

    def embed(self, texts: Sequence[str]) -> list[Any]:
        """The other stores call this, and must not wait for word vectors that they do not use."""
        return [one.vector for one in self.read(texts)] if self.caching else self.model.embed(texts)

    def read(self, texts: Sequence[str]) -> list[TextEmbedding]:
        if not self.caching:
            return self.model.read(texts)
        with closing(sqlite3.connect(self._path)) as db, db:
            db.execute("PRAGMA synchronous=OFF")
            db.execute(
                "CREATE TABLE IF NOT EXISTS readings(model, text, kept, UNIQUE(model, text))"
            )
            find = "SELECT text, kept FROM readings WHERE model = ? AND text = ?"
            kept = dict(row for text in texts for row in db.execute(find, (self.name, text)))
            new = [text for text in dict.fromkeys(texts) if text not in kept]
            for text, reading in zip(new, self.model.read(new), strict=True):
                kept[text] = _packed(reading)
                db.execute("INSERT INTO readings VALUES(?, ?, ?)", (self.name, text, kept[text]))
        return [_unpacked(kept[text]) for text in texts]


def caching_model(folder: Path, spec: str = "local") -> CachingEmbedder:
    model = load_embedder(spec, download=True)
    if not isinstance(model, DefaultEmbedder | LocalEmbedder):
        raise click.BadParameter("it must be a local model", param_hint="--embedder")
    return CachingEmbedder(model, folder)


def fingerprint(*inputs: object) -> str:
    """A name for a filled home, which changes with the inputs and with Lorelog's tables."""
    with TemporaryDirectory() as folder, Memory.open(folder, embedder="keyword") as memory:
        db = store_of(memory).db
        with db.read():
            tables = db.column("SELECT sql FROM sqlite_schema")
    return hashlib.sha256(msgspec.msgpack.encode((tables, inputs))).hexdigest()[:16]


def store_vectors(memory: Memory, embedder: Embedder) -> None:
    """Store what `update_views` would for texts of one passage, but read a repeated text once."""
    store, made, number = store_of(memory), dict[str, Embedded](), 0
    index = SearchIndex(store.db)
    while index.store_waiting():
        pass
    while True:
        with store.db.write(durable=False):
            rows = store.entries.columns_after(
                number, "number", "text", limit=_ENTRIES_PER_TRANSACTION
            )
            if not rows:
                return
            if new := list({text for _, text in rows} - made.keys()):
                read = embeddings.read(embedder, new)
                made.update(zip(new, (embedded(0, [one]) for one in read), strict=True))
            index.add_vectors(embedder.name, [Embedded(n, *made[text][1:]) for n, text in rows])
        number = rows[-1][0]


def _packed(reading: TextEmbedding) -> bytes:
    """The text's vector is exact. Of the words' it keeps the signs, which is all Lorelog stores."""
    vector = np.asarray(reading.vector, np.float32).tobytes()
    signs = np.packbits(reading.word_vectors > 0).tobytes() if reading.words else b""
    return msgspec.msgpack.encode((vector, reading.words, signs, reading.familiar))


def _unpacked(packed: bytes) -> TextEmbedding:
    vector, words, signs, familiar = msgspec.msgpack.decode(packed)
    if not words:
        return TextEmbedding(np.frombuffer(vector, np.float32))
    bits = np.unpackbits(np.frombuffer(signs, np.uint8)).reshape(len(words), -1)
    word_vectors = bits.astype(np.float32) * 2 - 1
    return TextEmbedding(
        np.frombuffer(vector, np.float32), words, word_vectors, frozenset(familiar)
    )
