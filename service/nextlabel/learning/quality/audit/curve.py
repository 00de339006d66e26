"""The learning curve: models of the first so many labels, each compared with the current one.

Nothing is recorded along the way, so a corrected label corrects the curve's past too.
"""

from dataclasses import dataclass, replace

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.models.model import Model
from nextlabel.learning.quality import evaluation
from nextlabel.learning.quality.audit.cross_validation import Refit
from nextlabel.learning.quality.audit.survey import Survey
from nextlabel.learning.quality.evaluation import Interval, Predicted

_POINTS = 8
_POINTS_WITH_MANY_CLASSES = 4


@dataclass(frozen=True)
class Point:
    labels: int
    accuracy: Interval | None
    changed: float
    gain: float


@dataclass(frozen=True)
class Curve:
    points: list[Point]


def of(
    last: Model, refit: Refit, order: Ints, survey: Survey, unseen: Ints, *, propagate: bool
) -> Curve:
    """`order` has the positions of the labels, oldest first. `unseen` rows compare the models."""
    if not last.has_opinion:
        return Curve([])
    of_unseen, of_survey = last.index.features(unseen), last.index.features_as_new(survey.rows)
    latest = Predicted.of_features(last, of_unseen, propagate=propagate)

    def point(size: int, model: Model, surveyed: Floats) -> Point:
        then = Predicted.of_features(model, of_unseen, propagate=propagate)
        accuracy = accuracy_of(model, survey, surveyed, is_last=model is last)
        return Point(size, accuracy, *evaluation.gain(last, latest, then))

    def earlier_point(size: int) -> Point:
        model = replace(refit(np.sort(unmeasured[:size]), last.recipe), cut=last.cut)
        return point(size, model, model.predict_new(of_survey, propagate=propagate))

    # Earlier models go without the labels that measure them, which saves cross-validating each.
    unmeasured = order[~np.isin(last.labels.rows[order], survey.rows)]
    n = len(order)
    n_points = _POINTS_WITH_MANY_CLASSES if last.task.has_many_classes else _POINTS
    sizes = {min(n * step // n_points, len(unmeasured)) for step in range(1, n_points)} - {0, n}
    return Curve([*map(earlier_point, sorted(sizes)), point(n, last, survey.as_new)])


def accuracy_of(
    model: Model, survey: Survey, surveyed: Floats, *, is_last: bool
) -> Interval | None:
    """`surveyed` has the model's probabilities for the survey's labels."""
    if not survey.is_enough:
        return None
    predicted = Predicted.from_probabilities(model, surveyed)
    is_right = (predicted.chosen == survey.truth).all(axis=1)
    # A test set is the user's choice, and may be unlike the pool.
    if survey.is_test.any() or not is_last:
        return evaluation.weighted_wilson(is_right, survey.weights)
    usual = Predicted.from_probabilities(model, survey.pool).confidence
    return evaluation.accuracy(is_right, predicted.confidence, usual, survey.weights)
