"""The released version, installed from this repository's history."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

RELEASE = "174faed"
PACKAGES = {"core": "lorelog", "replication": "lorelog_replication", "cli": "lorelog_cli"}


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """A folder with the release's packages, as its wheel has them. The dependencies are shared."""
    site = tmp_path_factory.mktemp("release")
    git = ["git", "-C", Path(__file__).parents[2]]
    if subprocess.run([*git, "cat-file", "-e", RELEASE], capture_output=True).returncode:
        pytest.skip(f"this copy of the repository has no commit {RELEASE}; fetch its history")
    for folder, package in PACKAGES.items():
        packed = subprocess.check_output([*git, "archive", f"{RELEASE}:{folder}", package])
        with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
            tar.extractall(site, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", site], check=True)
    return site
