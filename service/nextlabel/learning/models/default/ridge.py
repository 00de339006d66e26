"""The `default` preset's classifier: ridge regression on class indicators, then a temperature.

One linear system serves all classes, and its leave-one-out predictions come in closed form. They
set the temperature that turns the regression's scores into calibrated probabilities.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import linalg, optimize, special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.classifier import Gaussian
from nextlabel.learning.task import Task

_INTERCEPT = 0.1  # its prior variance. Chosen labels say little about how common a class is.
EXACT = 600  # labels up to which the kernel is formed and inverted


def fit(
    features: Features, chosen: Floats, task: Task, c: float
) -> tuple[Floats, Floats, Gaussian]:
    """Weights and intercepts, whose scores are logits, and how sure they are."""
    share = 1 / max(1 + task.multi_label, task.n_classes)
    targets, sample = chosen - share, arrays.evenly_spaced(len(chosen), EXACT)
    few = features[sample]
    inverse = linalg.inv(few.dot_products(few) + _INTERCEPT + np.eye(len(sample)) / c)
    duals = inverse @ targets[sample]
    left_out = targets[sample] - duals / np.diag(inverse)[:, None]
    # The likeliest scale of the process, as if one more label had been a complete surprise.
    deviation = np.sqrt((np.sum(duals * targets[sample]) + share) / (duals.size + 1))
    if len(sample) < len(chosen):
        if task.multi_label:
            duals = _solve(features, targets, c)
        else:  # each row of targets sums to 0, and so then does each of the solution
            duals = _solve(features, targets[:, 1:], c)
            duals = np.c_[-duals.sum(axis=1), duals]
    if task.multi_label:
        factor, offset = _sigmoid(left_out, chosen[sample], share)
    else:
        factor, offset = _sharpness(left_out, chosen[sample].nonzero()[1]), 0
    duals = (duals * factor).astype(np.float32)
    gaussian = Gaussian(_INTERCEPT, 1 / c, factor * float(deviation), factor)
    return features.transpose_dot(duals), _INTERCEPT * duals.sum(axis=0) + offset, gaussian


def _solve(features: Features, targets: Floats, c: float) -> Floats:
    """(X·Xᵀ + intercept + 1/c)⁻¹ · targets, without forming that matrix."""

    def apply(x: Floats) -> Floats:
        product: Floats = features @ features.transpose_dot(x) + _INTERCEPT * x.sum(axis=0) + x / c
        return product

    return arrays.conjugate_gradients(apply, targets, 1e-3, _rough_inverse(features, c))


def _rough_inverse(features: Features, c: float) -> Callable[[Floats], Floats]:
    """Columns that many texts share are what slows conjugate gradients: the dense ones and the
    commonest terms. But they are few, so the inverse for them alone is cheap (Woodbury's identity).
    """
    n = len(features)
    commonest = np.argsort(-arrays.column_counts(features.terms), kind="stable")[
        : min(1000, n // 50)
    ]
    terms = arrays.keep_columns(features.terms, np.sort(commonest))
    dense = np.c_[features.dense, np.full(n, _INTERCEPT**0.5, np.float32)]
    across = terms.T @ dense
    gram = np.block([[(terms.T @ terms).toarray(), across], [across.T, dense.T @ dense]])
    rest = 1 / c + max(0, 1 + _INTERCEPT - float(gram.trace()) / n)  # of each row's square
    core = linalg.inv(gram + rest * np.eye(len(gram))).astype(np.float32)
    shared = replace(Features.of(terms), dense=dense)
    return lambda x: x - shared @ (core @ shared.transpose_dot(x))


def _sharpness(scores: Floats, classes: Ints) -> float:
    """The factor on the scores that best explains the labels, near a usual one if they are few."""
    usual = np.log(1 + 3 * np.log(max(2, scores.shape[1])))
    # Left out, the only label of a class cannot be predicted, whatever the factor.
    telling = np.flatnonzero(np.bincount(classes)[classes] > 1)
    if not len(telling):
        return float(np.exp(usual))

    def surprise(log_factor: float) -> float:
        predicted = special.log_softmax(np.exp(log_factor) * scores[telling], axis=1)
        likelihood = np.take_along_axis(predicted, classes[telling, None], axis=1).sum()
        return float(2 * (log_factor - usual) ** 2 - likelihood)

    return float(np.exp(optimize.minimize_scalar(surprise, bounds=(-2, 4), method="bounded").x))


def _sigmoid(scores: Floats, chosen: Floats, share: float) -> tuple[float, float]:
    """Likewise one factor and one offset for the yes or no of every class (Platt 1999)."""
    usual = np.array([np.log(5), special.logit(share)])

    def surprise(point: Floats) -> float:
        logits = np.exp(point[0]) * scores + point[1]
        return float(
            2 * ((point - usual) ** 2).sum() + (np.logaddexp(0, logits) - chosen * logits).sum()
        )

    log_factor, offset = optimize.minimize(surprise, usual, bounds=[(-2, 4), (-20, 20)]).x
    return float(np.exp(log_factor)), float(offset)
