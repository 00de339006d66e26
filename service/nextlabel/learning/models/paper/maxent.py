"""The paper's maximum-entropy classifier (equation 1): softmax regression with an L2 penalty.

It minimises the labels' negative log-likelihood + ‖weights‖² / 2c + ‖intercepts‖² / 2. The
penalty on the intercepts gives a class with no label a small probability rather than none, so
no labels, or labels of one class, are no special case.

docs/benchmarks/libraries.md says why scikit-learn's is not used.
"""

import numpy as np
from scipy import sparse

from nextlabel.learning.arrays import Floats, Sparse, softmax, with_data
from nextlabel.learning.convergence import warn_unless
from nextlabel.learning.link import Link
from nextlabel.learning.models.classifier import Gaussian
from nextlabel.learning.models.preset import Fitted, TrainingSet
from nextlabel.learning.models.solver import conjugate_gradients
from nextlabel.learning.products import matmul

_TOLERANCE = 1e-2  # of the gradient's length
_STEP_TOLERANCE = 0.1
_MOST_STEPS = 100
_MOST_HALVINGS = 11  # of a step that would raise the loss
_STEP = "a step of the classifier's training"


def fit(examples: TrainingSet, c: float) -> Fitted:
    features, targets, task = examples.features, examples.targets, examples.task
    # Scaling the terms by √c makes the penalty the same on every parameter.
    design = Sparse(sparse.hstack([features.terms * np.sqrt(c), np.ones((len(targets), 1))]))
    parameters = _minimise(design, targets)
    impurity = 1 - (softmax(np.asfortranarray(design @ parameters)) ** 2).sum(axis=1)
    curvature = float(impurity.sum() + 0.5) / (len(impurity) + 1) / max(1, task.n_classes - 1)
    gaussian = Gaussian(1 / c, 1 / (c * curvature), c**0.5, 1 / curvature, np.ones(1))
    weights = parameters[:-1] * np.sqrt(c)
    intercepts = parameters[-1].astype(np.float32)
    return Fitted(weights.astype(np.float32), intercepts, gaussian, Link(), slopes={})


def fitted_values(logits: Floats, gaussian: Gaussian) -> Floats:
    """(rows, classes): the probabilities."""
    return softmax(logits)


def _minimise(design: Sparse, targets: Floats) -> Floats:
    """Newton's method. Its steps need only be rough, and are solved for in single precision."""
    parameters = np.zeros((design.shape[1], targets.shape[1]))
    if not targets.size:
        return parameters
    # Stored class by class, which makes sums over the classes much quicker.
    targets = np.asfortranarray(targets)
    logits = np.zeros_like(targets, float)

    def evaluate(parameters: Floats, logits: Floats) -> tuple[float, Floats]:
        """The loss, and the probabilities."""
        predicted = softmax(logits)
        log_loss = -np.log((predicted * targets).sum(axis=1).clip(min=1e-300)).sum()
        return float(log_loss + np.vdot(parameters, parameters) / 2), predicted

    transposed = design.T
    single = with_data(design, design.data)
    loss, predicted = evaluate(parameters, logits)
    for _ in range(_MOST_STEPS):
        gradient = transposed @ (predicted - targets)
        gradient += parameters
        if np.linalg.norm(gradient) < _TOLERANCE:
            return parameters
        step = _newton_step(single, predicted.astype(np.float32), gradient.astype(np.float32))
        step = step.astype(float)
        change = np.asfortranarray(matmul(design, step))
        before = loss
        for _ in range(_MOST_HALVINGS):
            moved = parameters - step, logits - change
            loss, predicted = evaluate(*moved)
            if loss <= before:
                break
            step, change = step / 2, change / 2
        parameters, logits = moved
    warn_unless(False, "the classifier")
    return parameters


def _newton_step(design: Sparse, predicted: Floats, gradient: Floats) -> Floats:
    """Hessian⁻¹ · gradient, with the Hessian's diagonal as the preconditioner."""
    transposed = design.T
    squared = with_data(design, design.data**2).T
    if predicted.shape[1] == 2:  # one class moves just as far as the other, the other way
        variances = 2 * predicted[:, 0] * predicted[:, 1]
        scales = 1 / (squared @ variances + 1)
        first = conjugate_gradients(
            _STEP,
            lambda direction: transposed @ (variances * (design @ direction)) + direction,
            gradient[:, 0],
            _STEP_TOLERANCE,
            lambda residual: scales * residual,
        )
        return np.column_stack([first, -first])

    predicted = np.ascontiguousarray(predicted)
    ones = np.ones(predicted.shape[1], np.float32)  # to sum over the classes quickly
    scales = 1 / (squared @ (predicted * (1 - predicted)) + 1)

    def hessian(direction: Floats) -> Floats:
        change = predicted * (design @ direction)
        change -= predicted * (change @ ones)[:, None]
        product: Floats = transposed @ change
        product += direction
        return product

    def preconditioner(residual: Floats) -> Floats:
        """Raising all classes alike changes no probability, so that is taken out."""
        scaled: Floats = residual * scales
        scaled -= (scaled @ ones)[:, None] / len(ones)
        return scaled

    return conjugate_gradients(_STEP, hessian, gradient, _STEP_TOLERANCE, preconditioner)
