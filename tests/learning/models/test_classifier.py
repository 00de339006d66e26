import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.support import texts


@pytest.mark.parametrize(("topics", "c"), [(2, 0.15), (3, 0.15), (4, 5.0)])
def test_it_equals_scikit_learns_logistic_regression(topics, c):
    model = texts.topic_model(80, labelled=31, topics=topics, c=c)
    # The last column stands for the intercept, which has a penalty of its own.
    design = np.hstack([texts.features(model.index).terms.toarray(), np.full((80, 1), c**-0.5)])
    # With two classes scikit-learn fits the difference of two weights, whose variance is double.
    peer = LogisticRegression(C=2 * c if topics == 2 else c, fit_intercept=False, tol=1e-8)
    peer.fit(design[model.labels.rows], model.labels.targets.indices)
    assert model.predict(np.arange(80)) == pytest.approx(peer.predict_proba(design), abs=2e-3)


def test_no_labels_give_uniform_probabilities():
    assert texts.model(["a b", "c"], n_classes=4).predict(np.arange(2)).tolist() == [[0.25] * 4] * 2


def test_a_class_without_labels_keeps_a_small_probability():
    model = texts.model(["good", "bad", "so so"], {0: 2, 1: 0}, n_classes=3, c=10)
    good, bad, _ = model.predict(np.arange(3))
    assert (good.argmax(), bad.argmax()) == (2, 0)
    assert 0 < good[1] < 1 / 3
