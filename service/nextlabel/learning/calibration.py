"""From a regression's scores to logits whose probabilities can be believed.

`scores` are the labels' leave-one-out predictions. They and the `targets` are (labels, classes).
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from nextlabel.learning.arrays import Floats
from nextlabel.learning.convergence import warn_unless
from nextlabel.learning.link import Link

_LOG_SCALE_BOUNDS = -2, 4
_USUAL_SCORE = 0.4  # of the likeliest class. The link leaves a score of this size as it is
_SELECTION_BIAS, _MOST_SELECTION_GAIN = 0.22, 2


class Calibration(NamedTuple):
    """Probabilities come from link(scale · scores + offset)."""

    scale: float
    offset: float
    link: Link


def temperature_scaling(scores: Floats, targets: Floats, pool_scores: Floats) -> Calibration:
    """For a softmax: of bent scores, and corrected for how the labels were chosen."""
    n_classes = max(2, scores.shape[1])
    bend = n_classes / (n_classes - 1) ** 0.5  # 1 over the deviation of a class's indicator
    gain = bend * _USUAL_SCORE / float(np.arcsinh(bend * _USUAL_SCORE))
    scale = _inverse_temperature(Link(gain, bend)(scores), targets)
    link = Link(gain * _selection_gain(scores, pool_scores), bend / scale)
    return Calibration(scale, 0, link)


def platt_scaling(scores: Floats, targets: Floats, base_rate: float) -> Calibration:
    """For sigmoids (Platt 1999), with one scale and one offset for all classes."""
    usual = np.array([np.log(5), special.logit(base_rate)])

    def loss(parameters: Floats) -> float:
        logits = np.exp(parameters[0]) * scores + parameters[1]
        log_loss = (np.logaddexp(0, logits) - targets * logits).sum()
        return float(2 * ((parameters - usual) ** 2).sum() + log_loss)

    best = optimize.minimize(loss, usual, bounds=[_LOG_SCALE_BOUNDS, (-20, 20)])
    warn_unless(best.success, "the calibration")
    log_scale, offset = best.x
    return Calibration(float(np.exp(log_scale)), float(offset), Link())


def _inverse_temperature(scores: Floats, targets: Floats) -> float:
    usual = np.log(1 + 3 * np.log(max(2, scores.shape[1])))
    _, classes = targets.nonzero()
    counts = np.bincount(classes, minlength=scores.shape[1])
    # Once it is held out, the only label of a class cannot be predicted, whatever the scale. It
    # is then like a document of a class that has no label, so it counts only if there are such.
    n_alone = int(np.count_nonzero(counts == 1))
    n_unseen = int(np.count_nonzero(counts == 0))
    weights = np.where(counts[classes] > 1, 1, min(1, n_unseen / max(1, n_alone)))
    if not (counts > 1).any():
        return float(np.exp(usual))

    # (classes, labels), which makes the sum over classes quick. The highest of each is 0.
    shifted = np.ascontiguousarray(scores.T, float) - scores.max(axis=1)
    of_true_class = shifted[classes, np.arange(len(classes))]

    def loss(log_scale: float) -> float:
        scale = np.exp(log_scale)
        likelihood = weights @ (scale * of_true_class - np.log(np.exp(scale * shifted).sum(axis=0)))
        return float(2 * (log_scale - usual) ** 2 - likelihood)

    best = optimize.minimize_scalar(loss, bounds=_LOG_SCALE_BOUNDS, method="bounded")
    warn_unless(best.success, "the calibration")
    return float(np.exp(best.x))


def _selection_gain(scores: Floats, pool_scores: Floats) -> float:
    """How much surer the model should be of the pool than its held-out scores suggest.

    Each label was chosen on the border that the earlier ones had drawn. So leaving one out moves
    the border against it, and held-out scores understate what a score means. The effect grows with
    how much wider the pool's scores are spread than the labels'. For random labels there is none.
    """
    if len(scores) < 2 or len(pool_scores) < 2:
        return 1

    def spread(values: Floats) -> float:
        return float(np.linalg.norm(values - values.mean(axis=0), axis=1).mean())

    ratio = spread(pool_scores) / max(spread(scores), 1e-6)
    return min(_MOST_SELECTION_GAIN, 1 + _SELECTION_BIAS * max(0, ratio - 1))
