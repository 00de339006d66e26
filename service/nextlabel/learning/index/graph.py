"""The document-word graph (section II-B), as W̃ = D_doc^-1/2 · W · D_word^-1/2.

It is kept as W̃ = links · diag(scales). A document's links depend on no other document, so more
documents change only the scales.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Sparse, reciprocal, scaled


@dataclass(frozen=True)
class Graph:
    weights: Floats  # per word: the weight of each of its edges
    scales: Floats  # per word: weight / √degree

    @classmethod
    def of(cls, weights: Floats, frequencies: Ints) -> Self:
        return cls(weights, weights * reciprocal(np.sqrt(weights * frequencies.astype("f"))))

    def links(self, terms: Sparse) -> Sparse:
        """The leading terms are the words."""
        presence = terms[:, : len(self.weights)].sign()
        return scaled(presence, rows=reciprocal(np.sqrt(presence @ self.weights)))

    def edges(self, links: Sparse) -> Sparse:
        """Rows of W̃."""
        return scaled(links, columns=self.scales)
