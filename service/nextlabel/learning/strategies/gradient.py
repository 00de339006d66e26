"""Gradient length (section III-A): ask where a label would move the classifier most.

A document x with label distribution l has the gradient (l − p) ⊗ x, where p is the classifier's
prediction, so its length is ‖x‖ · ‖l − p‖. The three strategies differ in their guess at l.
"""

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, one_hot
from nextlabel.learning.model import Model


def mgl(model: Model, rows: Ints) -> Floats:
    """Equation 5: l is the class that propagation decides on."""
    decisions = model.predict(rows, propagate=True).argmax(axis=1)
    return _length(model, rows, one_hot(decisions, model.labels.n_classes))


def mgl_soft(model: Model, rows: Ints) -> Floats:
    """Equation 6: l is propagation's whole distribution."""
    return _length(model, rows, model.predict(rows, propagate=True))


def egl(model: Model, rows: Ints) -> Floats:
    """The length for each class in turn, averaged by p. (Putting p itself for l would give 0.)"""
    p = model.predict(rows).astype(float)
    distances = np.sqrt((1 - 2 * p + (p**2).sum(axis=1, keepdims=True)).clip(min=0))
    lengths: Floats = model.index.features[rows].norms() * (p * distances).sum(axis=1)
    return lengths


def _length(model: Model, rows: Ints, guess: Floats) -> Floats:
    lengths: Floats = model.index.features[rows].norms() * np.linalg.norm(
        guess - model.predict(rows), axis=1
    )
    return lengths
