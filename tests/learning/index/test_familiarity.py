"""The tests for unfamiliar texts keep to their share of false alarms."""

import numpy as np
import pytest

from nextlabel.learning.index.familiarity import Familiarity
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.text.tokens import TokenisedTexts, Tokens, by_source


def drawn(n, seed, write="w{} ".format):
    """Texts in which many words are rare, as in real ones."""
    rng = np.random.default_rng(seed)
    return ["".join(map(write, rng.zipf(1.2, rng.integers(5, 30)) % 20_000)) for _ in range(n)]


def learnt(texts, vectors=None):
    return Familiarity.learn(Shards([TokenisedTexts.of(texts, vectors)]))


def share_flagged(familiarity, texts, vectors=None):
    return np.mean(familiarity.unfamiliar(Tokens.read(texts), by_source(vectors)))


@pytest.mark.parametrize("copies", [1, 3])
def test_new_texts_of_the_same_source_are_seldom_flagged(copies):
    assert 0.003 < share_flagged(learnt(drawn(1000, 0) * copies), drawn(2000, 1)) < 0.02


def test_chinese_needs_no_spaces():
    familiarity = learnt(drawn(1000, 0, lambda number: chr(0x4E00 + number)))
    assert share_flagged(familiarity, drawn(1000, 1, lambda number: chr(0x4E00 + number))) < 0.02
    assert share_flagged(familiarity, drawn(100, 1, lambda number: chr(0x9FA5 - number))) > 0.9


@pytest.mark.parametrize("copies", [1, 3])
def test_new_vectors_of_the_same_source_are_seldom_flagged(copies):
    vectors = np.random.default_rng(0).normal(1, 1, (2300, 32)).astype("f")
    familiarity = learnt([""] * 300 * copies, np.tile(vectors[:300], (copies, 1)))
    assert 0.001 < share_flagged(familiarity, [""] * 2000, vectors[300:]) < 0.025
    assert share_flagged(familiarity, [""] * 2000, vectors[300:] - 1) > 0.9


def test_each_source_of_vectors_counts_whatever_its_scale():
    small, large = np.random.default_rng(0).normal(3, 1, (2, 200, 8)).astype("f")
    familiarity = learnt([""] * 200, {"small": small, "large": 1000 * large})
    assert share_flagged(familiarity, [""] * 200, {"large": 1000 * large, "small": small}) < 0.02
    assert share_flagged(familiarity, [""] * 200, {"large": 1000 * large, "small": -small}) == 1


def test_shards_make_no_difference_and_the_sample_is_bounded():
    texts = [f"only{i}" for i in range(6000)]
    vectors = np.random.default_rng(0).normal(size=(6000, 4)).astype("f")
    whole = learnt(texts, vectors)
    parts = [slice(0, 1234), slice(1234, None)]
    split = Familiarity.learn(Shards([TokenisedTexts.of(texts[p], vectors[p]) for p in parts]))
    assert np.array_equal(split.wording.known, whole.wording.known)
    assert np.array_equal(split.vectors.sample, whole.vectors.sample)
    assert (len(whole.wording.known), len(whole.vectors.sample)) == (2 * 5000, 1000)
