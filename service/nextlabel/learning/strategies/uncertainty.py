"""Uncertainty sampling: ask where the classifier is least sure."""

from scipy import special

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.model import Model


def entropy(model: Model, rows: Ints) -> Floats:
    """Equation 7, in nats."""
    entropies: Floats = special.entr(model.predict(rows)).sum(axis=1)
    return entropies
