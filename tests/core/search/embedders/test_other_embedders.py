import json
import socket
from pathlib import Path
from typing import Any

import pytest

from lorelog.errors import EmbedderError
from lorelog.search.embedders import embedder_name, is_remote, load_embedder

KEY = "not-a-real-key"


def test_keyword_means_no_embedder() -> None:
    assert load_embedder("keyword", download=False) is embedder_name("keyword") is None


def test_a_remote_model_is_sent_the_texts_and_the_key(
    stand_in: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    def embed_backwards(_: str, body: bytes) -> Any:
        asked = json.loads(body)
        assert asked["model"] == "acme/small@2"
        data = [{"index": at, "embedding": [len(text)]} for at, text in enumerate(asked["input"])]
        return 200, {}, json.dumps({"data": data[::-1]}).encode()

    monkeypatch.setenv("LORELOG_EMBEDDER_KEY", KEY)
    stand_in.answer = embed_backwards
    model = load_embedder(f"remote:acme/small@2@{stand_in.url}/v1/", download=False)
    assert is_remote(model)
    assert stand_in.requests == []
    assert model.embed(["x" * n for n in range(100)]) == [[n] for n in range(100)]
    sent = {(path, headers["authorization"]) for path, headers in stand_in.requests}
    assert sent == {("/v1/embeddings", f"Bearer {KEY}")}


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ((401, {}, KEY.encode()), "answered 401"),
        ((302, {"Location": "/elsewhere"}, b""), "answered 302"),
        ((200, {}, b"<html>"), "gave no embeddings"),
        ((200, {}, b'{"data": [1]}'), "gave no embeddings"),
    ],
)
def test_a_bad_reply_is_explained_and_not_followed(
    stand_in: Any, monkeypatch: pytest.MonkeyPatch, reply: Any, complaint: str
) -> None:
    monkeypatch.setenv("LORELOG_EMBEDDER_KEY", KEY)
    stand_in.answer = lambda *_: reply
    with pytest.raises(EmbedderError, match=complaint) as raised:
        load_embedder(f"remote:small@{stand_in.url}", download=False).embed(["hello"])
    assert KEY not in str(raised.value)
    assert len(stand_in.requests) == 1


def test_a_server_that_is_down_is_explained(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        spec = f"remote:small@http://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(EmbedderError, match="cannot reach"):
            load_embedder(spec, download=False).embed(["hello"])


@pytest.mark.parametrize("spec", ["remote", "remote:small", "remote:small@file:///a", "lcoal", ""])
def test_a_malformed_spec_is_told_the_right_form(spec: str) -> None:
    with pytest.raises(EmbedderError, match="remote:MODEL@"):
        load_embedder(spec, download=False)


def test_another_package_can_add_an_embedder(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "ruler_embedder.py").write_text(
        "class Ruler:\n"
        "    remote = True\n"
        "    def __init__(self, argument, *, download): self.scale = int(argument)\n"
        "    def embed(self, texts): return [[self.scale * len(text)] for text in texts]\n"
    )
    package = tmp_path / "ruler_embedder-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: ruler-embedder\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[lorelog.embedders]\nruler = ruler_embedder:Ruler\nhollow = builtins:dict\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    model = load_embedder("ruler:10", download=False)

    assert (model.name, model.embed(["abc"])) == (embedder_name("ruler:10"), [[30]])
    assert is_remote(model)
    with pytest.raises(EmbedderError, match="failed to load"):
        load_embedder("ruler:ten", download=False)
    with pytest.raises(EmbedderError, match="failed to load"):
        load_embedder("hollow", download=False)
