"""The loop replayed on texts whose classes are known, with the service's own learning code."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.index.index import Index
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.recipe import Recipe
from nextlabel.learning.selection.batch import select
from nextlabel.learning.selection.strategies import Options
from nextlabel.learning.task import Labels


@dataclass(frozen=True)
class Step:
    labels: int
    accuracy: float  # micro-F1, which is the same where a document has one class
    macro_f1: float
    calibration_error: float

    @staticmethod
    def of_likeliest(labels: int, probabilities: Floats, classes: Ints) -> "Step":
        """Where each row has one of the `classes`, and its likeliest is the guess."""
        each = np.eye(probabilities.shape[1], dtype=bool)
        return Step.of(labels, probabilities, each[probabilities.argmax(axis=1)], each[classes])

    @staticmethod
    def of(labels: int, probabilities: Floats, guesses: Mask, truth: Mask) -> "Step":
        """All three are rows × classes."""
        hits, claims, actual = (each.sum(axis=0) for each in (guesses & truth, guesses, truth))
        micro = 2 * hits.sum() / max(1, (claims + actual).sum())
        macro = (2 * hits[actual > 0] / (claims + actual)[actual > 0]).sum() / max(
            1, (actual > 0).sum()
        )
        # Expected calibration error of the likeliest class, over ten bins of equal width.
        confidence = probabilities.max(axis=1)
        right = truth[np.arange(len(truth)), probabilities.argmax(axis=1)]
        gaps = np.bincount(np.minimum(9, 10 * confidence).astype(int), confidence - right)
        return Step(labels, float(micro), float(macro), float(abs(gaps).sum() / len(truth)))


def split(n: int, seed: int) -> tuple[Ints, Ints]:
    """A fifth of the rows to test on, and the rest to choose from."""
    order = list(range(n))
    random.Random(seed).shuffle(order)
    return np.array(order[: n // 5]), np.array(order[n // 5 :])


def replay(
    index: Index,
    recipe: Recipe,
    truth: Labels,
    strategy: str,
    options: Options | None = None,
    *,
    seed: int,
    batch: int,
    rounds: int,
) -> Iterator[tuple[Step, Step]]:
    """From no labels, the test scores after each batch: the classifier's, and propagated.

    `truth` has every row, in order. The learner is told its task, and the labels that it selects.
    """
    test, pool = split(len(index), seed)
    model = Model.fit(index, recipe, truth[pool[:0]])
    for _ in range(rounds):
        chosen = select(model, pool, batch, strategy, options, seed).rows
        model = Model.fit(index, recipe, truth[np.concatenate([model.labels.rows, chosen])])
        yield examine(model, truth[test]), examine(model, truth[test], propagate=True)


def examine(model: Model, test: Labels, *, propagate: bool = False) -> Step:
    found, truth = model.predict(test.rows, propagate=propagate), test.targets.toarray() > 0
    return Step.of(len(model.labels.rows), found, model.decide(found), truth)


def labels_to_reach(target: float, labels: Ints, accuracies: Floats) -> float:
    """The first count of labels at which a curve is at `target` or above; infinity if none."""
    reached = np.flatnonzero(accuracies >= target)
    return float(labels[reached[0]]) if len(reached) else np.inf
