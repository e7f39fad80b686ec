from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from lorelog import Memory
from lorelog.search.embedders import Embedder, load_embedder
from lorelog.search.embedders.model_files import MINILM
from tests.builders import loaded_once
from tests.core.search.stores import Opener


@pytest.fixture(scope="session")
def minilm() -> Embedder:
    """A real model that is several times as quick as the default."""
    embedder = load_embedder(f"local:{MINILM}", download=True)
    assert embedder is not None
    return embedder


@pytest.fixture(scope="session")
def default_model() -> Embedder:
    return loaded_once("local", download=True)


@pytest.fixture
def usual_model(minilm: Embedder) -> Embedder:
    """What `opened` gives a home unless told otherwise. Tests of quality override it."""
    return minilm


@pytest.fixture
def opened(tmp_path: Path, usual_model: Embedder) -> Iterator[Opener]:
    """Opens a home by name. Opening one twice stands for a second process."""
    with ExitStack() as stack:

        def open_home(name: str = "home", embedder: str | Embedder = usual_model) -> Memory:
            return stack.enter_context(Memory.open(tmp_path / name, embedder=embedder))

        yield open_home
