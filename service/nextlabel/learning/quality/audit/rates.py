"""Precision, recall and F1 for one class, from weighted labels."""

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
        half_errors = Tally.of(weights / 2, is_flagged != has_class)
        return cls(
            precision=share(hits, false_alarms) if is_flagged.any() else None,
            recall=share(hits, misses) if has_class.any() else None,
            f1=share(hits, half_errors) if has_class.any() else None,
        )


@dataclass(frozen=True)
class Tally:
    """A weighted count of events."""

    total: float
    variance: float
    likely_weight: float  # of one that has not turned up

    @classmethod
    def of(cls, weights: Floats, is_event: Mask) -> Self:
        likely = float((weights**2).sum() / weights.sum()) if len(weights) else 1
        return cls(float(weights[is_event].sum()), float((weights[is_event] ** 2).sum()), likely)

    def gamma(self, unseen: int) -> tuple[float, float]:
        """Its distribution's shape and scale, with so many more events (Fay and Feuer 1997)."""
        mean = self.total + unseen * self.likely_weight
        variance = self.variance + unseen * self.likely_weight**2
        return mean**2 / variance, variance / mean


def share(part: Tally, others: Tally) -> Interval:
    """part / (part + others). Each end allows for one unseen event that speaks against it.

    So a miss that has not turned up among a few heavy labels still widens the interval. With equal
    weights, it is Clopper and Pearson's exact interval.
    """

    def low_end(some: Tally, rest: Tally) -> float:
        if not some.total:
            return 0
        (a, a_scale), (b, b_scale) = some.gamma(unseen=0), rest.gamma(unseen=1)
        beta = special.betaincinv(a, b, _TAIL)
        return float(beta * a_scale / (beta * a_scale + (1 - beta) * b_scale))

    estimate = part.total / (part.total + others.total)
    low, high = low_end(part, others), 1 - low_end(others, part)
    return Interval(estimate, min(estimate, low), max(estimate, high))


def labels_to_show(level: float, precision: float) -> float:
    """How many labels it takes to show that a `precision` is at least `level`, if it holds up."""
    sizes = np.unique(np.geomspace(1, 100_000, 300).round())
    lows = special.betaincinv(precision * sizes, (1 - precision) * sizes + 1, _TAIL)
    return float(sizes[lows >= level].min(initial=np.inf))
