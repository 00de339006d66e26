"""Ridge regression on class indicators, calibrated to give logits.

One linear system serves all classes, and its leave-one-out predictions come in closed form. They
are what the scores are calibrated on. With teachers, it fits what their scores leave unexplained.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import linalg

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats
from nextlabel.learning.index.features import Features
from nextlabel.learning.models import kernel
from nextlabel.learning.models.classifier import Gaussian, add_slopes
from nextlabel.learning.models.default import teacher_trust, view_weights
from nextlabel.learning.models.preset import Fitted, TrainingSet
from nextlabel.learning.models.solver import conjugate_gradients
from nextlabel.learning.products import dot_products

INTERCEPT_VARIANCE = 0.1  # small, since chosen labels say little about how common a class is
EXACT = 600  # labels up to which the kernel is formed and inverted
_CLASSES_AT_ONCE = 200  # in conjugate gradients, each of whose steps holds columns × classes
_MARGIN = 1e-4  # for the rounding of a sum over all labels


class Conditioned(NamedTuple):
    """What a sample of the examples has taught about the process."""

    inverse: Floats  # (examples, examples): of their covariance
    factors: Floats  # (views,)
    trusts: Floats  # (teachers,)


def fit(examples: TrainingSet, c: float) -> Fitted:
    fitted = fit_duals(examples, c)
    basis = examples.basis(fitted.gaussian.view_factors)
    weights = basis.transpose_dot(fitted.weights)
    add_slopes(weights, basis, fitted.slopes)
    return fitted._replace(weights=weights, slopes={})


def fit_duals(examples: TrainingSet, c: float) -> Fitted:
    """The same with dual weights for the rows of `examples.basis`, and slopes for the teachers."""
    task, targets = examples.task, examples.targets
    base_rate = task.kind.base_rate(task.n_classes)

    # The exact solution on a sample gives the calibration. With few labels, it is the fit too.
    sample = arrays.evenly_spaced(len(targets), EXACT)
    sampled = examples.part(sample)
    inverse, factors, trusts = condition(sampled, c)
    residuals = targets - base_rate - examples.advised(examples.features, trusts)
    duals = inverse @ residuals[sample]
    leave_one_out = kernel.leave_one_out(inverse, residuals[sample])
    leave_one_out += examples.advised(sampled.features, trusts)
    pool_scores = _pool_scores(sampled, factors, duals) + examples.advised(examples.pool, trusts)
    scale, offset, link = task.kind.calibrate(leave_one_out, targets[sample], pool_scores)
    # The likeliest amplitude of the process, as if one more label had been a complete surprise.
    deviation = np.sqrt((np.sum(duals * residuals[sample]) + base_rate) / (duals.size + 1))

    if len(sample) < len(targets):
        duals = solve(examples, factors, residuals, c)
    duals = (duals * scale).astype(np.float32)
    intercepts = INTERCEPT_VARIANCE * duals.sum(axis=0) + offset
    slopes = {}
    for advice, trust in zip(examples.advice, scale * trusts, strict=True):
        slopes[advice.start] = float(trust * advice.slope)
        intercepts += trust * advice.offsets
    amplitude, origin = scale * float(deviation), offset - scale * base_rate
    gaussian = Gaussian(INTERCEPT_VARIANCE, 1 / c, amplitude, scale, factors, origin)
    return Fitted(duals, intercepts, gaussian, link, slopes)


def fitted_values(logits: Floats, gaussian: Gaussian) -> Floats:
    """(rows, classes): the regression's own scores, before calibration."""
    scores: Floats = (logits - gaussian.origin) / gaussian.step
    return scores


