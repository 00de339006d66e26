"""Finding the documents of one class, as in literature screening: offer the likeliest first.

The classifier aims to be right about most documents, and a search is judged by its last few
finds. So the search has rankers of its own, which count a miss as far worse than a false alarm.
"""

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Ints, Mask, evenly_spaced
from nextlabel.learning.convergence import warn_unless
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.index import Index
from nextlabel.learning.models.model import Model
from nextlabel.learning.selection.strategies.base import Picks, Request, Scorer

C = 0.2
EMPHASIS = 10  # the weight of the target's labels together, against that of all the others
_MOST_ITERATIONS = 1000


def relevant(request: Request) -> Picks:
    model = request.model
    target = rarest(model) if request.options.target is None else request.options.target
    is_target = model.labels.meant()[:, target]
    if is_target.all() or not is_target.any():  # there is nothing to train a ranker on
        scores = request.classifier_scores(lambda predictor, x: predictor.predict_new(x)[:, target])
        return request.best(special.expit(_standardised(scores)))

    scores = ranking(model.index, model.labels.rows, is_target, request.rows)
    return request.best(special.expit(scores))


def ranking(index: Index, labelled: Ints, is_target: Mask, rows: Ints) -> Floats:
    """(rows,): scores, learnt from the `labelled` rows, that can be compared only with each other.

    One ranker has only the words, to follow a narrow subject; the other has every view.
    """
    layout = index.layout
    features = index.features(labelled)
    rank_words = ranker(layout.apart(features)["words"], is_target)
    by_words = index.map_features(rows, lambda x: rank_words(layout.apart(x)["words"]), width=1)
    by_all_views = index.map_features(rows, ranker(features, is_target), width=1)
    return (_standardised(by_words) + _standardised(by_all_views)) / 2


def ranker(features: Features, is_target: Mask) -> Scorer:
    """A linear support vector machine. `is_target` is (labels,), with both values in it."""
    from sklearn.svm import LinearSVC  # slow to import

    columns = features.used_columns()
    matrix = features.keep_columns(columns).to_matrix()
    if not matrix.shape[1]:  # no labelled text has a known word
        return lambda others: np.zeros(len(others))
    weights = np.where(is_target, EMPHASIS / is_target.mean(), 1 / (1 - is_target.mean()))
    svm = LinearSVC(C=C, dual=False, tol=1e-5, max_iter=_MOST_ITERATIONS, random_state=0)
    svm.fit(matrix, is_target, sample_weight=weights / weights.mean())
    warn_unless(svm.n_iter_ < _MOST_ITERATIONS, "the ranking of `relevant`")
    coefficients, intercept = svm.coef_.T, svm.intercept_[0]
    return lambda others: others.dot_at(columns, coefficients)[:, 0] + intercept


def _standardised(scores: Floats) -> Floats:
    scores = scores.astype(float)  # or rounding would give equal scores a spread
    standard: Floats = (scores - scores.mean()) / (scores.std() + 1e-9)
    return standard


def rarest(model: Model) -> int:
    """The class that is predicted least. Its labels would not do: a search for it adds to them."""
    return int(np.argmin(model.predict(evenly_spaced(len(model.index), 2000)).sum(axis=0)))
