"""Views of a text's unigrams and bigrams. One of them comes first under every preset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Sparse
from nextlabel.learning.index.counting import sublinear
from nextlabel.learning.index.views.base import Blocks, Texts, View, WholeCorpus


@dataclass(frozen=True)
class Terms(View):
    """Sublinear TF-IDF."""

    KIND = "words"
    SHARES = 0.3, 0.13
    FILE_ARRAYS: ClassVar = {"idf": "term_weights"}

    idf: Floats  # (terms,)

    @classmethod
    def learn(cls, corpus: WholeCorpus, earlier: Sequence[View]) -> list[Self]:
        return [cls(corpus.term_idf)]

    def encode(self, texts: Texts, earlier: Blocks) -> Sparse:
        """(texts, terms)."""
        weighted = arrays.scaled(sublinear(texts.term_counts), columns=self.idf)
        norms = np.sqrt(arrays.squared_row_norms(weighted))
        return arrays.scaled(weighted, rows=arrays.reciprocal(norms))


@dataclass(frozen=True)
class Presence(View):
    """The paper's features: whether a text has each term. Its rows are not normalised."""

    KIND = "words"
    SHARES = 1, 1
    FILE_ARRAYS: ClassVar = {}

    @classmethod
    def learn(cls, corpus: WholeCorpus, earlier: Sequence[View]) -> list[Self]:
        return [cls()]

    def encode(self, texts: Texts, earlier: Blocks) -> Sparse:
        """(texts, terms)."""
        return texts.term_counts.sign()
