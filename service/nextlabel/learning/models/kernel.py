"""Ridge regression from the kernel matrix of the labels, which is labels × labels.

Factorising it costs labels³, whatever the number of classes. An iterative solver costs columns ×
classes for each step. So this is for few labels, and for tasks with many classes.
"""

import numpy as np
from scipy import linalg

from nextlabel.learning.arrays import Floats
from nextlabel.learning.index.features import Features
from nextlabel.learning.task import Task

MOST_LABELS = 6000  # whose kernel matrix takes 144 MB
_MOST_LABELS_A_CLASS = 16  # with more, iterating is quicker
_ROUNDING = 1e-6  # for each label: less noise than this would be lost in single precision


def suits(n_labels: int, task: Task) -> bool:
    """Whether to work from the kernel matrix."""
    most = min(MOST_LABELS, _MOST_LABELS_A_CLASS * task.n_classes)
    return task.has_many_classes and n_labels <= most


def solve(features: Features, intercept: float, noise: float, right: Floats) -> Floats:
    """(X·Xᵀ + intercept + noise·I)⁻¹ · right, where `right` is (labels, classes)."""
    factor = cholesky(features.dot_products(features), intercept, noise)
    solution: Floats = linalg.cho_solve((factor, True), right, check_finite=False)
    return solution


def inverse(kernel: Floats, intercept: float, noise: float) -> Floats:
    """(kernel + intercept + noise·I)⁻¹, in single precision. The `kernel` may be overwritten."""
    if not len(kernel):
        return kernel
    lower, _ = linalg.lapack.spotri(cholesky(kernel, intercept, noise), lower=1, overwrite_c=1)
    whole: Floats = lower + lower.T  # above its diagonal are the factor's zeros
    np.fill_diagonal(whole, lower.diagonal())
    return whole


def leave_one_out(inverse: Floats, targets: Floats) -> Floats:
    """(labels, classes): each label's scores by the regression on all the others."""
    scores: Floats = targets - inverse @ targets / np.diag(inverse)[:, None]
    return scores


def likelihood_terms(features: Features, noise: float, targets: Floats) -> tuple[float, float]:
    """With C = X·Xᵀ + noise·I: the trace of targetsᵀ · C⁻¹ · targets, and log |C|."""
    factor = cholesky(features.dot_products(features), 0, noise)
    whitened = linalg.solve_triangular(factor, targets, lower=True, check_finite=False)
    return float(np.vdot(whitened, whitened)), 2 * float(np.log(factor.diagonal()).sum())


def cholesky(kernel: Floats, intercept: float, noise: float) -> Floats:
    """The lower factor of kernel + intercept + noise·I. The `kernel` may be overwritten."""
    kernel = kernel.astype(np.float32, copy=False)
    kernel += intercept
    kernel[np.diag_indices_from(kernel)] += max(noise, _ROUNDING * len(kernel))
    # It is symmetric, and its transpose is in the order that LAPACK can overwrite.
    factor: Floats = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    return factor
