"""What counts as a copy, a near copy and a blank, with and without vectors."""

import numpy as np
import pytest

from nextlabel.learning import Context, Index, Options, Recipe, select
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.quality import explanation
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.learning.selection import streams, word_queries
from nextlabel.learning.text.tokens import TokenisedTexts
from nextlabel.learning.text.words import BLANK_DIGEST, text_digest
from tests.support import texts

RECIPE = Recipe.of()
LONG = " ".join(f"word{n}" for n in range(200))
VECTORS = np.random.default_rng(0).normal(size=(40, 32)).astype("f")


def near(index, row):
    return np.flatnonzero(index.rows.copies.near(np.array([row]))).tolist()


@pytest.mark.parametrize(
    "pair",
    [
        ("It works", "It works."),
        ("It works!!!", "it   WORKS?"),
        ("“Well-made,” he said…", "well made\nhe said"),
        ("It costs 1.5", "It costs 1.5."),
        ("好吃，很快。", "好吃 很快"),
        ("Win! https://t.co/a8Xk2", "Win https://t.co/Zq91b"),
    ],
)
def test_texts_that_differ_in_punctuation_are_near_but_keep_their_digests(pair):
    index = Index.build(["other", *pair], RECIPE)
    assert near(index, 1) == [1, 2]
    assert index.digests[1:].tolist() == [text_digest(text) for text in pair]
    assert index.copies(np.array([1])).tolist() == [False, True, False]


@pytest.mark.parametrize(
    "pair",
    [
        ("It is good", "It is not good"),
        (f"{LONG} approved", f"{LONG} refused"),
        ("dog bites man", "man bites dog"),
        ("not able", "notable"),
        ("1.5 mg", "15 mg"),
        ("1.5 mg", "1-5 mg"),
        ("It is -3", "It is 3"),
        ("It is $5", "It is €5"),
        ("a != b", "a = b"),
        ("Monday :)", "Monday :("),
        ("Monday 😀", "Monday 😡"),
        ("I write C++", "I write C"),
        ("See example.com/sport", "See example.com/food"),
    ],
)
def test_texts_that_may_differ_in_meaning_are_not_near(pair):
    assert near(Index.build(pair, RECIPE), 0) == [0]


@pytest.mark.parametrize("text", ["", "image"])
def test_a_copy_has_the_same_text_and_the_same_vector(text):
    vectors = np.vstack([VECTORS, VECTORS[3], VECTORS[3] + 1e-3, VECTORS[3]])
    index = Index.build([text] * 42 + ["other"], RECIPE, vectors)
    assert len(set(index.digests) - {BLANK_DIGEST}) == 42
    assert np.flatnonzero(index.copies(np.array([3]))).tolist() == [3, 40]
    assert near(index, 41) == [3, 40, 41]
    assert len(set(index.rows.copies.near_originals)) == 41


def test_own_vectors_leave_the_digests_of_distinct_texts_alone():
    sentences = [row["text"] for row in texts.documents(40)]
    index = Index.build(sentences, RECIPE, VECTORS)
    assert index.digests.tolist() == [text_digest(text) for text in sentences]


def test_a_blank_text_stays_blank_with_an_encoders_vector_or_zeros():
    encoded = Index.build(["", "...", "a"], RECIPE, {"encoder": VECTORS[:3]})
    zeros = Index.build(["", "...", "a"], RECIPE, VECTORS[:3] * [[0], [0], [1]])
    for index in encoded, zeros:
        assert (index.digests == BLANK_DIGEST).tolist() == [True, True, False]


def test_texts_that_differ_in_punctuation_are_near_only_if_their_own_vectors_are_close():
    sentences = [f"text {n}" for n in range(40)] + ["Text 0.", "Text 1."]
    vectors = np.vstack([VECTORS, VECTORS[0] + 0.3 * VECTORS[9], -VECTORS[1]])
    index = Index.build(sentences, RECIPE, vectors)
    assert (near(index, 0), near(index, 1)) == ([0, 40], [1])


