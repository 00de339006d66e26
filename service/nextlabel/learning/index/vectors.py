"""Sentence vectors as two views: centred as they are, and by their nearest anchors.

Anchors are the centres of small clusters. A linear model cannot follow many fine classes through
a few hundred dimensions, but it can through "is near this anchor". Anchors also join the graph.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Sparse

_PER_ANCHOR, _MOST_ANCHORS = 8, 2000
SAMPLE = _PER_ANCHOR * _MOST_ANCHORS  # of the documents, to learn from
_NEAREST, _SHARPNESS = 5, 10


@dataclass(frozen=True)
class VectorView:
    mean: Floats
    anchors: Floats

    @classmethod
    def learn(cls, vectors: Floats) -> Self:
        sample = arrays.unit_rows(vectors)
        mean = sample.sum(axis=0) / max(1, len(sample))
        sample = arrays.unit_rows(sample - mean)
        anchors = np.random.default_rng(0).permutation(sample)[::_PER_ANCHOR]
        for _ in range(2):  # of spherical k-means
            anchors = arrays.unit_rows(_links(sample, anchors, 1).T @ sample)
        return cls(mean, anchors)

    def of(self, vectors: Floats | None, n: int) -> tuple[Floats, Sparse]:
        """Texts without vectors, such as a class's description, are absent from both views."""
        if vectors is None:
            nothing = Sparse((n, len(self.anchors)), dtype=np.float32)
            return np.zeros((n, len(self.mean)), np.float32), nothing
        centred = arrays.unit_rows(arrays.unit_rows(vectors) - self.mean)
        return centred, _links(centred, self.anchors, _NEAREST)


def _links(points: Floats, anchors: Floats, k: int) -> Sparse:
    """Points × anchors: the `k` nearest to each, with weights that fall quickly with distance."""
    k = min(k, len(anchors))
    if not (k and len(points)):
        return Sparse((len(points), len(anchors)), dtype=np.float32)
    columns, weights = [], []
    for part in arrays.blocks(len(points), len(anchors)):
        cosines = points[part] @ anchors.T
        columns.append(np.argpartition(cosines, -k, axis=1)[:, -k:].astype(np.int32))
        weights.append(np.exp(_SHARPNESS * np.take_along_axis(cosines, columns[-1], axis=1)))
    starts = np.arange(0, k * len(points) + 1, k, dtype=np.int32)
    cells = arrays.unit_rows(np.vstack(weights)).ravel(), np.vstack(columns).ravel(), starts
    return Sparse(cells, shape=(len(points), len(anchors))).sorted_indices()
