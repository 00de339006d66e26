"""The `default` preset's classifier: ridge regression on class indicators, then a temperature.

One linear system serves all classes, and its leave-one-out predictions come in closed form. They
set the temperature that turns the regression's scores into calibrated probabilities.
"""

import numpy as np
from scipy import linalg, optimize, special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.features import Features

_INTERCEPT = 0.1  # its prior variance. Chosen labels say little about how common a class is.
EXACT = 600  # labels up to which the kernel is formed and inverted


def fit(features: Features, classes: Ints, n_classes: int, c: float) -> tuple[Floats, Floats]:
    """Weights and intercepts, whose scores are logits."""
    targets = arrays.one_hot(classes, n_classes) - 1 / max(1, n_classes)
    sample = arrays.spaced(len(classes), EXACT)
    inverse = linalg.inv(_kernel(features[sample]) + _INTERCEPT + np.eye(len(sample)) / c)
    duals = inverse @ targets[sample]
    left_out = targets[sample] - duals / np.diag(inverse)[:, None]
    if len(sample) < len(classes):

        def apply(x: Floats) -> Floats:
            rest: Floats = _INTERCEPT * x.sum(axis=0) + x / c
            return features @ features.gather(x) + rest

        duals = arrays.solve(apply, targets, tolerance=1e-3)
    duals = (duals * _sharpness(left_out, classes[sample])).astype(np.float32)
    return features.gather(duals), _INTERCEPT * duals.sum(axis=0)


def _kernel(features: Features) -> Floats:
    features = features.narrowed(np.flatnonzero(features.frequencies()))
    identity = np.eye(len(features), dtype=np.float32)
    parts = arrays.blocks(len(features), features.terms.shape[1] + features.spellings.shape[1])
    return np.hstack([features @ features.gather(identity[:, part]) for part in parts])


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
