"""All that is known of a corpus before any label: its columns, and a row for each document.

The columns are learnt first, from counts that add up over shards. Each shard then becomes rows on
its own, and so can documents that come later.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index import counting
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.graph import Graph
from nextlabel.learning.index.matrix import Matrix, Shard
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.index.views import Layout, Views
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.recipe import Recipe
from nextlabel.learning.text.tokens import TokenisedTexts, Tokens

_NONE = np.zeros(0, np.int32)


@dataclass(frozen=True)
class Rows:
    """A few numbers for each document are kept at hand, wherever the shards are."""

    matrix: Matrix
    graph: Graph
    frequencies: Ints  # how many documents have each word of the graph
    digests: Ints  # equal for copies of a text
    originals: Ints  # the first row that has the same digest
    lengths: Ints  # in tokens

    @classmethod
    def none(cls, graph: Graph) -> Self:
        frequencies = np.zeros(len(graph.weights), np.int32)
        return cls(Matrix.none(), graph, frequencies, _NONE, _NONE, _NONE)


@dataclass(frozen=True)
class Index:
    vocabulary: Vocabulary
    views: Views | None  # the paper has none: its features are whether a text has each term
    layout: Layout | None
    rows: Rows

    @classmethod
    def build(cls, texts: Iterable[str], recipe: Recipe, vectors: Floats | None = None) -> Self:
        """The texts are read once, and not kept. `vectors` has a row for each."""
        readings = Shards([TokenisedTexts.of(texts, vectors)])
        return cls.learn(readings, recipe).extended(readings)

    @classmethod
    def learn(cls, readings: Shards[TokenisedTexts], recipe: Recipe) -> Self:
        """The columns for these texts, with no rows yet."""
        sizes = readings.collect(len)
        vocabulary, frequencies = Vocabulary.learn(readings, recipe, sum(sizes))
        idf = counting.idf(frequencies, sum(sizes))
        views = None if recipe.is_paper else Views.learn(readings, sizes, vocabulary, idf)
        weights = (idf if recipe.edge_weight == "idf" else np.ones_like(idf))[
            : vocabulary.n_unigrams
        ]
        return cls.of_columns(vocabulary, views, Graph(weights, np.zeros_like(weights)))

    @classmethod
    def of_columns(cls, vocabulary: Vocabulary, views: Views | None, graph: Graph) -> Self:
        return cls(vocabulary, views, views.layout if views else None, Rows.none(graph))

    def extended(self, readings: Shards[TokenisedTexts]) -> Self:
        """With a row for each of these texts too, and no new column."""
        old, columns = self.rows, self.of_columns(self.vocabulary, self.views, self.graph)
        shards = readings.map(columns._shard)
        frequencies = old.frequencies + shards.total(
            lambda shard: arrays.column_counts(shard.links)
        )
        new = readings.collect(lambda reading: (reading.digests, reading.tokens.lengths()))
        digests, lengths = map(np.concatenate, zip((old.digests, old.lengths), *new, strict=True))
        _, firsts, copies = np.unique(digests, return_index=True, return_inverse=True)
        rows = Rows(
            matrix=old.matrix.extended(Matrix(shards, [len(own) for own, _ in new])),
            graph=Graph.of(old.graph.weights, frequencies),
            frequencies=frequencies,
            digests=digests,
            originals=firsts[copies].astype(np.int32),
            lengths=lengths,
        )
        return replace(self, rows=rows)

    def outline(self) -> Self:
        """Enough to judge features by, and small enough to send to where they are."""
        graph = Graph(np.zeros(0), np.zeros(0)) if self.layout else self.graph
        vocabulary = Vocabulary(self.vocabulary.recipe, [], _NONE)
        return type(self)(vocabulary, None, self.layout, Rows.none(graph))

    @property
    def matrix(self) -> Matrix:
        return self.rows.matrix

    @property
    def graph(self) -> Graph:
        return self.rows.graph

    @property
    def digests(self) -> Ints:
        return self.rows.digests

    @property
    def lengths(self) -> Ints:
        return self.rows.lengths

    def features(self, rows: Ints) -> Features:
        return self.matrix.features(rows)

    def edges(self, rows: Ints) -> Sparse:
        return self.graph.edges(self.matrix.links(rows))

    def copies(self, rows: Ints) -> arrays.Mask:
        """Which documents have the text of any of these."""
        return arrays.mask(self.rows.originals[rows], len(self))[self.rows.originals]

    def features_of(self, texts: Iterable[str], vectors: Floats | None = None) -> Features:
        """The rows that these texts would have."""
        return self._features(Tokens.read(texts), vectors)

    def profiles(self, rows: Ints) -> Features:
        """What to compare documents by: under `paper` the graph, where rare words weigh more."""
        return self.features(rows) if self.layout else Features.of(self.edges(rows))

    def profiles_of(self, features: Features) -> Features:
        return features if self.layout else Features.of(self.edges_of(features))

    def edges_of(self, features: Features) -> Sparse:
        """The rows of W̃ that any texts would have, leaving the words' degrees as they are."""
        return self.graph.edges(self.graph.links(features.terms))

    def apart(self, features: Features) -> dict[str, Features]:
        """Each view of these rows on its own."""
        return self.layout.apart(features) if self.layout else {"words": features}

    def __len__(self) -> int:
        return len(self.digests)

    def _features(self, tokens: Tokens, vectors: Floats | None) -> Features:
        counts = self.vocabulary.counts(tokens)
        if self.views:
            return self.views.features(tokens, counts, vectors)
        return Features.of(counts.sign())

    def _shard(self, reading: TokenisedTexts) -> Shard:
        features = self._features(reading.tokens, reading.vectors)
        return Shard(features, self.graph.links(features.terms))
