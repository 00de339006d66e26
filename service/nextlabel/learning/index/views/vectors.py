"""Two views of each source of sentence vectors: the vectors themselves, and their nearest anchors.

Anchors are the centres of small clusters. A linear model cannot follow many fine classes through
a few hundred dimensions, but it can through "is near this anchor". Anchors also join the graph.

A text that has no vector, such as a labelled word, has empty rows in both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Sparse, unit_rows
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.principal_axes import principal_axes
from nextlabel.learning.index.views.base import Blocks, Texts, View, ViewName, WholeCorpus

_DOCUMENTS_PER_ANCHOR, _MOST_ANCHORS = 8, 2000
_N_AXES, _ITERATIONS = 100, 3
_STRETCH = 0.4  # the power of an axis's variance by which it is stretched
_NEAREST = 5
_SHARPNESS = 10  # how quickly an anchor's weight falls with its distance


@dataclass(frozen=True)
class ViewOfVectors(View):
    source: str  # an encoder's name, or `OWN_VECTORS`

    @property
    def name(self) -> ViewName:
        return ViewName(self.KIND, self.source)


@dataclass(frozen=True)
class Vectors(ViewOfVectors):
    """The vector, less the corpus's mean, and stretched along the axes on which it varies most.

    An encoder describes far more than one corpus is about. Those axes are where the corpus's
    documents differ, so they are the likeliest to separate its classes.
    """

    KIND = "vectors"
    SHARES = 0, 0.52
    FILE_ARRAYS: ClassVar = {"mean": "vector_mean", "axes": "vector_axes"}

    mean: Floats  # (dimensions,)
    axes: Floats  # (dimensions, axes): the squared length of each is how much it adds

    @classmethod
    def learn(cls, corpus: WholeCorpus, earlier: Sequence[View]) -> list[Self]:
        return [cls._of(source, _sample(corpus, source)) for source in corpus.vector_names]

    @classmethod
    def _of(cls, source: str, sample: Floats) -> Self:
        mean = arrays.column_means(sample)
        centred = unit_rows(sample - mean)
        axes, squares = principal_axes(Features.of_dense(centred), _N_AXES, _ITERATIONS)
        average = max(1, len(sample)) / sample.shape[1]
        stretches = (squares / average).clip(min=1) ** _STRETCH
        return cls(source, mean, axes * np.sqrt(stretches - 1))

    def encode(self, texts: Texts, earlier: Blocks) -> Floats:
        """(texts, dimensions)."""
        if self.source not in texts.vectors:
            return np.zeros((texts.tokens.n_texts, len(self.mean)), np.float32)
        return self.transform(texts.vectors[self.source])

    def transform(self, vectors: Floats) -> Floats:
        """(texts, dimensions), from the same."""
        if vectors.shape[1:] != self.mean.shape:
            raise ValueError(f"Each vector needs {len(self.mean)} numbers, as the corpus's have.")
        centred = unit_rows(vectors) - self.mean
        return unit_rows(centred + centred @ self.axes @ self.axes.T)


@dataclass(frozen=True)
class Anchors(ViewOfVectors):
    KIND = "anchors"
    IS_INDEPENDENT = False
    SHARES = 0, 0.1
    FILE_ARRAYS: ClassVar = {"centres": "vector_anchors"}

    centres: Floats  # (anchors, dimensions)

    @classmethod
    def learn(cls, corpus: WholeCorpus, earlier: Sequence[View]) -> list[Self]:
        return [
            cls(view.source, cluster(view.transform(_sample(corpus, view.source))))
            for view in earlier
            if isinstance(view, Vectors)
        ]

    def encode(self, texts: Texts, earlier: Blocks) -> Sparse:
        """(texts, anchors)."""
        if self.source not in texts.vectors:
            return Sparse((texts.tokens.n_texts, len(self.centres)), dtype=np.float32)
        vectors = earlier[ViewName(Vectors.KIND, self.source)]
        return _nearest(np.asarray(vectors), self.centres, _NEAREST)


def cluster(points: Floats) -> Floats:
    """(points, dimensions) → (anchors, dimensions), by two steps of spherical k-means."""
    centres = np.random.default_rng(0).permutation(points)[::_DOCUMENTS_PER_ANCHOR]
    for _ in range(2):
        centres = unit_rows(_nearest(points, centres, 1).T @ points)
    return centres


def _sample(corpus: WholeCorpus, source: str) -> Floats:
    """Some of the corpus's vectors, at length 1."""
    most = _DOCUMENTS_PER_ANCHOR * _MOST_ANCHORS
    return unit_rows(
        np.vstack(corpus.sample(most, lambda shard, rows: shard.vectors[source][rows]))
    )


def _nearest(points: Floats, centres: Floats, k: int) -> Sparse:
    """(points, centres): weights on the `k` centres that are nearest to each point."""
    shape = len(points), len(centres)
    k = min(k, len(centres))
    if not (k and len(points)):
        return Sparse(shape, dtype=np.float32)
    columns, weights = [], []
    for part in arrays.blocks(*shape):
        cosines = points[part] @ centres.T
        columns.append(np.argpartition(cosines, -k, axis=1)[:, -k:].astype(np.int32))
        weights.append(np.exp(_SHARPNESS * np.take_along_axis(cosines, columns[-1], axis=1)))
    data = unit_rows(np.vstack(weights)).ravel()
    starts = np.arange(0, len(data) + 1, k, dtype=np.int32)
    return Sparse((data, np.vstack(columns).ravel(), starts), shape).sorted_indices()
