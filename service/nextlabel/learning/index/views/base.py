"""What a view is: one way to describe a text by numbers, learnt from the corpus with no labels."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index.features import NO_SPELLINGS, Features
from nextlabel.learning.index.shards import Shards, sample
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.text.tokens import NamedVectors, TokenisedTexts, Tokens

T = TypeVar("T")


class Factored(NamedTuple):
    """Columns that are kept as a product, as in `Features`. Only one view can have these."""

    words: Sparse  # (texts, words)
    spellings: Sparse  # (words, n-grams)


class ViewName(NamedTuple):
    kind: str
    source: str | None = None  # of its vectors, if it is a view of vectors


Block: TypeAlias = Sparse | Factored | Floats  # a view's columns: (texts, its width)
Blocks: TypeAlias = dict[ViewName, Block]


@dataclass(frozen=True)
class Texts:
    """What a view is given to describe."""

    tokens: Tokens
    term_counts: Sparse  # (texts, terms)
    vectors: NamedVectors


@dataclass(frozen=True)
class WholeCorpus:
    """What a view learns from."""

    shards: Shards[TokenisedTexts]
    sizes: list[int]  # of the shards
    vocabulary: Vocabulary
    term_idf: Floats  # (terms,)
    vector_names: list[str]

    def sample(self, most: int, function: Callable[[TokenisedTexts, Ints], T]) -> list[T]:
        """Call `function` with each shard and its rows of an evenly spaced sample."""
        return sample(self.shards, self.sizes, most, function)


@dataclass(frozen=True)
class View:
    """A subclass's fields are the arrays that it has learnt."""

    KIND: ClassVar[str]  # as users see it. `relevant` ranks by the one that is named "words"
    # Its part in the dot product of a text with itself: without sentence vectors, and with them.
    SHARES: ClassVar[tuple[float, float]]
    # For each field, the name of its array in a model file. A new kind of view needs a new
    # `offline.FORMAT`.
    FILE_ARRAYS: ClassVar[dict[str, str]]
    IS_INDEPENDENT: ClassVar[bool] = True  # of other views, so that `conflict` asks its opinion

    @property
    def name(self) -> ViewName:
        return ViewName(self.KIND)

    @classmethod
    def learn(cls, corpus: WholeCorpus, earlier: Sequence["View"]) -> Sequence[Self]:
        """The views of this kind that the corpus has. They may build on the `earlier` ones."""
        raise NotImplementedError

    def encode(self, texts: Texts, earlier: Blocks) -> Block:
        """(texts, its width), in single precision. Each row should have length 1, or be empty.

        Sparse columns count as terms, so they also take part in self-training.
        """
        raise NotImplementedError


def encode_each(views: Iterable[View], texts: Texts) -> Blocks:
    """Each view's block, (texts, its width), before it is scaled to its share."""
    blocks: Blocks = {}
    for view in views:
        blocks[view.name] = view.encode(texts, blocks)
    return blocks


def side_by_side(blocks: Sequence[Block]) -> Features:
    """Join the views' blocks into one set of features. The block of terms must come first."""
    sparse_blocks = list(filter(sparse.issparse, blocks))
    dense_blocks = [block for block in blocks if isinstance(block, np.ndarray)]
    factored = [block for block in blocks if isinstance(block, Factored)]
    terms = sparse.hstack(sparse_blocks, format="csr") if len(sparse_blocks) > 1 else blocks[0]
    empty = np.zeros((sparse_blocks[0].shape[0], 0), np.float32)
    words, spellings = factored[0] if factored else (Sparse(empty.shape, dtype="f"), NO_SPELLINGS)
    return Features(terms, words, spellings, np.hstack([empty, *dense_blocks]))
