"""The paper's maximum-entropy classifier (equation 1): softmax regression with an L2 penalty.

It minimises the labels' negative log-likelihood + ‖weights‖² / 2c + ‖intercepts‖² / 2. The
penalty on the intercepts gives a class with no label a small probability rather than none, so
no labels, or labels of one class, are no special case.
"""

import numpy as np
from scipy import optimize, sparse

from nextlabel.learning.arrays import Floats, Sparse, softmax
from nextlabel.learning.classifier import Gaussian
from nextlabel.learning.features import Features
from nextlabel.learning.task import Task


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


def _minimise(design: Sparse, targets: Floats) -> Floats:
    """Newton's method, with conjugate gradients for each step."""
    shape = design.shape[1], targets.shape[1]
    if not targets.size:
        return np.zeros(shape)
    transposed = design.T
    at: Floats = np.empty(0)
    probabilities: Floats = np.empty(0)

    def predictions(flat: Floats) -> Floats:
        nonlocal at, probabilities
        if not np.array_equal(flat, at):
            at, probabilities = flat.copy(), softmax(design @ flat.reshape(shape))
        return probabilities

    def loss(flat: Floats) -> tuple[float, Floats]:
        predicted = predictions(flat)
        likelihoods = np.einsum("ij,ij->i", predicted, targets).clip(min=1e-300)
        gradient = (transposed @ (predicted - targets)).ravel() + flat
        return flat @ flat / 2 - np.log(likelihoods).sum(), gradient

    def curvature(flat: Floats, direction: Floats) -> Floats:
        predicted = predictions(flat)
        change = design @ direction.reshape(shape)
        change -= np.einsum("ij,ij->i", predicted, change)[:, None]
        product: Floats = (transposed @ (predicted * change)).ravel() + direction
        return product

    start = np.zeros(shape).ravel()
    found = optimize.minimize(
        loss, start, jac=True, hessp=curvature, method="trust-ncg", options={"gtol": 1e-2}
    )
    parameters: Floats = found.x.reshape(shape)
    return parameters
