from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from lorelog import Memory
from lorelog.search.embedders import Embedder, load_embedder
from tests.core.search.stores import Opener


@pytest.fixture(scope="session")
def minilm() -> Embedder:
    embedder = load_embedder("local", download=True)
    assert embedder is not None
    return embedder


@pytest.fixture
def opened(tmp_path: Path, minilm: Embedder) -> Iterator[Opener]:
    """Opens a home by name. Opening one twice stands for a second process."""
    with ExitStack() as stack:

        def open_home(name: str = "home", embedder: str | Embedder = minilm) -> Memory:
            return stack.enter_context(Memory.open(tmp_path / name, embedder=embedder))

        yield open_home
