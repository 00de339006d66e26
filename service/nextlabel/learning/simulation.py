"""The loop replayed on texts whose classes are known, with the service's own learning code."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.index import Index
from nextlabel.learning.model import Labels, Model
from nextlabel.learning.recipe import Recipe
from nextlabel.learning.selection import select


@dataclass(frozen=True)
class Step:
    labels: int
    accuracy: float
    macro_f1: float
    calibration_error: float

    @staticmethod
    def of(labels: int, probabilities: Floats, truth: Ints) -> "Step":
        guesses, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        right, width = guesses == truth, probabilities.shape[1]
        hits, claims, actual = (
            np.bincount(c, minlength=width) for c in (truth[right], guesses, truth)
        )
        f1 = (2 * hits[actual > 0] / (claims + actual)[actual > 0]).mean()
        # Expected calibration error, over ten bins of equal width.
        gaps = np.bincount(np.minimum(9, 10 * confidence).astype(int), confidence - right)
        return Step(labels, float(right.mean()), float(f1), float(abs(gaps).sum() / len(truth)))


def split(n: int, seed: int) -> tuple[Ints, Ints]:
    """A fifth of the rows to test on, and the rest to choose from."""
    order = list(range(n))
    random.Random(seed).shuffle(order)
    return np.array(order[: n // 5]), np.array(order[n // 5 :])


def replay(
    index: Index, recipe: Recipe, truth: Ints, strategy: str, *, seed: int, batch: int, rounds: int
) -> Iterator[tuple[Step, Step]]:
    """From no labels, the test scores after each batch: the classifier's, and propagated.

    The learner is told the number of classes, and the class of each document that it selects.
    """
    (test, pool), n_classes = split(len(truth), seed), int(truth.max()) + 1
    labelled = pool[:0]
    model = Model.fit(index, recipe, Labels(labelled, truth[labelled], n_classes))
    for _ in range(rounds):
        labelled = np.concatenate([labelled, select(model, pool, batch, strategy, seed=seed).rows])
        model = Model.fit(index, recipe, Labels(labelled, truth[labelled], n_classes))
        plain, propagated = (model.predict(test, propagate=flag) for flag in (False, True))
        yield (
            Step.of(len(labelled), plain, truth[test]),
            Step.of(len(labelled), propagated, truth[test]),
        )


def labels_to_reach(target: float, labels: Ints, accuracies: Floats) -> float:
    """The first count of labels at which a curve is at `target` or above; infinity if none."""
    reached = np.flatnonzero(accuracies >= target)
    return float(labels[reached[0]]) if len(reached) else np.inf
