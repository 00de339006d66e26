"""Finding the documents of one class, as in literature screening: offer the likeliest first.

The classifier aims to be right about most documents, and a search is judged by its last few
finds. So the search has rankers of its own, which count a miss as far worse than a false alarm.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from nextlabel.learning.arrays import Floats, Mask, evenly_spaced
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.model import Model
from nextlabel.learning.selection.strategies.base import Picks, Request

C = 0.2
EMPHASIS = 10  # the weight of the target's labels together, against that of all the others


def relevant(request: Request) -> Picks:
    """One ranker has only the words, to follow a narrow subject; one has every view."""
    model, target, index = request.model, request.options.target, request.model.index
    column, labels = rarest(model) if target is None else target, model.labels
    is_target = model.task.meant(labels.targets)[:, column]

    def words(model: Model, features: Features) -> Features:
        return model.index.apart(features)["words"]

    def standings(view: Callable[[Model, Features], Features]) -> Floats:
        rank = ranker(view(model, index.features(labels.rows)), is_target)
        return _standard(model.score(request.rows, lambda model, x: rank(view(model, x))))

    scores: Floats
    if is_target.any() and not is_target.all():
        scores = (standings(words) + standings(lambda _, features: features)) / 2
    else:
        scores = _standard(model.score(request.rows, lambda m, x: m.predict_new(x)[:, column]))
    return request.best(special.expit(scores))


def ranker(features: Features, is_target: Mask) -> Callable[[Features], Floats]:
    """A linear support vector machine, with the squared hinge loss."""
    features = features.keep_columns(columns := features.used_columns())
    signs = np.where(is_target, 1, -1)
    weights = np.where(is_target, EMPHASIS / is_target.mean(), 1 / (1 - is_target.mean()))
    weights *= C / weights.mean()

    def loss(point: Floats) -> tuple[float, Floats]:
        shortfalls = (1 - signs * ((features @ point[:-1]) + point[-1])).clip(min=0)
        pulls = -2 * weights * shortfalls * signs
        gradient = np.append(features.transpose_dot(pulls[:, None]), pulls.sum())
        return point @ point / 2 + weights @ shortfalls**2, point + gradient

    start = np.zeros(len(columns) + features.dense.shape[1] + 1)
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    return lambda others: others.keep_columns(columns) @ found[:-1] + found[-1]


def _standard(scores: Floats) -> Floats:
    standard: Floats = (scores.astype(float) - scores.mean()) / (scores.std() + 1e-9)
    return standard


def rarest(model: Model) -> int:
    """The class that is predicted least. Its labels would not do: a search for it adds to them."""
    return int(np.argmin(model.predict(evenly_spaced(len(model.index), 2000)).sum(axis=0)))
