"""What is done otherwise with hundreds of classes gives the same answers."""

import io

import numpy as np
import pytest

from nextlabel import offline
from nextlabel.learning import Model
from nextlabel.learning.arrays import indicators
from nextlabel.learning.models import kernel, training
from nextlabel.learning.models.classifier import TrainedClassifier
from nextlabel.learning.models.default import ridge
from nextlabel.learning.quality import explanation
from nextlabel.learning.quality.labels import label_errors
from nextlabel.store.cache.packing import pack, unpack
from tests.support import texts

N_CLASSES = 210
SENTENCES = [row["text"] for row in texts.many_classes(700, N_CLASSES)]
CLASSES = {row: row % N_CLASSES for row in range(630)}
EVERY = np.arange(700)


@pytest.fixture(scope="module")
def model():
    return texts.model(SENTENCES, CLASSES, N_CLASSES, preset="default")


def refitted(model):
    return Model.fit(model.index, model.recipe, model.labels)


def test_the_direct_solution_equals_the_iterative_one(model, monkeypatch):
    assert len(CLASSES) > ridge.EXACT
    assert kernel.suits(len(CLASSES), model.task)
    monkeypatch.setattr(kernel, "MOST_LABELS", 0)
    assert refitted(model).logits(EVERY) == pytest.approx(model.logits(EVERY), abs=0.05)


def test_copies_with_almost_no_penalty_can_be_solved_for():
    copies = texts.model(SENTENCES[:7] * 100, CLASSES, N_CLASSES, preset="default", c=1e6)
    assert (copies.predict(np.arange(7)).argmax(axis=1) % 7).tolist() == list(range(7))


@pytest.mark.parametrize("most_labels", [kernel.MOST_LABELS, 0], ids=["direct", "iterative"])
def test_the_first_class_does_not_collect_the_rounding_errors(most_labels, monkeypatch):
    monkeypatch.setattr(kernel, "MOST_LABELS", most_labels)
    copies = texts.model(SENTENCES[:7] * 100, CLASSES, N_CLASSES, preset="default", c=1000)
    scores = ridge.fitted_values(copies.logits(np.arange(7)), copies.classifier.gaussian)

    # The labels of each text's copies are spread evenly over 30 classes.
    is_given = np.arange(N_CLASSES) % 7 == np.arange(7)[:, None]
    errors = np.abs(scores - is_given / 30)
    assert errors[:, 0].max() < 2 * errors[:, 1:].max()


def test_dual_weights_give_the_same_logits_words_and_file(model, monkeypatch):
    monkeypatch.setattr(training, "MOST_WEIGHTS", 0)
    monkeypatch.setattr("nextlabel.learning.arrays.BLOCK_CELLS", 200_000)
    dual = refitted(model)
    assert dual.classifier.weights.shape == (len(CLASSES), N_CLASSES)

    cached = unpack(pack(dual.classifier), TrainedClassifier)
    for rows in EVERY, EVERY[:1], EVERY[:0]:
        logits = cached.logits(model.index.features(rows))
        np.testing.assert_allclose(logits, model.logits(rows), atol=1e-3)
    assert explanation.class_words(dual, EVERY) == explanation.class_words(model, EVERY)

    names = [f"c{column}" for column in range(N_CLASSES)]
    about = offline.About(corpus="c", version=1, classes=names, embeddings=None, propagate=False)
    file = io.BytesIO()
    offline.save(file, dual, about)
    file.seek(0)
    loaded = offline.load(file).probabilities(SENTENCES[-20:])
    np.testing.assert_allclose(loaded, model.predict(EVERY[-20:]), atol=1e-3)


def test_three_fits_find_the_wrong_labels():
    wrong = {5: 100, 300: 7, 620: 33}
    model = texts.model(SENTENCES, CLASSES | wrong, N_CLASSES, preset="default")
    learnt = []

    def fit(positions):
        learnt.append(model.labels[positions])
        return Model.fit(model.index, label_errors.cautious(model.recipe), learnt[-1])

    n = len(model.labels.rows)
    one_annotator = np.zeros(n, int), indicators([[]] * n, 1), np.zeros(n, bool)
    origins = label_errors.Origins(model.labels, *one_annotator)
    checks = label_errors.cross_check(model.labels, model.labels.meant(), fit)
    doubts = label_errors.doubts(model.labels, checks, origins, model.recipe)

    assert set(doubts.rows[:3]) == set(wrong)
    assert len(learnt) == 3
    assert all(labels.targets.sum(axis=0).min() > 0 for labels in learnt)