def condition(examples: TrainingSet, c: float) -> Conditioned:
    """For up to `EXACT` examples."""
    features, layout, task = examples.features, examples.layout, examples.task
    trusts = np.ones(len(examples.advice), np.float32)
    if layout is None:
        inverse = kernel.inverse(features.dot_products(features), INTERCEPT_VARIANCE, 1 / c)
        return Conditioned(inverse, np.ones(1), trusts)

    kernels = layout.kernels(features)
    # Hints are left out: a word or a description looks like no document in some of the views.
    labels = np.flatnonzero(examples.is_label)
    of_labels = kernels if examples.is_label.all() else kernels[:, labels[:, None], labels]
    process = view_weights.Process(of_labels, INTERCEPT_VARIANCE, 1 / c)
    centred = examples.targets[labels] - task.kind.base_rate(task.n_classes)
    if examples.advice:
        advice = np.array([each.scores(features)[labels] for each in examples.advice])
        usual_factors = np.full(len(kernels), 1 / layout.shares.sum())
        trusts = teacher_trust.learn(advice, process.inverse(usual_factors), centred)
        process = replace(process, mean=np.tensordot(trusts, advice, 1))
    factors = view_weights.learn(layout, process, centred, task)
    return Conditioned(replace(process, kernels=kernels).inverse(factors), factors, trusts)


def solve(examples: TrainingSet, factors: Floats, right: Floats, c: float) -> Floats:
    """(examples, classes): dual weights for any number of examples. `right` has the same shape."""
    features = examples.scaled(examples.features, np.sqrt(factors))
    task = examples.task
    if kernel.suits(len(right), task):
        return kernel.solve(features, INTERCEPT_VARIANCE, 1 / c, right)
    if task.has_many_classes:
        # `solve_for_classes` may derive the first class from the sum of the others. With hundreds
        # of classes that saves little time, and their rounding errors add up in that one class.
        return _solve_iteratively(features, right, c)
    return task.kind.solve_for_classes(lambda some: _solve_iteratively(features, some, c), right)


def _pool_scores(examples: TrainingSet, factors: Floats, duals: Floats) -> Floats:
    """(pool, classes): from the `duals`, (examples, classes)."""
    pool = examples.scaled(examples.pool, factors)
    if examples.task.has_many_classes:
        scores: Floats = pool.dot_products(examples.features) @ duals
    else:
        scores = pool @ examples.features.transpose_dot(duals)
    with_intercepts: Floats = scores + INTERCEPT_VARIANCE * duals.sum(axis=0)
    return with_intercepts


def _solve_iteratively(features: Features, right: Floats, c: float) -> Floats:
    """(X·Xᵀ + the intercept's variance + I/c)⁻¹ · right, without forming that matrix."""
    kernel_times = features.kernel_operator()

    def apply(x: Floats) -> Floats:
        product: Floats = kernel_times(x) + INTERCEPT_VARIANCE * x.sum(axis=0) + x / c
        return product

    preconditioner = _preconditioner(features, c)
    parts = np.hsplit(right, range(_CLASSES_AT_ONCE, right.shape[1], _CLASSES_AT_ONCE))
    return np.hstack(
        [conjugate_gradients("the classifier", apply, part, 1e-3, preconditioner) for part in parts]
    )


def _preconditioner(features: Features, c: float) -> Callable[[Floats], Floats]:
    """A rough inverse of the kernel.

    What slows conjugate gradients is the columns that many texts share: the dense ones and the
    commonest terms. They are few, so the inverse for them alone is cheap, by Woodbury's identity.
    """
    n = len(features)
    commonest = arrays.top(arrays.column_counts(features.terms), min(1000, n // 50))
    terms = arrays.keep_columns(features.terms, np.sort(commonest))
    dense = np.c_[features.dense, np.full(n, INTERCEPT_VARIANCE**0.5, np.float32)]
    by_term = terms.T.tocsr()
    across = terms.T @ dense
    gram = np.block([[dot_products(by_term, by_term), across], [across.T, dense.T @ dense]])
    # All other columns are taken to add only to the kernel's diagonal.
    diagonal = 1 / c + max(0, 1 + INTERCEPT_VARIANCE - float(gram.trace()) / n)
    # With many labels, Woodbury's subtraction leaves so little that rounding could make it
    # negative, and the solver would stall. Hence the margin, and an inverse in double precision.
    core = linalg.inv(gram + np.diag(diagonal + _MARGIN * gram.diagonal().astype(float)))

    def precondition(x: Floats) -> Floats:
        weights = (core @ np.vstack([by_term @ x, dense.T @ x])).astype(np.float32)
        rest: Floats = x - terms @ weights[: len(across)] - dense @ weights[len(across) :]
        return rest

    return precondition
