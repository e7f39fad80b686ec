"""Reader keys in a team that has a member on the released version."""

from lorelog import Memory
from lorelog_replication import Archive, create_reader_key
from lorelog_replication.storages.folder import FolderStorage
from tests.builders import texts
from tests.mixed_versions.teams import Archived, Versioned
from tests.readers import all_that_opens


def test_a_reader_gets_what_the_old_writes_until_it_is_revoked(release, tmp_path, monkeypatch):
    old, new = Versioned(tmp_path, "old", release), Versioned(tmp_path, "new")
    link = Archived(old, tmp_path / "storage")
    link.admit(new)

    def write(text):
        old.run("remember", text, "--team")
        old.run("sync")
        archive.sync()

    with Memory.open(new.home, embedder="keyword") as member, Archive.open(member) as archive:
        key = create_reader_key(member, "ci").key
        write("before")
        with monkeypatch.context() as patch:
            patch.setenv("LORELOG_READER_KEY", key)
            with Memory.open(tmp_path / "container", embedder="keyword") as reader:
                assert texts(reader) == ["before"]
        member.network.revoke_reader("ci")
        archive.sync()
        write("afterwards")

        assert sorted(texts(member)) == ["afterwards", "before"]
    assert len(old.run("members", "--all")) == 2
    monkeypatch.setenv("LORELOG_READER_KEY", key)
    opened = b"".join(all_that_opens(reader, FolderStorage(link.storage)))
    assert b"before" in opened and b"afterwards" not in opened
