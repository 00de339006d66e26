"""The document-word graph (section II-B), as W̃ = D_doc^-1/2 · W · D_word^-1/2."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Sparse, idf, reciprocal, scaled


@dataclass(frozen=True)
class Graph:
    edges: Sparse  # W̃, documents × words
    weights: Floats  # per word: the weight of each of its edges
    scales: Floats  # per word: weight / √degree

    @classmethod
    def of(cls, presence: Sparse, *, by_idf: bool) -> Self:
        frequencies = presence.sum(axis=0)
        weights = idf(frequencies, presence.shape[0]) if by_idf else np.ones_like(frequencies)
        scales = weights * reciprocal(np.sqrt(weights * frequencies))
        return cls(_normalised(presence, weights, scales), weights, scales)

    def attach(self, features: Sparse) -> Sparse:
        """The rows of W̃ that texts would have, leaving the words' degrees as they are."""
        return _normalised(features[:, : len(self.weights)], self.weights, self.scales)


def _normalised(presence: Sparse, weights: Floats, scales: Floats) -> Sparse:
    return scaled(presence, reciprocal(np.sqrt(presence @ weights)), scales)
