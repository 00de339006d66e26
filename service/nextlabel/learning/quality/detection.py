"""Precision and recall for one class, from weighted labels, and the threshold that serves best."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, special

from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.convergence import warn_unless
from nextlabel.learning.quality.evaluation import LEVEL, Interval
from nextlabel.learning.quality.survey import Survey

_SLOPE_DEVIATION, _SHIFT_DEVIATION = 0.5, 1.0  # of the priors in recalibrating
_SURE = 1e-6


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
    betas = special.betaincinv(part.shape, others.shape, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    low, high = betas * part.scale / (betas * part.scale + (1 - betas) * others.scale)
    estimate = part.seen / (part.seen + others.seen)
    return Interval(estimate, min(estimate, float(low)), max(estimate, float(high)))


@dataclass(frozen=True)
class Calibration:
    """Platt's (1999) scaling of one class's probability, which keeps the order of the texts."""

    slope: float
    shift: float

    @classmethod
    def fit(cls, survey: Survey, column: int) -> Self:
        """Drawing by score does not change what a score means, so no weights are needed."""
        is_used = survey.is_held_out
        logits, has_class = _logits(survey.as_new[is_used, column]), survey.truth[is_used, column]

        def loss(parameters: Floats) -> float:
            log_slope, shift = parameters
            scaled = np.exp(log_slope) * logits + shift
            prior = (log_slope / _SLOPE_DEVIATION) ** 2 + (shift / _SHIFT_DEVIATION) ** 2
            return float((np.logaddexp(0, scaled) - has_class * scaled).sum() + prior / 2)

        best = optimize.minimize(loss, np.zeros(2), bounds=[(-3, 3), (-20, 20)])
        warn_unless(best.success, "the threshold")
        return cls(float(np.exp(best.x[0])), float(best.x[1]))

    def __call__(self, probabilities: Floats) -> Floats:
        calibrated: Floats = special.expit(self.slope * _logits(probabilities) + self.shift)
        return calibrated


@dataclass(frozen=True)
class Outlook:
    """What to expect at each threshold, highest first. All its arrays are (thresholds,).

    It comes from many texts' calibrated probabilities, and so is far smoother than the labels.
    """

    thresholds: Floats
    flagged: Floats  # the share of texts
    precision: Floats
    recall: Floats

    @classmethod
    def of(cls, scores: Floats, chances: Floats) -> Self:
        """From each text's score, and the chance that it has the class. There is at least one."""
        negated, groups, counts = np.unique(-scores, return_inverse=True, return_counts=True)
        distinct = -negated.astype(float)
        hits, flagged = np.bincount(groups, chances).cumsum(), counts.cumsum()
        thresholds = (distinct + np.append(distinct[1:], 0)) / 2  # where rounding cannot matter
        return cls(thresholds, flagged / len(scores), hits / flagged, hits / hits[-1])

    @property
    def f1(self) -> Floats:
        f1: Floats = 2 / (1 / self.precision + 1 / self.recall)
        return f1

    def at_recalls(self, n: int) -> list[int]:
        """The positions of up to `n` thresholds, at even steps of recall."""
        positions = np.searchsorted(self.recall, np.arange(1, n + 1) / (n + 1))
        distinct: list[int] = np.unique(positions).tolist()
        return distinct


def _logits(probabilities: Floats) -> Floats:
    logits: Floats = special.logit(probabilities.astype(float).clip(_SURE, 1 - _SURE))
    return logits
