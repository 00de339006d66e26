"""A loaded model as a classifier of scikit-learn. tests/slow/test_notebook.py adds pandas."""

import io
from functools import cache

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context, metrics
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.utils import estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from nextlabel import offline
from tests.support import texts

CLASSES = ["sport", "food", "space"]  # not sorted


def saved(model, classes):
    about = offline.About(corpus="c", version=1, classes=classes, embeddings=None, propagate=False)
    offline.save(file := io.BytesIO(), model, about)
    return file.getvalue()


@cache
def file_of(n_classes):
    return saved(texts.topic_model(topics=n_classes, preset="default"), CLASSES[:n_classes])


def examples(n_classes):
    """Texts and their labels, of which the model gets the first six wrong."""
    rows = texts.documents(30, n_classes, seed=1)
    labels = [row["label"] for row in rows]
    return [row["text"] for row in rows], labels[1:7] + labels[6:]


@pytest.fixture
def classifier():
    return offline.load(io.BytesIO(file_of(3)))


X, Y = examples(3)


def test_it_is_a_fitted_classifier(classifier):
    assert is_classifier(classifier)
    check_is_fitted(classifier)
    assert repr(classifier) == "Predictor(corpus='c', version=1)"
    assert classifier.score(X, Y) == 24 / 30
    assert classifier.score(X, Y, sample_weight=[4] * 6 + [1] * 24) == 0.5


def test_only_the_names_of_scikit_learn_have_its_order(classifier):
    assert classifier.classes == CLASSES
    assert classifier.classes_.tolist() == ["food", "space", "sport"]
    assert classifier.probabilities(["referee"]).argmax() == 0
    assert classifier.predict_proba(["referee"]).argmax() == 2


def test_predictions_are_a_list_unless_arrays_are_asked_for(classifier):
    assert classifier.predict(["referee", "soup"]) == ["sport", "food"]
    assert classifier.set_params(as_arrays=True).get_params() == {"as_arrays": True}
    assert (classifier.predict(["referee", "soup"]) == "food").tolist() == [False, True]
    with pytest.raises(ValueError, match="Invalid parameter 'C'"):
        classifier.set_params(C=1)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scorers_match_each_probability_to_its_class(n_classes):
    classifier = offline.load(io.BytesIO(file_of(n_classes)))
    new, labels = examples(n_classes)
    probabilities = classifier.probabilities(new)
    truth = np.array(labels)[:, None] == classifier.classes

    def scored(name):
        return metrics.get_scorer(name)(classifier, new, labels)

    assert scored("accuracy") == 24 / 30
    assert scored("neg_log_loss") == pytest.approx(np.log(probabilities[truth]).mean(), abs=1e-5)
    area = scored("roc_auc" if n_classes == 2 else "roc_auc_ovr")
    assert area == pytest.approx(metrics.roc_auc_score(truth, probabilities))


def test_cross_validation_and_pipelines_leave_it_as_it_is(classifier):
    expected = classifier.predict(X)
    assert cross_val_score(classifier, X, Y, cv=2, error_score="raise").mean() == 24 / 30
    assert cross_val_predict(classifier, X, Y, cv=2).tolist() == expected

    records = [{"body": text} for text in X]
    bodies = FunctionTransformer(lambda records: [record["body"] for record in records])
    pipeline = make_pipeline(bodies, classifier)
    assert pipeline.predict(records) == expected
    assert clone(pipeline).fit(records, Y[::-1]).score(records, Y) == 24 / 30
    assert "Predictor" in estimator_html_repr(pipeline)
    with config_context(enable_metadata_routing=True):
        assert pipeline.score(records, Y, sample_weight=[4] * 6 + [1] * 24) == 0.5


@pytest.mark.parametrize("wrap", [FrozenEstimator, lambda classifier: classifier])
def test_it_can_be_calibrated(classifier, wrap):
    calibrated = CalibratedClassifierCV(wrap(classifier), cv=2).fit(X, Y)
    assert calibrated.predict(["referee coach", "garlic soup"]).tolist() == ["sport", "food"]


def test_a_clone_and_a_pickle_are_fitted_and_have_their_own_parameters(classifier, tmp_path):
    joblib.dump(classifier.set_params(as_arrays=True), tmp_path / "pickle")
    for copy in clone(classifier), joblib.load(tmp_path / "pickle"):
        assert copy.as_arrays
        np.testing.assert_array_equal(copy.predict_proba(X), classifier.predict_proba(X))
        copy.set_params(as_arrays=False)
        assert classifier.as_arrays


@pytest.mark.parametrize("form", [tuple, iter, np.array, lambda new: np.array(new)[:, None]])
def test_texts_come_in_any_form(classifier, form):
    assert classifier.predict(form(X)) == classifier.predict(X)
    assert classifier.predict_proba(form([])).shape == (0, 3)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ("soup", TypeError, "a list of texts"),
        (None, TypeError, "a list of texts"),
        (["soup", None], TypeError, "position 1 is None"),
        (["soup", np.nan], TypeError, "position 1 is nan"),
        ([b"soup"], TypeError, "position 0 is b'soup'"),
        (np.arange(3), TypeError, "position 0 is 0"),
        (np.array([["soup", "goal"]]), ValueError, r"one column of texts.*\(1, 2\)"),
    ],
)
def test_anything_else_is_refused(classifier, given, error, message):
    with pytest.raises(error, match=message):
        classifier.predict(given)


def test_labels_that_cannot_be_scored_are_refused(classifier):
    with pytest.raises(TypeError, match="label at position 0 is 1"):
        classifier.score(["soup"], [1])
    with pytest.raises(ValueError, match="30 texts and 1 labels"):
        classifier.score(X, ["food"])


def test_several_labels_are_a_table_of_0_and_1():
    file = saved(texts.tagged_model(), CLASSES)
    classifier = offline.load(io.BytesIO(file), as_arrays=True)
    rows = texts.tagged(100)[60:]
    new, labels = [row["text"] for row in rows], [row["labels"] for row in rows]
    labels[0] = CLASSES  # which no text has
    binarizer = MultiLabelBinarizer().fit(labels)
    truth = binarizer.transform(labels)

    predicted = binarizer.transform(offline.load(io.BytesIO(file)).predict(new))
    np.testing.assert_array_equal(classifier.predict(new), predicted)
    accuracy = metrics.accuracy_score(truth, predicted)
    assert 0.5 < accuracy < 1
    for form in labels, truth, truth.tolist(), sparse.csr_array(truth):
        assert classifier.score(new, form) == accuracy
    for scoring in "f1_macro", "roc_auc", "average_precision":
        assert cross_val_score(classifier, new, truth, cv=2, scoring=scoring).min() > 0.8
    with pytest.raises(ValueError, match="the 3 columns of `classes_`"):
        classifier.score(new, truth[:, :2])
    with pytest.raises(TypeError, match="a list of labels for each text"):
        classifier.score(["soup"], ["food"])


def test_an_array_of_vectors_may_stand_in_the_place_of_the_texts():
    labels = {row: row % 2 for row in range(20)}
    model = texts.model([""] * 60, labels, vectors=texts.pictures(60), preset="default")
    classifier = offline.load(io.BytesIO(saved(model, ["dog", "cat"])))
    new = texts.pictures(20, seed=1)
    assert classifier.predict(new) == classifier.predict(vectors=new)
    assert cross_val_score(classifier, new, ["dog", "cat"] * 10, cv=2).mean() > 0.8
    new[3, 0] = np.nan
    with pytest.raises(ValueError, match="vector at position 3 has a missing"):
        classifier.predict(new)
