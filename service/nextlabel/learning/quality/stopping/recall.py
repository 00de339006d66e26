"""How much of a class has been found: a lower bound, from the order in which it was found.

This is the test of Callaghan and Müller-Hansen (2020), with a biased urn. If k documents of the
class were still unread, the latest reading would probably have turned some up. A k that makes so
few finds too unlikely is rejected. docs/how-it-works/recall.md derives the formulas.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.quality.evaluation import LEVEL, Interval

# The ranking is credited for only so many of the missed documents. A few are likely to be harder
# cases of what was found. Many are more likely a subject that the ranking is blind to.
STRAGGLERS = 3


@dataclass(frozen=True)
class Reading:
    """What people have read, in batches, oldest first. Order within a batch is not known."""

    read: Ints  # (batches,)
    found: Ints  # (batches,)
    is_screened: Mask  # (batches,): whether the ranking chose it. No other batch is evidence
    unread: int  # documents that the ranking could have chosen, and has not

    @property
    def depths(self) -> Floats:
        """(batches,): a random order would miss a document with probability exp(-depth)."""
        before = self.unread + np.cumsum(self.read[::-1])[::-1]
        return np.where(self.is_screened, np.log(before / (before - self.read)), 0)


def odds(reading: Reading, missed: int) -> float:
    """How many times likelier than another a missed document is taken to be read next.

    It is the square root of a lower confidence limit for the documents that screening has found,
    since the last are harder to find than the first. It is 1 for a ranking that is no use.
    """
    finds = reading.found * reading.is_screened
    if not (finds.any() and reading.unread):
        return 1.0
    depths = reading.depths
    found_at = np.cumsum(depths) - depths / 2
    exposure = finds @ found_at + min(missed, STRAGGLERS) * depths.sum()
    lower_limit = special.gammaincinv(finds.sum(), 1 - LEVEL) / exposure
    return max(1.0, float(np.sqrt(lower_limit)))


def p_value(reading: Reading, missed: int) -> float:
    """The chance of so few finds in the last so many batches, with `missed` left: the least."""
    if missed > reading.unread:
        return 0.0
    if not missed:
        return 1.0
    depths = np.cumsum(reading.depths[::-1])
    finds = np.cumsum(reading.found[::-1])
    mean_odds = 1 + (odds(reading, missed) - 1) * min(1, STRAGGLERS / missed)
    chances_of_reading = -np.expm1(-mean_odds * depths)
    return float(special.bdtr(finds, finds + missed, chances_of_reading).min(initial=1))


def most_missed(reading: Reading, significance: float = 1 - LEVEL) -> int:
    """The largest number of missed documents that is not rejected."""

    def is_rejected(missed: int) -> bool:
        return p_value(reading, missed) < significance

    return bisect_left(range(1, reading.unread + 1), True, key=is_rejected)


def interval(reading: Reading, passed_over: int = 0) -> Interval:
    """One-sided, as no order of reading can show that a document is left. Something was found.

    The `passed_over` are unread documents that the test says nothing of. They count as missed.
    """
    found = int(reading.found.sum())

    def recall(significance: float) -> float:
        return found / (found + passed_over + most_missed(reading, significance))

    return Interval(estimate=recall(0.5), low=recall(1 - LEVEL), high=1.0)
