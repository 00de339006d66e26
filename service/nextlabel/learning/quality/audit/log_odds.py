"""Correcting probabilities by labels: all their log-odds are shifted alike."""

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Mask

_SURE = 1e-4  # no probability is taken to be nearer than this to 0 or 1
_WIDEST_SHIFT = 12.0
_BISECTIONS = 24


def shifted(probabilities: Floats, shifts: Floats) -> Floats:
    """(texts, events), from that shape and (events,)."""
    logits = special.logit(probabilities.astype(float).clip(_SURE, 1 - _SURE))
    moved: Floats = special.expit(logits + shifts)
    return moved


def shift_at(deviations: float, truth: Mask, predicted: Floats, weights: Floats) -> Floats:
    """(events,): the shift at which the labels have that many standard deviations too many.

    `truth` and `predicted` are (labels, events), and `weights` is (labels,). At 0 it is the best
    fit. At z and −z it gives the low and the high end of a score interval, as Wilson's is.
    """
    low = np.full(truth.shape[1], -_WIDEST_SHIFT)
    high = -low
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        expected = shifted(predicted, middle)
        deviation = np.sqrt(weights**2 @ (expected * (1 - expected)))
        is_too_low = weights @ (truth - expected) > deviations * deviation
        low = np.where(is_too_low, middle, low)
        high = np.where(is_too_low, high, middle)
    return low