def test_vectors_that_share_a_large_offset_are_not_near():
    index = Index.build([""] * 40, RECIPE, VECTORS + 300)
    assert len(set(index.rows.copies.near_originals)) == 40


def test_a_slow_drift_is_not_one_group():
    angles = np.linspace(0, 3, 1000)
    frames = np.column_stack([np.cos(angles), np.sin(angles)]).astype("f")
    groups = Index.build([""] * 1000, RECIPE, frames).rows.copies.near_originals
    assert 50 < len(set(groups)) < 500


def test_shards_and_later_documents_have_the_copies_of_one_build():
    sentences = ["image"] * 20 + [""] * 10 + [f"text {n}" for n in range(10)]
    sentences += ["image", "", "Text 9.", "text 8", "new", "new"]
    vectors = np.vstack([VECTORS, VECTORS[5], VECTORS[25] + 1e-3, VECTORS[39], VECTORS[:3]])
    whole = Index.build(sentences, RECIPE, vectors)

    def shards(*parts):
        return Shards([TokenisedTexts.of(sentences[part], vectors[part]) for part in parts])

    first = shards(slice(0, 7), slice(7, 7), slice(7, 40))
    base = Index.learn(first, RECIPE).extended(first)
    layered = base.extended(shards(slice(40, None)))

    assert layered.digests.tolist() == whole.digests.tolist()
    assert layered.digests[:40].tolist() == base.digests.tolist()
    assert base.digests_of(sentences[40:], vectors[40:]).tolist() == whole.digests[40:].tolist()
    expected = [[5, 40], [25, 41], [39, 42], [43], [44], [45]]
    for index in whole, layered:
        assert [near(index, row) for row in range(40, 46)] == expected


def test_a_near_copy_of_a_spared_text_is_taken_in_its_place():
    model = texts.model(["a film", "A film.", "a book"])
    context = Context(spared=np.array([0]))
    for seed in range(5):
        assert select(model, np.arange(3), 3, "random", seed=seed, context=context).rows[2] == 0


@pytest.fixture(scope="module", params=["", "An image"])
def pictures(request):
    classes = {row: row % 2 for row in range(20)}
    sentences = [request.param] * 300
    model = texts.model(sentences, classes, vectors=texts.pictures(300), preset="default")
    return model, request.param


@pytest.mark.parametrize("propagate", [False, True])
def test_vectors_alone_are_classified(pictures, propagate):
    model, _ = pictures
    pool = texts.pool(model)
    assert np.mean(model.predict(pool, propagate=propagate).argmax(axis=1) == pool % 2) > 0.9


@pytest.mark.parametrize("strategy", streams.STRATEGY_NAMES)
def test_a_stream_scores_vectors_alone(pictures, strategy):
    model, text = pictures
    vectors = texts.pictures(200, seed=1)
    features = model.index.features_of([text] * 200, vectors)
    scores = streams.scores(model, features, strategy, Options())
    is_unclear = abs(vectors[:, 0]) < 1
    assert scores[is_unclear].mean() > 1.5 * scores[~is_unclear].mean()


def test_vectors_alone_have_no_words_to_ask_about_or_to_explain_by(pictures):
    model, text = pictures
    assert word_queries.propose(model, 10, ()) == []
    assert explanation.class_words(model, texts.pool(model)) == [[], []]
    for column in 0, 1:
        vector = texts.pictures(1)[0]
        assert explanation.telling_words(model, text, vector, column, propagate=False) == []


def test_the_audit_draws_from_vectors_alone(pictures):
    digests = pictures[0].index.digests
    keys = sampling_plan.random_keys(digests, "audit")
    assert 0.1 < np.mean(keys < 0.2) < 0.3
    assert len(sampling_plan.first_drawn(np.arange(300), digests, keys, 30)) == 30
