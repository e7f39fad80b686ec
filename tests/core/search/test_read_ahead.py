"""A new entry's text is embedded while it is written."""

import pytest

from lorelog import SecretError
from lorelog.search.embedders import TextEmbedding
from tests.tokens import github_token


class Model:
    name = "counting"

    def __init__(self):
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        return [[1.0, len(text)] for text in texts]


class OwnModel(Model):
    def read(self, texts):
        return [TextEmbedding(vector) for vector in self.embed(texts)]


def test_each_text_is_embedded_once_whether_or_not_it_was_read_ahead(homes):
    memory, texts = homes.open("a", embedder=(model := OwnModel())), ["one", "three", "eleven"]
    memory.update_views()

    for text in texts:
        memory.remember(text)
    memory.update_views()

    assert sorted(model.seen) == sorted(texts) and memory.status().unembedded == 0


def test_anothers_embedder_sees_no_text_before_it_is_stored(homes):
    memory = homes.open("a", embedder=(model := Model()))
    memory.update_views()

    with pytest.raises(SecretError):
        memory.remember(f"The token is {github_token()}")
    memory.remember("Stored")
    memory.update_views()

    assert model.seen == ["Stored"]
