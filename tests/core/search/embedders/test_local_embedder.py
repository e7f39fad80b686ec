import os
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from lorelog.errors import EmbedderError
from lorelog.search.embedders import embedder_name, load_embedder
from lorelog.search.embedders.model_files import MINILM, PINS, ModelFiles, find_model

SPEC, REVISION = f"local:{MINILM}", PINS[MINILM].revision


@pytest.fixture(scope="module")
def files() -> ModelFiles:
    return find_model(MINILM, download=True)


def load_elsewhere(hub: str, cache: Path, *, download: bool) -> subprocess.CompletedProcess[str]:
    """In a new process, since the hub's client reads its settings once."""
    script = f"from lorelog.search.embedders import *; load_embedder('{SPEC}', download={download})"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub, "HF_HOME": str(cache), "TQDM_POSITION": "-1"}
    return subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=False
    )


def test_a_vector_does_not_depend_on_the_other_texts() -> None:
    model = load_embedder(SPEC, download=True)
    [alone] = model.embed(["We deploy on Tuesdays"])
    in_company = model.embed(["We deploy on Tuesdays", *["A much longer text. " * 30] * 8])[0]
    assert np.array_equal(alone, in_company)


def serving(files: ModelFiles, weights_suffix: bytes = b"") -> Any:
    def serve(path: str, _: bytes) -> Any:
        is_weights = path.endswith(".onnx")
        body = (files.weights if is_weights else files.tokenizer).read_bytes()
        body += weights_suffix * is_weights
        return 200, {"ETag": sha256(body).hexdigest(), "X-Repo-Commit": REVISION}, body

    return serve


def test_the_pinned_revision_is_fetched_once_and_then_causes_no_request(
    stand_in: Any, files: ModelFiles, tmp_path: Path
) -> None:
    stand_in.answer = serving(files)
    first = load_elsewhere(stand_in.url, tmp_path, download=True)
    assert (first.returncode, first.stdout) == (0, "")
    assert "100%" in first.stderr
    pinned = f"/{MINILM}/resolve/{REVISION}/"
    assert all(path.startswith(pinned) for path, _ in stand_in.requests)

    stand_in.requests.clear()
    second = load_elsewhere(stand_in.url, tmp_path, download=True)
    assert (second.returncode, second.stderr, stand_in.requests) == (0, "", [])


def test_a_download_that_fails_its_hash_is_never_used(
    stand_in: Any, files: ModelFiles, tmp_path: Path
) -> None:
    stand_in.answer = serving(files, b"\x32\x00")  # an empty description, so it would still load

    fetched = load_elsewhere(stand_in.url, tmp_path, download=True)
    cached = load_elsewhere(stand_in.url, tmp_path, download=False)

    assert "not the published ones" in fetched.stderr.splitlines()[-1]
    assert "damaged" in cached.stderr.splitlines()[-1]


def test_a_damaged_copy_is_not_used_and_is_fetched_again(
    stand_in: Any, files: ModelFiles, tmp_path: Path
) -> None:
    stand_in.answer = serving(files)
    load_elsewhere(stand_in.url, tmp_path, download=True)
    [weights] = tmp_path.glob("hub/*/snapshots/*/onnx/*.onnx")
    damaged = bytearray(weights.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    weights.write_bytes(damaged)

    assert "damaged" in load_elsewhere(stand_in.url, tmp_path, download=False).stderr
    assert load_elsewhere(stand_in.url, tmp_path, download=True).returncode == 0
    assert weights.read_bytes() == files.weights.read_bytes()


def test_the_right_files_are_used_whatever_revision_they_were_cached_as(
    stand_in: Any, files: ModelFiles, tmp_path: Path
) -> None:
    cache = tmp_path / "hub" / f"models--{MINILM.replace('/', '--')}"
    shutil.copytree(files.tokenizer.parent, cache / "snapshots" / ("a" * 40))

    assert load_elsewhere(stand_in.url, tmp_path, download=True).returncode == 0
    assert stand_in.requests == []


def test_a_hub_that_is_down_is_asked_once(stand_in: Any, tmp_path: Path) -> None:
    failed = load_elsewhere(stand_in.url, tmp_path, download=True)
    assert "LORELOG_EMBEDDER=keyword" in failed.stderr.splitlines()[-1]
    assert len(stand_in.requests) == 1


def test_nothing_is_fetched_unless_allowed(stand_in: Any, tmp_path: Path) -> None:
    assert "not downloaded" in load_elsewhere(stand_in.url, tmp_path, download=False).stderr
    assert stand_in.requests == []


@pytest.mark.parametrize("folder", ["~no-such-user/model", "/" + "long" * 100])
def test_a_folder_that_cannot_be_reached_is_explained(folder: str) -> None:
    with pytest.raises(EmbedderError, match=r"check its folder|holds no model"):
        load_embedder(f"local:{folder}", download=False)


def test_a_model_loads_from_a_folder_and_a_bad_one_is_explained(
    files: ModelFiles, tmp_path: Path
) -> None:
    spec = f"local:{tmp_path}"
    with pytest.raises(EmbedderError, match="holds no model"):
        load_embedder(spec, download=False)
    shutil.copy(files.tokenizer, tmp_path)
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    with pytest.raises(EmbedderError, match=r"^cannot load the model[^\n]*$"):
        load_embedder(spec, download=False)
    shutil.copy(files.weights, tmp_path / "model.onnx")
    model = load_embedder(spec, download=False)
    assert model.name == embedder_name(spec) != embedder_name(SPEC)
    assert len(model.embed(["hello"])[0]) == 384


def test_other_files_in_the_same_folder_give_the_model_another_name(
    files: ModelFiles, tmp_path: Path
) -> None:
    spec = f"local:{tmp_path}"
    shutil.copy(files.tokenizer, tmp_path)
    shutil.copy(files.weights, tmp_path / "model.onnx")
    before = load_embedder(spec, download=False).name

    with (tmp_path / "tokenizer.json").open("a") as tokenizer:
        tokenizer.write("\n")

    assert before != embedder_name(spec) == load_embedder(spec, download=False).name
