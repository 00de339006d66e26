"""How good a model is, from labels that it has not seen, and whether more labels still help."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.model import Model

LEVEL = 0.9
Z = float(special.ndtri(0.5 + LEVEL / 2))
_SAMPLE, _MOST_CELLS = 5000, 2_000_000


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Predicted:
    """What a model says of some rows."""

    probabilities: Floats  # (rows, classes)
    chosen: Mask  # (rows, classes)
    confidence: Floats  # (rows,)

    @staticmethod
    def of(model: Model, rows: Ints, *, propagate: bool = False) -> "Predicted":
        return Predicted.from_probabilities(model, model.predict(rows, propagate=propagate))

    @staticmethod
    def of_features(model: Model, features: Features, *, propagate: bool) -> "Predicted":
        """For texts that it has not learnt from."""
        probabilities = model.predict_new(features, propagate=propagate)
        return Predicted.from_probabilities(model, probabilities)

    @staticmethod
    def from_probabilities(model: Model, probabilities: Floats) -> "Predicted":
        chosen = model.decide(probabilities)
        return Predicted(probabilities, chosen, model.confidence(probabilities, chosen))


def wilson(hits: float, n: float) -> Interval:
    centre = (hits + Z**2 / 2) / (n + Z**2)
    half = Z * (hits * (n - hits) / n + Z**2 / 4) ** 0.5 / (n + Z**2)
    return Interval(hits / n, max(0, centre - half), min(1, centre + half))


def weighted_wilson(is_hit: Mask, weights: Floats) -> Interval:
    """Both are (labels,)."""
    n = effective_size(weights)
    return wilson(n * min(1, float(np.average(is_hit, weights=weights))), n)


def effective_size(weights: Floats) -> float:
    """How many labels of equal weight would tell as much (Kish 1965)."""
    return float(weights.sum() ** 2 / (weights**2).sum()) if weights.any() else 0


def sample(model: Model, rows: Ints) -> Ints:
    """(some rows,): only of those that it has not learnt from, as it is far surer of the others."""
    unseen = rows[~arrays.mask(model.labels.rows, len(model.index))[rows]]
    most = min(_SAMPLE, _MOST_CELLS // max(1, model.task.n_classes))
    return unseen[arrays.evenly_spaced(len(unseen), most)]


def accuracy(
    is_right: Mask, confidence: Floats, usual_confidence: Floats, weights: Floats
) -> Interval:
    """Wilson's interval, adjusted for a random sample that is unusually easy or hard.

    `usual_confidence` is (texts,), for the texts that the sample was drawn from, and the others
    are (sample,). A sample on which the model is surer than usual is easier by about as much.
    Taking that out, as a control variate, adds no bias and narrows the interval.
    """
    plain = weighted_wilson(is_right, weights)
    shift = float(usual_confidence.mean() - np.average(confidence, weights=weights))
    n = effective_size(weights)
    mean = (n * plain.estimate + 1) / (n + 2)
    covariance = np.cov(is_right, confidence, aweights=weights)
    explained = 2 * covariance[0, 1] - covariance[1, 1]
    narrowing = float(np.sqrt(np.clip(1 - explained / (mean * (1 - mean)), 0.5, 1)))

    def adjusted(point: float) -> float:
        return min(1, max(0, shift + plain.estimate + narrowing * (point - plain.estimate)))

    return Interval(adjusted(plain.estimate), adjusted(plain.low), adjusted(plain.high))


def gain(model: Model, now: Predicted, earlier: Predicted) -> tuple[float, float]:
    """On the same rows: the share of predictions that changed, and the accuracy this should add.

    Going by the newer model's probabilities takes no labels, and has far less noise than an
    audit, which could not see a gain of a point.
    """
    has_changed = (now.chosen != earlier.chosen).any(axis=1)
    gains = now.confidence - model.confidence(now.probabilities, earlier.chosen)
    n = max(1, len(gains))
    return float(has_changed.sum() / n), float(gains.sum() / n)


def commonest(labels: Mask, weights: Floats) -> Mask:
    """(classes,): of the `labels`, (documents, classes), the one with the most weight."""
    packed = np.packbits(labels, axis=1)
    _, firsts, groups = np.unique(packed, axis=0, return_index=True, return_inverse=True)
    label: Mask = labels[firsts[np.bincount(groups, weights).argmax()]]
    return label
