import pytest

from lorelog import Memory
from lorelog.agent_files import Holdings, Taken
from tests.repositories import repository


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", origin="https://example.org/acme/shop.git")


@pytest.fixture
def memory(tmp_path, user, shop):
    with Memory.open(tmp_path / "home", embedder="keyword") as opened:
        yield opened.as_caller(shop)


@pytest.fixture
def take(memory):
    """Takes in all that is new, as `init` does."""

    def take():
        held = Holdings(memory)
        taken = Taken(skipped=held.skipped)
        held.import_notes(memory, taken, lambda done, total: None)
        held.review_transcripts(memory, taken, lambda done, total: None)
        return taken

    return take
