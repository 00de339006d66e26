"""Gradient length (section III-A): ask where a label would move the classifier most.

A document x with label distribution l has the gradient (l − p) ⊗ x, where p is the classifier's
prediction, so its length is ‖x‖ · ‖l − p‖. The three strategies differ in their guess at l.
"""

import numpy as np

from nextlabel.learning.arrays import Floats
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.predictor import Predictor


def mgl(predictor: Predictor, features: Features) -> Floats:
    """(texts,). Equation 5: l is the class that propagation decides on."""
    decisions = predictor.choose(predictor.predict_new(features, propagate=True))
    return _length(predictor, features, decisions.astype(np.float32))


def mgl_soft(predictor: Predictor, features: Features) -> Floats:
    """(texts,). Equation 6: l is propagation's whole distribution."""
    return _length(predictor, features, predictor.predict_new(features, propagate=True))


def egl(predictor: Predictor, features: Features) -> Floats:
    """(texts,): the length for each class in turn, averaged by p. (With p for l it would be 0.)"""
    p = predictor.predict_new(features).astype(float)
    distances = np.sqrt((1 - 2 * p + (p**2).sum(axis=1, keepdims=True)).clip(min=0))
    lengths: Floats = features.norms() * (p * distances).sum(axis=1)
    return lengths


def _length(predictor: Predictor, features: Features, guess: Floats) -> Floats:
    residuals = guess - predictor.predict_new(features)
    lengths: Floats = features.norms() * np.linalg.norm(residuals, axis=1)
    return lengths
