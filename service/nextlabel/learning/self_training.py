"""The `default` preset's propagation: documents and terms take turns to teach each other.

Each turn sharpens the documents' scores into near-decisions, gives each term the lean of the
documents that have it, and gives each document the lean of its terms, blended with the
classifier's own scores. Everything that travels is centred, so no class can flood the graph: how
common each class is stays as the classifier has it.
"""

import numpy as np
from scipy import optimize

from nextlabel.learning.arrays import Floats, Sparse
from nextlabel.learning.classifier import Propagation
from nextlabel.learning.task import Labels, Task

_TURNS = 5
_TEMPERATURE = 0.3
_RARITY = 1.2  # above 1, a rare term's lean counts for more than a common term's
_TINY = 1e-6


def propagate(
    terms: Sparse, logits: Floats, labels: Labels, priors: Floats | None, alpha: float
) -> Propagation:
    """`priors` are of the leading terms, the unigrams."""
    scores = np.zeros((terms.shape[1], logits.shape[1]), np.float32)
    if not logits.size or (spread := float((logits - logits.mean(axis=0)).std())) < _TINY:
        return Propagation(scores, 0, 1, np.zeros(logits.shape[1], np.float32))
    mean, mass = logits.mean(axis=0), terms.sum(axis=0)
    own = current = (logits - mean) / spread
    damping = (mass + np.median(mass) + _TINY)[:, None] ** -_RARITY
    known, told = labels.meant(), scores[:0]
    if priors is not None:  # as if all of a word's documents had its class
        leans = priors - priors.mean(axis=1, keepdims=True)
        told = leans * (damping * mass[:, None])[: len(priors)]
    for _ in range(_TURNS):
        beliefs = labels.task.probabilities((current + mean / spread / 2) / _TEMPERATURE)
        beliefs[labels.rows] = known
        scores = damping * (terms.T @ (beliefs - beliefs.mean(axis=0)))
        scores[: len(told)] += told
        heard = terms @ scores
        centre = heard.mean(axis=0)
        weight = alpha / max(float((heard - centre).std()), _TINY)
        blend = (1 - alpha) * own + weight * (heard - centre)
        size = max(float(blend.std()), _TINY)
        current = blend / size

    # Propagation is to change decisions, and not how sure the calibrated classifier is overall.
    # The softmax ignores a shift of all classes, but a yes or no does not: there the means stay.
    fixed = mean * labels.task.multi_label
    factor = _matching(labels.task, logits, fixed, mean - fixed + spread * current)
    gain, kept = factor * spread * weight / size, factor * (1 - alpha) / size
    return Propagation(
        scores, gain, kept, fixed + factor * (mean - fixed) - kept * mean - gain * centre
    )


def _matching(task: Task, wanted: Floats, fixed: Floats, logits: Floats) -> float:
    """The factor on `logits` that, plus `fixed`, gives the mean top probability of `wanted`."""
    step = -(-len(logits) // 2000)
    target = task.probabilities(wanted[::step]).max(axis=1).mean()

    def gap(factor: float) -> float:
        return float(
            abs(task.probabilities(fixed + factor * logits[::step]).max(axis=1).mean() - target)
        )

    return float(optimize.minimize_scalar(gap, bounds=(0.2, 2), method="bounded").x)
