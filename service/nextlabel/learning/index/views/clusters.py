"""A text's place among the clusters of the graph that links documents to their terms.

These are the graph's leading eigenvectors, as in spectral clustering. Topics follow the commonest
words. Here every term has about the same say, so a cluster is a group of texts that share many
rarer words, and one label reaches all of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.principal_axes import principal_axes
from nextlabel.learning.index.views.base import Blocks, Texts, View, WholeCorpus
from nextlabel.learning.index.views.topics import MOST_COLUMNS, SAMPLE
from nextlabel.learning.text.tokens import TokenisedTexts

_N_CLUSTERS = 40
_ITERATIONS = 7  # more than for topics, as the eigenvalues are closer together
_SMOOTHING = 8  # documents added to each term's, or a term that two share would make a cluster
_RARITY = 0.55  # at 0.5 this is the graph's usual normalisation


@dataclass(frozen=True)
class Clusters(View):
    KIND = "clusters"
    IS_INDEPENDENT = False
    SHARES = 0.2, 0.08
    FILE_ARRAYS: ClassVar = {
        "columns": "cluster_columns",
        "weights": "cluster_weights",
        "basis": "cluster_basis",
        "centre": "cluster_centre",
    }

    columns: Ints  # the commonest terms
    weights: Floats  # (columns,): of each term's edges
    basis: Floats  # (columns, clusters)
    centre: Floats  # (clusters,)

    @classmethod
    def learn(cls, corpus: WholeCorpus, earlier: Sequence[View]) -> list[Self]:
        vocabulary = corpus.vocabulary

        def count(shard: TokenisedTexts, rows: Ints) -> Sparse:
            return vocabulary.counts(shard.tokens[rows])

        counts = sparse.vstack(corpus.sample(SAMPLE, count), format="csr")
        degrees = arrays.column_counts(counts).astype(np.float32)
        columns = np.sort(arrays.top(degrees, MOST_COLUMNS))
        weights = (degrees[columns] + _SMOOTHING) ** -_RARITY
        sample = Features.of(_edges(counts, columns, weights))
        axes, squares = principal_axes(sample, _N_CLUSTERS, _ITERATIONS)
        basis = axes * squares**1.5  # so a projection weighs the singular value to the power 4
        return [cls(columns, weights, basis, arrays.column_means(sample @ basis))]

    def encode(self, texts: Texts, earlier: Blocks) -> Floats:
        """(texts, clusters)."""
        edges = _edges(texts.term_counts, self.columns, self.weights)
        return arrays.unit_rows(edges @ self.basis - self.centre)


def _edges(term_counts: Sparse, columns: Ints, weights: Floats) -> Sparse:
    """(texts, columns), with each row at length 1."""
    presence = arrays.keep_columns(term_counts, columns)
    edges = arrays.with_data(presence, weights[presence.indices])
    return arrays.scaled(edges, rows=arrays.reciprocal(np.sqrt(arrays.squared_row_norms(edges))))
