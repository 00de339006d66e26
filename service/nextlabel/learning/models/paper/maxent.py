"""The paper's maximum-entropy classifier (equation 1): softmax regression with an L2 penalty.

It minimises the labels' negative log-likelihood + ‖weights‖² / 2c + ‖intercepts‖² / 2. The
penalty on the intercepts gives a class with no label a small probability rather than none, so
no labels, or labels of one class, are no special case.
"""

import numpy as np
from scipy import sparse

from nextlabel.learning.arrays import Floats, Sparse, conjugate_gradients, softmax, with_data
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.classifier import Gaussian
from nextlabel.learning.task import Task

_TOLERANCE = 1e-2  # of the gradient's length
_ROUGHNESS, _MOST_STEPS = 0.1, 100


def fit(
    features: Features, targets: Floats, task: Task, c: float
) -> tuple[Floats, Floats, Gaussian]:
    """Weights, intercepts, and how sure they are."""
    # Scaling the terms by √c makes the penalty the same on every parameter.
    design = Sparse(sparse.hstack([features.terms * np.sqrt(c), np.ones((len(targets), 1))]))
    fitted = _minimise(design, targets)
    doubt = 1 - (softmax(design @ fitted) ** 2).sum(axis=1)
    curvature = float(doubt.sum() + 0.5) / (len(doubt) + 1) / max(1, task.n_classes - 1)
    gaussian = Gaussian(1 / c, 1 / (c * curvature), c**0.5, 1 / curvature)
    return (fitted[:-1] * np.sqrt(c)).astype(np.float32), fitted[-1].astype(np.float32), gaussian


def fitted_values(logits: Floats, gaussian: Gaussian) -> Floats:
    """(rows, classes): the probabilities."""
    return softmax(logits)


def _minimise(design: Sparse, targets: Floats) -> Floats:
    """Newton's method. Its steps need only be rough, and are solved for in single precision."""
    fitted, logits = (
        np.zeros((design.shape[1], targets.shape[1])),
        np.zeros_like(targets, float, "F"),
    )

    def loss(parameters: Floats, logits: Floats) -> float:
        surprise = -np.log((softmax(logits) * targets).sum(axis=1).clip(min=1e-300)).sum()
        return float(surprise + np.vdot(parameters, parameters) / 2)

    for _ in range(_MOST_STEPS if targets.size else 0):
        predicted = softmax(logits)
        gradient = design.T @ (predicted - targets) + fitted
        if np.linalg.norm(gradient) < _TOLERANCE:
            break
        step = _step(design, predicted.astype(np.float32), gradient.astype(np.float32))
        change, before, length = design @ step.astype(float), loss(fitted, logits), 1.0
        while loss(fitted - length * step, logits - length * change) > before and length > 1e-3:
            length /= 2
        fitted -= length * step
        logits -= length * change
    return fitted


def _step(design: Sparse, predicted: Floats, gradient: Floats) -> Floats:
    """Curvature⁻¹ · gradient. The curvature's diagonal is the guess."""
    design = with_data(design, design.data)
    transposed, squared = design.T, with_data(design, design.data**2).T
    if predicted.shape[1] == 2:  # one class moves just as far as the other, the other way
        spread = 2 * predicted[:, 0] * predicted[:, 1]
        scales = 1 / (squared @ spread + 1)
        half = conjugate_gradients(
            lambda d: transposed @ (spread * (design @ d)) + d,
            gradient[:, 0],
            _ROUGHNESS,
            scales.__mul__,
        )
        return np.column_stack([half, -half])
    predicted = np.ascontiguousarray(predicted)
    ones = np.ones(predicted.shape[1], np.float32)  # to sum over the classes quickly
    scales = 1 / (squared @ (predicted * (1 - predicted)) + 1)

    def curvature(direction: Floats) -> Floats:
        change = predicted * (design @ direction)
        product: Floats = transposed @ (change - predicted * (change @ ones)[:, None]) + direction
        return product

    def guess(residual: Floats) -> Floats:
        """Raising all classes alike changes no probability, so that is taken out."""
        rough: Floats = residual * scales
        rough -= (rough @ ones)[:, None] / len(ones)
        return rough

    return conjugate_gradients(curvature, gradient, _ROUGHNESS, guess)
