"""Whether a model beats always giving the commonest label, and how much of each class it finds.

An audit holds too few documents of a rare class to tell, and there may be none. So the whole corpus
is counted: labelled documents by cross-validation, and the rest by the model's own probabilities.
Neither part would do alone, as a strategy takes the hard documents and leaves the easy ones.
"""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.models.model import Model
from nextlabel.learning.quality import evaluation
from nextlabel.learning.quality.audit.cross_validation import CrossValidation, Refit
from nextlabel.learning.quality.evaluation import Predicted


@dataclass(frozen=True)
class Skill:
    """These are rough, with no interval. They can tell a useless model from a useful one."""

    accuracy: float
    baseline: float
    commonest: list[int]  # the columns of the commonest label's classes
    recalls: list[float]  # of each class


def of(model: Model, refit: Refit, *, propagate: bool) -> Skill:
    """The model has labels, and some documents have none."""
    truth = model.labels.meant()
    crossed = CrossValidation.of(model, refit, np.arange(len(truth)), propagate=propagate)
    chosen = model.decide(crossed.as_new)
    some = evaluation.sample(model, np.arange(len(model.index)))
    rest = Predicted.of_features(model, model.index.features_as_new(some), propagate=propagate)
    scale = (len(model.index) - len(truth)) / len(some)

    def total(of_labelled: Mask, of_rest: Floats) -> Floats:
        summed: Floats = of_labelled.sum(axis=0) + scale * of_rest.sum(axis=0, dtype=float)
        return summed

    def accuracy(for_labelled: Mask, for_rest: Mask) -> float:
        is_right = (for_labelled == truth).all(axis=1)
        chances = model.confidence(rest.probabilities, for_rest)
        return float(total(is_right, chances)) / len(model.index)

    weights = np.repeat([1, scale], [len(truth), len(some)])
    commonest = evaluation.commonest(np.vstack([truth, rest.chosen]), weights)
    found = total(truth & chosen, rest.probabilities * rest.chosen)
    return Skill(
        accuracy=accuracy(chosen, rest.chosen),
        baseline=accuracy(commonest, np.broadcast_to(commonest, rest.chosen.shape)),
        commonest=np.flatnonzero(commonest).tolist(),
        recalls=(found / total(truth, rest.probabilities).clip(min=1)).tolist(),
    )
