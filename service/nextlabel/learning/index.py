"""All that is known of a corpus before any label: one row per document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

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
        return cls._of(*Vocabulary.learn(texts, recipe), _digests(texts))

    def extended(self, texts: Sequence[str]) -> Self:
        """This index with more rows and no new terms: much quicker than building again."""
        features = sparse.vstack([self.features, self.vocabulary.features(texts)], format="csr")
        return self._of(self.vocabulary, features, np.concatenate([self.digests, _digests(texts)]))

    @classmethod
    def _of(cls, vocabulary: Vocabulary, features: Sparse, digests: Ints) -> Self:
        presence = features[:, : len(vocabulary.unigrams)]
        graph = Graph.of(presence, by_idf=vocabulary.recipe.edge_weight == "idf")
        return cls(vocabulary, features, graph, digests)

    def __len__(self) -> int:
        return len(self.digests)


def _digests(texts: Sequence[str]) -> Ints:
    return np.fromiter(map(text.digest, texts), np.int64, len(texts))
