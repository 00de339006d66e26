"""A shortlist's updates, against a Gaussian process that is solved afresh."""

import numpy as np
import pytest

from nextlabel.learning import Index, Labels, Model, Recipe, Task
from nextlabel.learning.arrays import indicators
from nextlabel.learning.selection.shortlist import Shortlist
from nextlabel.learning.selection.strategies import variance
from tests.support import texts

N_EARLY, N_DOCUMENTS = 60, 400


@pytest.fixture(scope="module", params=["single", "multi"])
def project(request):
    """The model of the early labels, and every document's label."""
    topics, is_multi = list(texts.TOPICS), request.param == "multi"
    rows = texts.tagged(N_DOCUMENTS) if is_multi else texts.blurred(N_DOCUMENTS)
    given = [row["labels"] if is_multi else [row["label"]] for row in rows]
    targets = indicators([sorted(map(topics.index, each)) for each in given], len(topics))
    truth = Labels(Task(len(topics), is_multi), np.arange(N_DOCUMENTS), targets)
    index = Index.build([row["text"] for row in rows], Recipe.of())
    return Model.fit(index, Recipe.of(), truth[np.arange(N_EARLY)]), truth


def solved(model, truth, labelled):
    """Every document's logits and their covariance, with the model's views and calibration."""
    gaussian = model.classifier.gaussian
    features = model.weighting(texts.features(model.index)).to_matrix().toarray().astype(float)
    prior = features @ features.T + gaussian.intercept
    noisy = prior[np.ix_(labelled, labelled)] + gaussian.noise * np.eye(len(labelled))
    gain = prior[:, labelled] @ np.linalg.inv(noisy)
    base_rate = model.task.kind.base_rate(model.task.n_classes)
    scores = base_rate + gain @ (truth[labelled].meant() - base_rate)
    return gaussian.origin + gaussian.step * scores, prior - gain @ prior[labelled]


def test_labels_change_its_logits_as_they_would_the_ridges(project):
    model, truth = project
    recent = np.arange(290, 310)  # of which half are outside its pool
    rows = np.arange(200, 350)
    shortlist = Shortlist.of(model, np.arange(300)).including(model, rows)

    expected, _ = solved(model, truth, np.r_[:N_EARLY, recent])
    assert shortlist.logits_after(model, truth[recent], rows) == pytest.approx(
        expected[rows], abs=0.01
    )
    assert abs(model.logits(rows) - expected[rows]).max() > 0.5


def test_its_pick_most_lowers_the_variance_of_the_doubtful(project):
    model, truth = project
    shortlist = Shortlist.of(model, np.arange(N_DOCUMENTS))
    recent, pending, rows = np.split(shortlist.rows, [15, 20])

    logits, _ = solved(model, truth, np.r_[:N_EARLY, recent])
    _, covariance = solved(model, truth, np.r_[:N_EARLY, recent, pending])
    covariance = covariance[np.ix_(rows, rows)]
    gaps = model.task.kind.decision_gaps(logits[rows], model.classifier.threshold)
    doubts = np.exp(-gaps / shortlist.typical_gap)
    gains = covariance**2 @ doubts / (covariance.diagonal() + variance.NOISE)

    picks, scores = shortlist.select(model, truth[recent], pending, rows, 1)
    assert picks.tolist() == [rows[gains.argmax()]]
    assert scores == pytest.approx([gains.max()], rel=0.01)


def test_it_keeps_the_most_doubtful_of_the_pool(project, monkeypatch):
    monkeypatch.setattr(variance, "SHORTLIST", 30)
    model, _ = project
    pool = np.arange(N_EARLY, 300)
    gaps = model.task.kind.decision_gaps(model.logits(pool), model.classifier.threshold)
    assert set(Shortlist.of(model, np.arange(300)).rows) == set(pool[np.argsort(gaps)[:30]])


@pytest.mark.parametrize("n", [1, 5, 25, 100])
def test_batches_of_any_size_explore_at_the_same_rate(n):
    counts = np.array([1] * 20 + [80])
    due = [variance.exploring_due(counts, n_known, n) for n_known in range(300, 400, n)]
    assert sum(due) == 20
