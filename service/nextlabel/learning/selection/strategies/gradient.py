"""Gradient length (section III-A): ask where a label would move the classifier most.

A document x with label distribution l has the gradient (l − p) ⊗ x, where p is the classifier's
prediction, so its length is ‖x‖ · ‖l − p‖. The three strategies differ in their guess at l.
"""

import numpy as np

from nextlabel.learning.arrays import Floats
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.model import Model
from nextlabel.learning.selection.strategies.base import Options


def mgl(model: Model, features: Features, options: Options) -> Floats:
    """Equation 5: l is the class that propagation decides on."""
    decisions = model.choose(model.predict_new(features, propagate=True))
    return _length(model, features, decisions.astype(np.float32))


def mgl_soft(model: Model, features: Features, options: Options) -> Floats:
    """Equation 6: l is propagation's whole distribution."""
    return _length(model, features, model.predict_new(features, propagate=True))


def egl(model: Model, features: Features, options: Options) -> Floats:
    """The length for each class in turn, averaged by p. (Putting p itself for l would give 0.)"""
    p = model.predict_new(features).astype(float)
    distances = np.sqrt((1 - 2 * p + (p**2).sum(axis=1, keepdims=True)).clip(min=0))
    lengths: Floats = features.norms() * (p * distances).sum(axis=1)
    return lengths


def _length(model: Model, features: Features, guess: Floats) -> Floats:
    lengths: Floats = features.norms() * np.linalg.norm(guess - model.predict_new(features), axis=1)
    return lengths
