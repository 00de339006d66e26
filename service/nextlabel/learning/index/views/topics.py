"""The leading principal components of the terms and spellings.

They let a handful of labels speak for texts that share no word with them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.principal_axes import principal_axes
from nextlabel.learning.index.views import base
from nextlabel.learning.index.views.base import Blocks, Texts, View, WholeCorpus
from nextlabel.learning.text.tokens import TokenisedTexts

N_TOPICS = 60
SAMPLE, MOST_COLUMNS = 20_000, 60_000  # of the documents and columns, to find the topics from
ITERATIONS = 4


@dataclass(frozen=True)
class Topics(View):
    KIND = "topics"
    IS_INDEPENDENT = False
    SHARES = 0.2, 0.06
    FILE_ARRAYS: ClassVar = {
        "columns": "topic_columns",
        "basis": "topic_basis",
        "centre": "topic_centre",
    }

    columns: Ints  # the commonest of the earlier views' columns
    basis: Floats  # (columns, topics)
    centre: Floats  # (topics,)

    @classmethod
    def learn(cls, corpus: WholeCorpus, earlier: Sequence[View]) -> list[Self]:
        vocabulary = corpus.vocabulary

        def encode(shard: TokenisedTexts, rows: Ints) -> Features:
            tokens = shard.tokens[rows]
            blocks = base.encode_each(earlier, Texts(tokens, vocabulary.counts(tokens), {}))
            return base.side_by_side(list(blocks.values()))

        sample = Features.stack(corpus.sample(SAMPLE, encode))
        columns = np.sort(arrays.top(sample.column_counts().astype(float), MOST_COLUMNS))
        sample = sample.keep_columns(columns)
        axes, squares = principal_axes(sample, N_TOPICS, ITERATIONS)
        # A text's projection then weighs the singular value to the power 2.5, so that the first
        # few topics matter most.
        basis = axes * squares**0.75
        return [cls(columns, basis, arrays.column_means(sample @ basis))]

    def encode(self, texts: Texts, earlier: Blocks) -> Floats:
        """(texts, topics)."""
        features = base.side_by_side(list(earlier.values()))
        return arrays.unit_rows(features.keep_columns(self.columns) @ self.basis - self.centre)
