"""All that is known of a corpus before any label: one row per document."""

from array import array
from collections.abc import Iterable, Iterator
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
    def build(cls, texts: Iterable[str], recipe: Recipe) -> Self:
        """The texts are read once, and not kept."""
        digests = array("q")

        def digested() -> Iterator[str]:
            for each in texts:
                digests.append(text.digest(each))
                yield each

        vocabulary, features = Vocabulary.learn(digested(), recipe)
        presence = features[:, : len(vocabulary.unigrams)]
        graph = Graph.of(presence, by_idf=recipe.edge_weight == "idf")
        return cls(vocabulary, features, graph, np.array(digests))

    def __len__(self) -> int:
        return len(self.digests)
