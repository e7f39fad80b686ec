"""What the first version stored opens whole. Later versions must keep this passing as it is."""

import json
from pathlib import Path

import pytest

from lorelog.search.embedders.model_files import MINILM
from lorelog.workspace.host import WorkspaceHost
from lorelog_replication import Archive, restore
from tests.builders import sync, texts
from tests.first_release.write import contents, opener, storage_in

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text("utf-8"))


@pytest.fixture
def stored(homes):
    return opener(HERE, homes, EXPECTED)


def covers(found, expected):
    """A later version may show more fields, and no other values."""
    if isinstance(expected, dict):
        return all(covers(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(covers, found, expected, strict=True))
    return found == expected


@pytest.mark.parametrize("name", EXPECTED["homes"])
def test_a_home_opens_whole_and_again_from_its_log(stored, name):
    memory = stored(name)
    assert covers(contents(memory), EXPECTED["homes"][name])
    assert memory.verify() == []

    memory.rebuild()

    assert covers(contents(memory), EXPECTED["homes"][name])


def test_its_views_file_keys_and_tokens_still_work(stored):
    a, workspace = stored("a1", embedder="local"), stored("w1")
    assert a.recall("which package manager?")[0].entry.text == "Use pnpm"
    a.file.path.write_text(a.file.path.read_text("utf-8").replace("spaces", "commas"), "utf-8")
    a.remember("Written later", scope="team")
    sync(a, workspace)

    assert ("I prefer commas" in texts(a), "Written later" in texts(workspace)) == (True, True)
    with WorkspaceHost(workspace) as workspace_host:
        assert [token.name for token in workspace_host.tokens.all()] == ["bot"]


def test_the_archive_verifies_and_restores_with_its_vectors(stored, homes):
    a, new = stored("a1"), stored("x1", embedder=f"local:{MINILM}")
    with Archive.open(a, storage_in(homes.folder), include_me=True) as archive:
        assert archive.verify().problems == []

    done = restore(new, a.network.recovery_key(), storage_in(homes.folder))

    assert (done.problems, done.snapshot, new.status().unembedded) == ([], EXPECTED["snapshot"], 0)
    entries = [
        entry for entry in EXPECTED["homes"]["a1"]["entries"] if entry["scope"] != "workspace"
    ]
    assert covers(contents(new)["entries"], entries)
