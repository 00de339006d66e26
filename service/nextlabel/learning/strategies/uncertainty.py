"""Uncertainty sampling: ask where the classifier is least sure."""

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.model import Model


def entropy(model: Model, rows: Ints) -> Floats:
    """Equation 7, in nats."""
    entropies: Floats = special.entr(model.predict(rows)).sum(axis=1)
    return entropies


def margin(model: Model, rows: Ints) -> Floats:
    """One less the lead of the likeliest class over the next."""
    second, first = np.partition(model.predict(rows), -2, axis=1)[:, -2:].T
    closeness: Floats = 1 - (first - second)
    return closeness
