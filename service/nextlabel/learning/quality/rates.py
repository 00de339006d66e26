"""Precision and recall for one class, from weighted labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.quality.evaluation import LEVEL, Interval

_TAIL = (1 - LEVEL) / 2


@dataclass(frozen=True)
class Rates:
    """Each is None where no label tells anything of it."""

    precision: Interval | None
    recall: Interval | None
    f1: Interval | None

    @classmethod
    def of(cls, is_flagged: Mask, has_class: Mask, weights: Floats) -> Self:
        """All three are (labels,)."""
        hits = Tally.of(weights[is_flagged], has_class[is_flagged])
        false_alarms = Tally.of(weights[is_flagged], ~has_class[is_flagged])
        misses = Tally.of(weights[~is_flagged], has_class[~is_flagged])
        errors = Tally.of(weights / 2, is_flagged != has_class)
        return cls(
            precision=share(hits, false_alarms) if is_flagged.any() else None,
            recall=share(hits, misses) if has_class.any() else None,
            f1=share(hits, errors) if has_class.any() else None,
        )


@dataclass(frozen=True)
class Tally:
    """A weighted count of events, as a gamma distribution (Fay and Feuer 1997).

    It has half an event more than was seen, of the weight that one would likely have. So a miss
    that has not turned up among a few heavy labels still widens the interval.
    """

    seen: float
    shape: float
    scale: float

    @classmethod
    def of(cls, weights: Floats, is_event: Mask) -> Self:
        likely = (weights**2).sum() / weights.sum() if len(weights) else 1
        mean = weights[is_event].sum() + likely / 2
        variance = (weights[is_event] ** 2).sum() + likely**2 / 2
        return cls(float(weights[is_event].sum()), mean**2 / variance, variance / mean)


def share(part: Tally, others: Tally) -> Interval:
    """part / (part + others). With equal weights, this is Jeffreys' interval."""
    betas = special.betaincinv(part.shape, others.shape, [_TAIL, 1 - _TAIL])
    low, high = betas * part.scale / (betas * part.scale + (1 - betas) * others.scale)
    estimate = part.seen / (part.seen + others.seen)
    return Interval(estimate, min(estimate, float(low)), max(estimate, float(high)))


def labels_to_show(level: float, precision: float) -> float:
    """How many labels it takes to show that a `precision` is at least `level`, if it holds up."""
    sizes = np.unique(np.geomspace(1, 100_000, 300).round())
    lows = special.betaincinv(precision * sizes + 0.5, (1 - precision) * sizes + 0.5, _TAIL)
    return float(sizes[lows >= level].min(initial=np.inf))
