"""How good a model is, from labels that it has not seen, and whether more labels still help."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models.model import Model

LEVEL = 0.9
_Z = float(special.ndtri(0.5 + LEVEL / 2))
_SAMPLE, _MOST_CELLS = 5000, 2_000_000


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Predicted:
    """What a model says of some rows."""

    probabilities: Floats
    chosen: Mask
    confidence: Floats

    @staticmethod
    def of(model: Model, rows: Ints, *, propagate: bool = False) -> "Predicted":
        chosen = model.decide(probabilities := model.predict(rows, propagate=propagate))
        return Predicted(probabilities, chosen, model.confidence(probabilities, chosen))


def wilson(hits: int, n: int) -> Interval:
    centre = (hits + _Z**2 / 2) / (n + _Z**2)
    half = _Z * (hits * (n - hits) / n + _Z**2 / 4) ** 0.5 / (n + _Z**2)
    return Interval(hits / n, max(0, centre - half), min(1, centre + half))


def sample(model: Model, rows: Ints) -> Ints:
    """Some of these rows, of those that it has not learnt from: it is far surer of the others."""
    rows, most = np.setdiff1d(rows, model.labels.rows), _MOST_CELLS // max(1, model.task.n_classes)
    return rows[arrays.evenly_spaced(len(rows), min(_SAMPLE, most))]


def accuracy(right: Mask, confidence: Floats, usual: Floats) -> Interval:
    """Wilson's interval, sharpened for a random sample of texts that have the `usual` confidence.

    A sample on which the model is surer than usual is an easy one, by about as much. Taking that
    luck out (a control variate) adds no bias, and removes the variance that it stood for.
    """
    plain = wilson(int(right.sum()), len(right))
    shift = float(usual.mean() - confidence.mean())
    mean = (right.sum() + 1) / (len(right) + 2)
    explained = 2 * np.cov(right, confidence)[0, 1] - confidence.var(ddof=1)
    kept = float(np.sqrt(np.clip(1 - explained / (mean * (1 - mean)), 0.5, 1)))
    points = (
        shift + plain.estimate + kept * (each - plain.estimate) for each in vars(plain).values()
    )
    return Interval(*(min(1, max(0, point)) for point in points))


def gain(now: Model, mine: Predicted, earlier: Predicted) -> tuple[float, float]:
    """On some rows: the share of verdicts that changed, and the accuracy that this should add.

    Going by the newer model's probabilities takes no labels, and has far less noise than an
    audit, which could not see a gain of a point.
    """
    changed = (mine.chosen != earlier.chosen).any(axis=1)
    lead = mine.confidence - now.confidence(mine.probabilities, earlier.chosen)
    return float(changed.sum() / max(1, len(lead))), float(lead.sum() / max(1, len(lead)))
