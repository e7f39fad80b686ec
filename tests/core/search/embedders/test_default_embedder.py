import json
import unicodedata

import numpy as np
import pytest
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from lorelog.errors import EmbedderError
from lorelog.search.embedders import embedder_name, load_embedder
from lorelog.search.embedders.byte_pairs import BytePairs
from lorelog.search.embedders.granite import Granite
from lorelog.search.embedders.granite_models import ENGLISH, MULTILINGUAL
from lorelog.search.embedders.model_files import cache_of, find_model

# Longer than the 128 tokens that most layers see at once
LONG = " ".join(f"Step {n} of the release checks queue {n * 7}." for n in range(18))
# How each centred vector begins when the transformers library runs the model with 32-bit numbers
REFERENCE = [
    ("We deploy on Tuesdays", 1, [-0.038, -0.032, 0.02, 0.032, -0.075, -0.034, -0.075, -0.058]),
    (LONG, 1, [-0.031, 0.064, 0.047, -0.037, 0.061, 0.084, 0.05, -0.053]),
    ("Dienstags wird ausgeliefert", 0, [0.061, 0.011, -0.054, 0.009, -0.047, 0.073, 0.028, 0.017]),
    (LONG, 0, [-0.12, 0.059, 0.079, 0.019, -0.025, -0.019, 0.023, -0.036]),
]


@pytest.fixture(scope="module")
def default_model():
    """Not the one that other tests share, which reads each text only once."""
    return load_embedder("local", download=True)


@pytest.mark.parametrize(("text", "half", "start"), REFERENCE, ids=range(len(REFERENCE)))
def test_the_converted_models_agree_with_the_publishers(default_model, text, half, start):
    [vector] = default_model.embed([text])
    assert np.split(vector, 2)[half][: len(start)] == pytest.approx(start, abs=0.02)


@pytest.mark.parametrize("model", [ENGLISH, MULTILINGUAL], ids=["English", "multilingual"])
def test_a_text_gets_the_tokens_that_the_publishers_tokenizer_gives(model):
    path = find_model(model.name, download=True).tokenizer
    ids = json.loads(path.read_bytes())["model"]["vocab"]
    ours = BytePairs(model.word_pattern, sorted(ids, key=ids.get))
    theirs = Tokenizer.from_file(path).compile()
    pieces = ["don't", "parseHTTPHeader", "a/b.py", "12345", "Größe", "部署", "пятница", "🚀", " "]
    letters = st.characters(min_codepoint=32, max_codepoint=0x24F, exclude_categories=["C"])

    @given(st.lists(st.sampled_from(pieces) | st.text(letters, max_size=8), max_size=10))
    def agrees(parts):
        text = unicodedata.normalize("NFC", " ".join("".join(parts).split()))
        first, last = model.marker_ids
        assert [first, *ours.encode(text), last] == theirs.encode(text, padding=None).ids

    agrees()


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("We deploy on Tuesdays", True),
        ("kubectl rollout src/app/quota_rules.py E4137", True),
        ("The café's menu is in the database", True),
        ("Dienstags wird ausgeliefert", False),
        ("Las entregas salen los martes por la tarde", False),
        ("周五不部署", False),
    ],
)
def test_only_english_gets_word_vectors_and_a_second_half(default_model, text, is_english):
    [reading] = default_model.read([text])
    assert bool(reading.words) == np.split(reading.vector, 2)[1].any() == is_english


def test_any_text_has_a_vector_that_depends_on_it_alone(default_model):
    texts = ["We deploy on Tuesdays", " ", "\x00\x1b", "x" * 1500, "We deploy on Tuesdays"]
    together = default_model.embed(texts)
    assert np.isfinite(together).all()
    assert np.array_equal(together[0], default_model.embed(texts[:1])[0])
    assert default_model.name == embedder_name("local")


def test_damage_to_the_converted_files_is_mended_from_the_publishers(
    default_model, tmp_path, monkeypatch
):
    published = find_model(ENGLISH.name, download=False).tokenizer.parent
    [converted] = cache_of(ENGLISH.name).glob(f"lorelog-{default_model.name[-12:]}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", tmp_path)
    (copy := cache_of(ENGLISH.name) / converted.name).mkdir(parents=True)
    for file in converted.iterdir():
        (copy / file.name).write_bytes(file.read_bytes().replace(b"\x7f", b"\x00", 1))
    with pytest.raises(EmbedderError, match="damaged"):
        Granite(ENGLISH, download=False)
    (snapshots := copy.with_name("snapshots")).mkdir()
    (snapshots / published.name).symlink_to(published)

    vector = Granite(ENGLISH, download=False).vector("We deploy on Tuesdays")

    assert np.array_equal(vector, np.split(default_model.embed(["We deploy on Tuesdays"])[0], 2)[1])
