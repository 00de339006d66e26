"""All that is known of a corpus before any label: one row per document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning import text
from nextlabel.learning.arrays import Ints, Sparse
from nextlabel.learning.features import Vocabulary
from nextlabel.learning.graph import Graph
from nextlabel.learning.recipe import Recipe


@dataclass(frozen=True)
class Index:
    vocabulary: Vocabulary
    features: Sparse  # documents × terms
    graph: Graph
    digests: Ints  # equal for copies of a text

    @classmethod
    def build(cls, texts: Sequence[str], recipe: Recipe) -> Self:
        vocabulary, features = Vocabulary.learn(texts, recipe)
        presence = features[:, : len(vocabulary.unigrams)]
        graph = Graph.of(presence, by_idf=recipe.edge_weight == "idf")
        return cls(vocabulary, features, graph, np.fromiter(map(text.digest, texts), np.int64))

    def __len__(self) -> int:
        return len(self.digests)
