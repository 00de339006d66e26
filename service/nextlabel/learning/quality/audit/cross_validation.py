"""Predictions for labelled documents, each by a model that has not learnt from its label."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.recipe import Recipe
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.learning.task import Task

Refit: TypeAlias = Callable[[Ints, Recipe], Model]  # from only the labels at these positions

_FOLDS = 5
_FOLDS_WITH_MANY_CLASSES = 2


@dataclass(frozen=True)
class CrossValidation:
    positions: Ints  # among the model's labels
    as_new: Floats  # (positions, classes): probabilities, as if no teacher had answered
    as_is: Floats  # (positions, classes): the same with any answers

    @classmethod
    def of(cls, model: Model, refit: Refit, positions: Ints, *, propagate: bool) -> Self:
        """Only the labels at `positions` are held out in turn. Every fold keeps the others."""
        rows = model.labels.rows[positions]
        n_folds = _FOLDS_WITH_MANY_CLASSES if model.task.has_many_classes else _FOLDS
        keys = sampling_plan.random_keys(model.index.digests[rows], "fold")
        folds = (n_folds * keys).astype(int)
        as_new, as_is = np.zeros((2, len(rows), model.task.n_classes), np.float32)
        for fold in np.unique(folds):
            is_left_out = folds == fold
            others = np.delete(np.arange(len(model.labels.rows)), positions[is_left_out])
            fitted = refit(others, model.recipe)
            predicted = as_new_and_as_is(fitted, rows[is_left_out], propagate=propagate)
            as_new[is_left_out], as_is[is_left_out] = predicted
        return cls(positions, as_new, as_is)

    @classmethod
    def empty(cls, task: Task) -> Self:
        return cls(np.zeros(0, int), *np.zeros((2, 0, task.n_classes), np.float32))

    def __getitem__(self, which: Mask) -> Self:
        return type(self)(self.positions[which], self.as_new[which], self.as_is[which])


def as_new_and_as_is(model: Model, rows: Ints, *, propagate: bool) -> tuple[Floats, Floats]:
    """Both (rows, classes): the probabilities without teachers' answers, and with them."""
    as_new = model.predict_new(model.index.features_as_new(rows), propagate=propagate)
    return as_new, model.predict(rows, propagate=propagate)
