"""All that is known of a corpus before any label: one row per document."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning import text
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.features import Features
from nextlabel.learning.graph import Graph
from nextlabel.learning.recipe import Recipe
from nextlabel.learning.tokens import Tokens
from nextlabel.learning.views import Views
from nextlabel.learning.vocabulary import Vocabulary


@dataclass(frozen=True)
class Index:
    vocabulary: Vocabulary
    views: Views | None  # the paper has none: its features are whether a text has each term
    features: Features
    graph: Graph
    digests: Ints  # equal for copies of a text
    lengths: Ints  # in tokens

    @classmethod
    def build(cls, texts: Iterable[str], recipe: Recipe, vectors: Floats | None = None) -> Self:
        """The texts are read once, and not kept. `vectors` has a row for each."""
        digests = array("q")

        def digested() -> Iterator[str]:
            for each in texts:
                digests.append(text.digest(each))
                yield each

        tokens = Tokens.read(digested())
        vocabulary, counts = Vocabulary.learn(tokens, recipe)
        presence = counts[:, : len(vocabulary.unigrams)].sign()
        graph = Graph.of(presence, by_idf=recipe.edge_weight == "idf")
        views, features = (
            (None, Features.of(counts.sign()))
            if recipe.is_paper
            else Views.learn(tokens, counts, vectors)
        )
        lengths = np.bincount(tokens.rows).astype(np.int32) - 1
        return cls(vocabulary, views, features, graph, np.array(digests), lengths)

    def features_of(self, texts: Iterable[str], vectors: Floats | None = None) -> Features:
        """The rows that these texts would have, with no new column."""
        tokens = Tokens.read(texts)
        counts = self.vocabulary.counts(tokens)
        if self.views:
            return self.views.features(tokens, counts, vectors)
        return Features.of(counts.sign())

    def profiles(self, rows: Ints) -> Features:
        """What to compare documents by: under `paper` the graph, where rare words weigh more."""
        return self.features[rows] if self.views else Features.of(self.graph.edges[rows])

    def apart(self, features: Features) -> dict[str, Features]:
        """Each view of these rows on its own."""
        return self.views.apart(features) if self.views else {"words": features}

    def __len__(self) -> int:
        return len(self.digests)
