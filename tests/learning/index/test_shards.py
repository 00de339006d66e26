"""How a corpus is cut, and when its documents came, changes no more than it must."""

import io
import pickle
from itertools import pairwise

import cloudpickle
import numpy as np
import pytest

from nextlabel.learning import Index, Labels, Model, Recipe, select
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.selection.strategies import STRATEGIES
from nextlabel.learning.text.tokens import TokenisedTexts
from tests.support import texts

TEXTS = [row["text"] for row in texts.blurred(700)]
EVERY = np.arange(len(TEXTS))
LABELS = Labels.of(EVERY[::11], EVERY[::11] % 3, 3)


def readings(*cuts, vectors=None):
    parts = [slice(*pair) for pair in pairwise(cuts)]
    return Shards(
        [TokenisedTexts.of(TEXTS[p], None if vectors is None else vectors[p]) for p in parts]
    )


@pytest.fixture(scope="module", params=["paper", "default", "default with vectors"])
def whole_and_cut(request):
    recipe = Recipe.of(request.param.split()[0])
    has_vectors = "vectors" in request.param
    vectors = np.random.default_rng(0).normal(size=(700, 8)).astype("f") if has_vectors else None
    parts = readings(0, 1, 300, 300, 520, 700, vectors=vectors)
    indexes = Index.build(TEXTS, recipe, vectors), Index.learn(parts, recipe).extended(parts)
    return [Model.fit(index, recipe, LABELS) for index in indexes]


@pytest.mark.parametrize("propagate", [False, True])
def test_shards_predict_as_one_matrix_does(whole_and_cut, propagate):
    rows = np.random.default_rng(0).integers(700, size=900)
    whole, cut = (model.predict(rows, propagate=propagate) for model in whole_and_cut)
    assert cut == pytest.approx(whole, abs=1e-3)


@pytest.mark.parametrize("pool", [EVERY, EVERY[::5]], ids=["most", "few"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_shards_select_as_one_matrix_does(whole_and_cut, strategy, pool):
    whole, cut = (select(model, pool, 10, strategy) for model in whole_and_cut)
    assert cut.scores == pytest.approx(whole.scores, rel=0.01, abs=1e-3)
    assert len(set(cut.rows) & set(whole.rows)) >= 9


def test_what_is_sent_to_the_shards_has_no_rows_and_no_vocabulary(whole_and_cut):
    index = whole_and_cut[0].index
    assert len(pickle.dumps(index.outline())) < len(pickle.dumps(index)) / 10


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_strategy_sends_a_model_or_its_documents(whole_and_cut, strategy, monkeypatch):
    class Inspector(cloudpickle.Pickler):
        def reducer_override(self, value):
            assert not isinstance(value, Model | Shard)
            return super().reducer_override(value)

    def inspected(shards, function, *arguments):
        Inspector(io.BytesIO()).dump(function)
        return collect(shards, function, *arguments)

    collect = Shards.collect
    monkeypatch.setattr(Shards, "collect", inspected)
    assert len(select(whole_and_cut[1], EVERY, 10, strategy).rows) == 10


def test_later_documents_get_the_rows_of_new_texts_and_count_as_copies():
    first = Index.build(TEXTS[:600], Recipe.of())
    index = first.extended(readings(600, 700)).extended(readings(5, 6))
    later, expected = index.features(EVERY[600:]), first.features_of(TEXTS[600:])
    assert later.dot_products(later) == pytest.approx(expected.dot_products(expected), abs=1e-5)
    assert np.flatnonzero(index.copies(np.array([700]))).tolist() == [5, 700]


def test_later_documents_leave_the_graph_normalised():
    """Propagation converges only because of this, however they crowd on a rare word."""
    first = Index.build([*TEXTS, *["quokka"] * 4], Recipe.of("paper"))
    index = first.extended(Shards([TokenisedTexts.of(["quokka"] * 70)]))
    edges = index.edges(np.arange(len(index))).toarray()
    assert np.linalg.norm(edges, 2) == pytest.approx(1, abs=1e-4)
