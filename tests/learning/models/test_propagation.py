import numpy as np
import pytest

from nextlabel.learning import arrays
from nextlabel.learning.models import lexicon
from tests.support import texts


def dense_graph(model, by_idf=False):
    words = model.index.vocabulary.unigrams
    w = texts.features(model.index).terms.toarray()[:, : len(words)].astype(float)
    if by_idf:
        w *= 1 + np.log((1 + len(w)) / (1 + w.sum(axis=0)))
    return w / np.sqrt(np.outer(w.sum(axis=1), w.sum(axis=0)))


def document_priors(model):
    priors = model.predict(np.arange(len(model.index))).astype(float)
    priors[model.labels.rows] = model.labels.targets.toarray()
    return priors


@pytest.mark.parametrize("alpha", [0, 0.5, 0.85, 0.99])
@pytest.mark.parametrize("weight", ["binary", "idf"])
def test_it_equals_a_dense_solve(alpha, weight):
    n_words = len(texts.topic_model().index.vocabulary.unigrams)
    f0 = np.random.default_rng(0).dirichlet(np.ones(3), n_words).astype(np.float32)
    model = texts.topic_model(priors=f0, alpha=alpha, edge_weight=weight)
    w = dense_graph(model, weight == "idf")
    i0 = document_priors(model)

    scores = np.linalg.solve(np.eye(40) - alpha**2 * w @ w.T, (1 - alpha) * (i0 + alpha * w @ f0))

    expected = scores / scores.sum(axis=1, keepdims=True)
    assert model.predict(np.arange(40), propagate=True) == pytest.approx(expected, abs=1e-5)


def test_it_is_where_the_papers_algorithm_1_ends():
    model = texts.topic_model()
    w = dense_graph(model)
    i0 = document_priors(model)
    alpha = model.recipe.alpha
    f0 = np.full((w.shape[1], 3), 1 / 3)
    i, f = i0, f0
    for _ in range(300):
        f, i = alpha * w.T @ i + (1 - alpha) * f0, alpha * w @ f + (1 - alpha) * i0
    assert model.propagation().scores == pytest.approx(f, abs=1e-5)


def test_working_in_blocks_changes_nothing(monkeypatch):
    whole = texts.topic_model().propagation().scores
    monkeypatch.setattr(arrays, "BLOCK_CELLS", 20)
    assert texts.topic_model().propagation().scores == pytest.approx(whole, abs=1e-5)


def test_a_label_travels_to_a_text_that_shares_no_word_with_it():
    model = texts.model(
        ["apple", "stone", "apple pear", "stone rock", "pear", "rock"], {0: 0, 1: 1}
    )
    assert model.predict(np.array([4]))[0] == pytest.approx([0.5, 0.5])
    pear, rock = model.predict(np.array([4, 5]), propagate=True)
    assert pear[0] > 0.51
    assert rock[1] > 0.51


def test_a_document_with_no_edge_keeps_its_prior():
    model = texts.model(["good", "good too", "bad", "?!"], {0: 0, 1: 0, 2: 1})
    alone = np.array([3])
    assert model.predict(alone, propagate=True) == pytest.approx(model.predict(alone))


@pytest.mark.parametrize("propagate", [False, True])
def test_a_new_text_gets_what_the_same_text_in_the_corpus_gets(propagate):
    model = texts.topic_model(edge_weight="idf")
    text = texts.documents(40, 3)[30]["text"]
    known = model.predict(np.array([30]), propagate=propagate)
    assert model.predict_new(model.index.features_of([text]), propagate=propagate) == pytest.approx(
        known
    )


def priors(sentences, entries, n_classes=2, carried=None):
    vocabulary = texts.model(sentences).index.vocabulary
    found = lexicon.word_priors(vocabulary, n_classes, entries, carried)
    return dict(zip(vocabulary.unigrams, found.tolist(), strict=True))


def test_word_priors_come_from_the_lexicon_then_the_last_round():
    carried = {"good": np.array([0, 1]), "plot": np.array([0.25, 0.75])}
    found = priors(
        ["good fine plot film"], {"Good": [0], "fine": [0, 1], "absent": [1]}, 2, carried
    )
    assert found == {"good": [1, 0], "fine": [0.5, 0.5], "plot": [0.25, 0.75], "film": [0.5, 0.5]}


def test_a_negated_word_takes_the_other_of_two_classes():
    assert priors(["good. not good"], {"good": [0]})["NOT_good"] == [0, 1]
    assert priors(["good. not good"], {"good": [0]}, 4)["NOT_good"] == [0.25] * 4


def test_a_negated_entry_is_about_the_negated_word_alone():
    found = priors(["good. not good. never"], {"not good": [1], "never": [1]})
    assert found == {"good": [0.5, 0.5], "not": [0.5, 0.5], "NOT_good": [0, 1], "never": [0, 1]}


def test_an_entry_of_several_tokens_is_shared_among_them():
    assert priors(["好吃"], {"好吃": [0]}) == {"好": [0.75, 0.25], "吃": [0.75, 0.25]}


def test_vader_is_read_from_its_package():
    words = lexicon.vader()
    assert (words["lovely"], words["terrible"]) == (True, False)
    assert ":)" not in words
