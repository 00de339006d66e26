"""The `default` preset's propagation: documents and terms take turns to teach each other.

Each turn sharpens the documents' scores into near-decisions, gives each term the lean of the
documents that have it, and gives each document the lean of its terms, blended with the
classifier's own scores. Everything that travels is centred, so no class can flood the graph: how
common each class is stays as the classifier has it.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import optimize

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.index import Index
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.models.classifier import Classifier, Propagation
from nextlabel.learning.task import Labels, Task

_TURNS = 5
_TEMPERATURE = 0.3
_RARITY = 1.2  # above 1, a rare term's lean counts for more than a common term's
_TINY = 1e-6
_MOST_CELLS = 40_000_000  # of documents × classes; beyond, it samples
_SAMPLE = 2000  # on which its confidence is matched to the classifier's


@dataclass(frozen=True)
class _Pupils:
    """Some documents, with what the classifier says of them and what their terms last said."""

    terms: Sparse
    logits: Floats
    heard: Floats

    @classmethod
    def of(cls, classifier: Classifier, features: Features) -> Self:
        logits = classifier.logits(features)
        return cls(features.terms, logits, np.zeros_like(logits))

    def hearing(self, scores: Floats) -> Self:
        return replace(self, heard=self.terms @ scores)

    def moments(self, mean: Floats, centre: Floats) -> Floats:
        """The sums of squares of the logits and of what was heard, and of their products."""
        own, heard = self.logits - mean, self.heard - centre
        return np.array(
            [(x * y).sum(dtype=float) for x, y in [(own, own), (heard, heard), (own, heard)]]
        )

    def beliefs(self, task: Task, blend: tuple[float, float, Floats]) -> Floats:
        weight, kept, offsets = blend
        return task.probabilities(
            (weight * self.heard + kept * self.logits + offsets) / _TEMPERATURE
        )

    def telling(self, values: Floats) -> Floats:
        """The sum of `values` over the documents of each term, then over all."""
        return np.vstack([self.terms.T @ values, values.sum(axis=0, dtype=float)], dtype="f")

    def __sizeof__(self) -> int:
        return arrays.nbytes(*vars(self).values())


def propagate(
    index: Index, classifier: Classifier, labels: Labels, priors: Floats | None, alpha: float
) -> Propagation:
    """`priors` are of the leading terms, the unigrams."""
    task = labels.task
    rows = np.union1d(
        arrays.evenly_spaced(len(index), _MOST_CELLS // max(1, task.n_classes)), labels.rows
    )
    n, taught = max(1, len(rows)), _Pupils.of(classifier, index.features(labels.rows))
    scores = np.zeros((taught.terms.shape[1], task.n_classes), np.float32)
    pupils = index.matrix.map_shards(rows, partial(_enrol, classifier))
    mass = pupils.total(lambda p: p.terms.sum(axis=0))
    mean = (pupils.total(lambda p: p.logits.sum(axis=0, dtype=float)) / n).astype(np.float32)

    def moments(centre: Floats) -> list[float]:
        sums = pupils.total(partial(_Pupils.moments, mean=mean, centre=centre))
        return [float(each) / n / max(1, task.n_classes) for each in sums]

    if (spread := moments(mean)[0] ** 0.5) < _TINY:
        return Propagation(scores, 0, 1, np.zeros(task.n_classes, np.float32))
    damping = (mass + np.median(mass) + _TINY)[:, None] ** -_RARITY
    known, told = labels.meant(), scores[:0]
    if priors is not None:  # as if all of a word's documents had its class
        leans = priors - priors.mean(axis=1, keepdims=True)
        told = leans * (damping * mass[:, None])[: len(priors)]

    # A document's standing is weight · (heard − centre) + kept · (logits − mean), of variance 1.
    weight, kept, centre = 0.0, 1 / spread, np.zeros_like(mean)
    for _ in range(_TURNS):
        blend = weight, kept, mean / spread / 2 - weight * centre - kept * mean
        sums = pupils.total(lambda p, blend=blend: p.telling(p.beliefs(task, blend)))
        sums += taught.telling(known - taught.beliefs(task, blend))
        scores = damping * (sums[:-1] - np.outer(mass, sums[-1] / n))
        scores[: len(told)] += told
        hear = partial(_Pupils.hearing, scores=scores)
        pupils, taught, centre = pupils.map(hear), hear(taught), mass @ scores / n
        own, heard, both = moments(centre)
        weight, kept = alpha / max(heard**0.5, _TINY), (1 - alpha) / spread
        variance = kept**2 * own + weight**2 * heard + 2 * kept * weight * both
        size = max(variance, _TINY**2) ** 0.5
        weight, kept = weight / size, kept / size

    # Propagation is to change decisions, and not how sure the calibrated classifier is overall.
    # The softmax ignores a shift of all classes, but a yes or no does not: there the means stay.
    fixed = task.kind.logit_levels(mean)
    offsets = mean - fixed - spread * (weight * centre + kept * mean)
    free = Propagation(scores, spread * weight, spread * kept, offsets)
    some = _Pupils.of(classifier, index.features(rows[:: -(-n // _SAMPLE)]))
    factor = _matching(task, some.logits, fixed, free.apply(some.terms, some.logits))
    return Propagation(scores, factor * free.weight, factor * free.kept, fixed + factor * offsets)


def _enrol(classifier: Classifier, shard: Shard, rows: Ints) -> _Pupils:
    return _Pupils.of(
        classifier, shard.features if len(rows) == len(shard) else shard.features[rows]
    )


def _matching(task: Task, wanted: Floats, fixed: Floats, logits: Floats) -> float:
    """The factor on `logits` that, plus `fixed`, gives the mean top probability of `wanted`."""
    target = task.probabilities(wanted).max(axis=1).mean()

    def gap(factor: float) -> float:
        return float(abs(task.probabilities(fixed + factor * logits).max(axis=1).mean() - target))

    return float(optimize.minimize_scalar(gap, bounds=(0.2, 2), method="bounded").x)
