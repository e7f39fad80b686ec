import subprocess
import sys
from pathlib import Path

import pytest

from lorelog.errors import ArchiveError
from lorelog_replication.storages import open_storage


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("S3://bucket//Team/a/ ", "s3://bucket/Team/a"),
        ("s3://bucket/", "s3://bucket"),
        ("Filecoin", "filecoin"),
        ("walrus:Team", "walrus:team"),
        ("~/archive/", "{here}/archive"),
        ("archive", "{here}/archive"),
        ("./walrus", "{here}/walrus"),
        (Path("walrus"), "{here}/walrus"),
    ],
)
def test_a_storage_has_one_name_however_it_was_typed(typed, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))

    storage = open_storage(typed)

    assert storage.name == open_storage(storage.name).name == name.format(here=tmp_path)
    assert open_storage(storage) is storage
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        (" ", "name a storage"),
        ("ftp://a:hidden@host/x", "no storage is called ftp; use filecoin, git.URL, s3, walrus"),
        ("s3", "s3://BUCKET/PREFIX"),
        ("s3://a:hidden@bucket/x", "s3://BUCKET/PREFIX"),
        ("s3://bucket/../x", "s3://BUCKET/PREFIX"),
        ("walrus:a_hidden", "walrus:PREFIX"),
    ],
)
def test_what_names_no_storage_is_refused_and_not_repeated(typed, complaint):
    with pytest.raises(ArchiveError, match=complaint) as refusal:
        open_storage(typed)

    assert "hidden" not in str(refusal.value)


def test_another_package_can_add_a_storage(tmp_path, monkeypatch):
    (tmp_path / "tape.py").write_text("class Tape:\n def __init__(self, spec): self.name = spec")
    (about := tmp_path / "tape-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: tape\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[lorelog.storages]\ntape = tape:Tape\n")
    monkeypatch.syspath_prepend(tmp_path)

    assert open_storage("tape://shelf/3").name == "tape://shelf/3"


def test_a_folder_needs_no_client_library_and_s3_says_which_it_needs():
    program = (
        "import sys; sys.modules.update(boto3=None, httpx2=None)\n"
        "from lorelog_replication.storages import open_storage\n"
        "open_storage('folder'); open_storage('s3://bucket')"
    )

    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)

    assert done.stderr.endswith("install Lorelog again as lorelog[s3]\n")
