"""Runs an embedder, and checks what it gives, since it may be anyone's code or server."""

from collections.abc import Sequence

import numpy as np

from lorelog.errors import EmbedderError
from lorelog.search.embedders import Embedder, TextEmbedding
from lorelog.search.terms import STOP_WORDS
from lorelog.search.vectors import normalized

# What has been read for one call, by model and text, so that its other searches need not read it.
Known = dict[tuple[str, str], TextEmbedding]


def read_once(embedder: Embedder, texts: Sequence[str], known: Known | None) -> list[TextEmbedding]:
    known = {} if known is None else known
    if new := [text for text in texts if (embedder.name, text) not in known]:
        known.update(zip(((embedder.name, one) for one in new), read(embedder, new), strict=True))
    return [known[embedder.name, text] for text in texts]


def read(embedder: Embedder, texts: Sequence[str]) -> list[TextEmbedding]:
    """For each text, a vector of length one, and only the words that carry meaning."""
    try:
        if hasattr(embedder, "read"):
            embeddings = embedder.read(texts)
        else:
            embeddings = [TextEmbedding(vector) for vector in embedder.embed(texts)]
        vectors = np.array([embedding.vector for embedding in embeddings], np.float32)
    except EmbedderError:
        raise
    except Exception as error:  # Its message is left out, since it may repeat the text.
        raise _misbehaved(embedder, f"failed ({type(error).__name__})") from error
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise _misbehaved(embedder, "did not give one vector for each text")
    if not np.isfinite(vectors).all():
        raise _misbehaved(embedder, "gave numbers that are not finite")
    return [
        _with_content_words(embedding._replace(vector=vector))
        for embedding, vector in zip(embeddings, normalized(vectors), strict=True)
    ]


def _with_content_words(embedding: TextEmbedding) -> TextEmbedding:
    kept = [
        at for at, word in enumerate(embedding.words) if word.isalnum() and word not in STOP_WORDS
    ]
    return embedding._replace(
        words=[embedding.words[at] for at in kept],
        word_vectors=np.asarray(embedding.word_vectors, np.float32)[kept] if kept else None,
    )


def _misbehaved(embedder: Embedder, how: str) -> EmbedderError:
    return EmbedderError(f"the embedder {embedder.name} {how}; check it or choose another embedder")
