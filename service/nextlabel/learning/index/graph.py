"""The document-word graph (section II-B of the paper), as W̃ = D_doc^-1/2 · W · D_word^-1/2.

It is kept as W̃ = links · diag(scales). A document's links depend on no other document, so adding
documents changes only the scales.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Sparse, reciprocal, scaled


@dataclass(frozen=True)
class Graph:
    weights: Floats  # (words,): the weight of each of a word's edges
    scales: Floats  # (words,): weight / √degree

    @classmethod
    def of(cls, weights: Floats, document_counts: Ints) -> Self:
        """Both are (words,)."""
        degrees = weights * document_counts.astype(np.float32)
        return cls(weights, weights * reciprocal(np.sqrt(degrees)))

    def edges(self, links: Sparse) -> Sparse:
        """(texts, words): rows of W̃."""
        return scaled(links, columns=self.scales)

    def edges_of(self, terms: Sparse) -> Sparse:
        """(texts, terms) → (texts, words): rows of W̃, for texts whose links are not stored."""
        return self.edges(links_of(terms, self.weights))


def links_of(terms: Sparse, weights: Floats) -> Sparse:
    """(texts, terms) → (texts, words), given a graph's weights. The leading terms are the words."""
    presence = terms[:, : len(weights)].sign()
    return scaled(presence, rows=reciprocal(np.sqrt(presence @ weights)))
