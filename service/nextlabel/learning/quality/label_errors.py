"""Which labels are likeliest to be wrong: those that the other labels speak against."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.recipe import Recipe
from nextlabel.learning.quality.evaluation import Predicted

_FOLDS = 10
_CAUTION = 5  # times the usual penalty, so that one wrong label does not cast doubt on its like


@dataclass(frozen=True)
class Doubts:
    """The labels that a model which had not seen them would not give, the worst first."""

    rows: Ints
    scores: Floats
    suggested: Sparse
    confidence: Floats


def find(model: Model, refit: Callable[[Ints, Recipe], Model]) -> Doubts:
    """By cross-validation. `refit` takes the positions of the labels to learn from."""
    labels, n = model.labels, len(model.labels.rows)
    folds = np.random.default_rng(0).permutation(n) % _FOLDS
    recipe = replace(model.recipe, c=model.recipe.c / _CAUTION)
    scores, confidence = np.zeros(n), np.zeros(n)
    suggested = np.zeros((n, model.task.n_classes), bool)
    for fold in range(min(n, _FOLDS)):
        left_out, blind = (
            np.flatnonzero(folds == fold),
            refit(np.flatnonzero(folds != fold), recipe),
        )
        if blind.is_informed:
            said, given = Predicted.of(blind, labels.rows[left_out]), labels[left_out].meant()
            suggested[left_out], confidence[left_out] = said.chosen, said.confidence
            support = blind.confidence(said.probabilities, given)
            scores[left_out] = (
                (1 - support) * (said.confidence > support) * (said.chosen != given).any(axis=1)
            )
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]
    return Doubts(labels.rows[order], scores[order], Sparse(suggested[order]), confidence[order])
