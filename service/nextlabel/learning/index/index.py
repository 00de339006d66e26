"""All that is known of a corpus before any label: its columns, and a row for each document.

The columns are learnt first, from counts that add up over shards. Each shard is then turned into
rows on its own. Documents that are added later get their rows in the same way.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Protocol, Self, TypeVar

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask, Sparse
from nextlabel.learning.index import counting
from nextlabel.learning.index.copies import Copies
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.graph import Graph
from nextlabel.learning.index.matrix import Matrix, Shard
from nextlabel.learning.index.rows import Rows
from nextlabel.learning.index.settings import IndexSettings
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.index.teachers import Answers, Teacher, Teachers, sharing_trust
from nextlabel.learning.index.views import Views
from nextlabel.learning.index.views.base import Texts, View, WholeCorpus, encode_each
from nextlabel.learning.index.views.layout import Layout, Weighting, usual_shares
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.text.signatures import Signatures
from nextlabel.learning.text.tokens import (
    GivenVectors,
    NamedVectors,
    TokenisedTexts,
    Tokens,
    by_source,
)

T = TypeVar("T")

_NO_TEACHERS = Teachers()


class IndexRecipe(Protocol):
    """The part of a `Recipe` that an index needs."""

    @property
    def indexing(self) -> IndexSettings: ...

    @property
    def views(self) -> Sequence[type[View]]: ...


@dataclass(frozen=True)
class Index:
    vocabulary: Vocabulary
    views: Views
    layout: Layout
    rows: Rows
    weighting: Weighting | None = None  # of the views in `profiles`, once labels have taught it
    teachers: Teachers = _NO_TEACHERS

    @classmethod
    def build(cls, texts: Iterable[str], recipe: IndexRecipe, vectors: GivenVectors = None) -> Self:
        """The texts are read once, and not kept.

        `vectors` is (texts, dimensions), or one such array for each of several encoders, by name.
        """
        shards = Shards([TokenisedTexts.of(texts, vectors)])
        return cls.learn(shards, recipe).extended(shards)

    @classmethod
    def learn(cls, readings: Shards[TokenisedTexts], recipe: IndexRecipe) -> Self:
        """The columns for these texts, with no rows yet."""
        sizes = readings.collect(len)
        vocabulary, document_counts = Vocabulary.learn(readings, recipe.indexing, sum(sizes))
        idf = counting.idf(document_counts, sum(sizes))

        vector_names = readings.collect(lambda texts: list(texts.vectors))[0]
        corpus = WholeCorpus(readings, sizes, vocabulary, idf, vector_names)
        views: list[View] = []
        for kind in recipe.views:
            views.extend(kind.learn(corpus, tuple(views)))

        word_idf = idf[: vocabulary.n_unigrams]
        weights = word_idf if recipe.indexing.edge_weight == "idf" else np.ones_like(word_idf)
        graph = Graph(weights, np.zeros_like(weights))
        return cls.of_columns(vocabulary, views, graph)

    @classmethod
    def of_columns(
        cls,
        vocabulary: Vocabulary,
        views: Sequence[View],
        graph: Graph,
        shares: Sequence[float] | None = None,
    ) -> Self:
        """An index of no documents, which can still give the features of new texts."""
        nothing = Tokens.read([])
        blocks = encode_each(views, Texts(nothing, vocabulary.counts(nothing), {}))
        return cls(
            vocabulary,
            Views.of(views),
            Layout.of(views, blocks, shares or usual_shares(views)),
            Rows.empty(graph),
        )

    def extended(self, readings: Shards[TokenisedTexts]) -> Self:
        """With a row for each of these texts too, and no new column.

        It uses the readings up, so that a large corpus is never in memory both as them and as rows.
        """
        old = self.rows
        new_signatures = readings.collect(Signatures.of)
        new_lengths = readings.collect(lambda texts: texts.tokens.lengths())
        copies = Copies.among(Signatures.join([old.copies.signatures, *new_signatures]))
        # This copy may travel to other machines, so it leaves the existing rows behind.
        columns = replace(self, rows=Rows.empty(self.graph))
        shards = readings.convert(columns._encode_shard)
        word_counts = old.word_counts + shards.total(Shard.word_counts)
        rows = Rows(
            matrix=old.matrix.extended(Matrix(shards, list(map(len, new_signatures)))),
            graph=Graph.of(old.graph.weights, word_counts),
            word_counts=word_counts,
            copies=copies,
            lengths=np.concatenate([old.lengths, *new_lengths]),
        )
        return replace(self, rows=rows)

    def with_teachers(self, teachers: Sequence[Teacher]) -> Self:
        """With their columns in every text's features. Each comes from `distil`."""
        layout = reduce(Layout.with_teacher, sharing_trust(teachers), self.layout)
        return replace(self, layout=layout, teachers=Teachers((*self.teachers.each, *teachers)))

    def without_withheld(self) -> Self:
        """To learn from: the documents that measure the model are as if they had no answers."""
        return replace(self, teachers=self.teachers.without_withheld())

    def outline(self) -> Self:
        """Just enough for the methods that take features, and small enough to send to shards."""
        vocabulary = Vocabulary(self.vocabulary.settings, [], np.zeros(0, np.int32))
        no_rows = Rows.empty(self.graph)
        return type(self)(vocabulary, Views.of([]), self.layout, no_rows, self.weighting)

    def __len__(self) -> int:
        return len(self.digests)

    @property
    def matrix(self) -> Matrix:
        return self.rows.matrix

    @property
    def graph(self) -> Graph:
        return self.rows.graph

    @property
    def vector_names(self) -> list[str]:
        """The sources of the vectors that it was built with."""
        return self.layout.vector_names

    @property
    def digests(self) -> Ints:
        """(documents,): equal for copies, which have the same text and the same own vector."""
        return self.rows.digests

    def digests_of(self, texts: Iterable[str], vectors: GivenVectors = None) -> Ints:
        """(texts,): the digests that new texts would have. `vectors` is as in `build`."""
        return self.rows.copies.digests_of(Signatures.of(TokenisedTexts.of(texts, vectors)))

    @property
    def lengths(self) -> Ints:
        """(documents,): in tokens."""
        return self.rows.lengths

    def copies(self, rows: Ints) -> Mask:
        """(documents,): which have the same digest as any of these rows."""
        return self.rows.copies.of(rows)

    def universal_words(self) -> set[str]:
        """Those that every document has, as in a placeholder text. They tell nothing."""
        columns = np.flatnonzero(self.rows.word_counts >= max(2, len(self)))
        return {self.vocabulary.unigrams[column] for column in columns}

    def features(self, rows: Ints) -> Features:
        """Here and below, `rows` is (rows,): positions of documents, in any order."""
        return self.teachers.of_rows(self.matrix.features(rows), rows)

    def features_as_new(self, rows: Ints) -> Features:
        """The same as if no teacher had answered for them."""
        return self.teachers.of_texts(self.matrix.features(rows), {})

    def features_of(
        self,
        texts: Iterable[str],
        vectors: GivenVectors = None,
        answers: Mapping[str, Answers] | None = None,
    ) -> Features:
        """The features that new texts would have. `vectors` is as in `build`.

        `answers` are by teacher, and their rows are positions among the texts.
        """
        return self.features_of_tokens(Tokens.read(texts), vectors, answers)

    def features_of_tokens(
        self, tokens: Tokens, vectors: GivenVectors, answers: Mapping[str, Answers] | None
    ) -> Features:
        """The same, for a caller that has another use for the tokens."""
        features = self._encode(tokens, by_source(vectors))
        return self.teachers.of_texts(features, answers or {})

    def map_features(
        self, rows: Ints, function: Callable[[Features], Floats], width: int
    ) -> Floats:
        """(rows, …): `function` of any number of rows, run at their shards, a block at a time.

        `width` is how many numbers `function` holds in memory for each row. It sets the size of
        a block. On a cluster, `function` is sent to the workers with every object that it refers
        to, so keep those small.
        """
        return self.matrix.map_rows(rows, partial(_by_blocks, function, width, self.teachers))

    def map_shards(
        self,
        rows: Ints,
        function: Callable[[Features], Floats],
        width: int,
        keep: Callable[[Sparse, Floats], T],
    ) -> Shards[T]:
        """The same for ascending rows, with the results left at their shards.

        What is left is `keep` of a shard's terms and results.
        """
        by_blocks = partial(_by_blocks, function, width, self.teachers)

        def map_shard(shard: Shard, local: Ints, start: int) -> T:
            if len(local) == len(shard):
                return keep(shard.features.terms, by_blocks(shard, None, start))
            return keep(shard.features.terms[local], by_blocks(shard, local, start))

        return self.matrix.map_shards(rows, map_shard)

    def edges(self, rows: Ints) -> Sparse:
        """(rows, words): their rows of the graph's W̃."""
        return self.graph.edges(self.matrix.links(rows))

    def edges_of(self, features: Features) -> Sparse:
        """(texts, words): the same for new texts, leaving the words' degrees as they are."""
        return self.graph.edges_of(features.terms)

    def profiles(self, rows: Ints) -> Features:
        """The vectors by which documents are compared with each other.

        They are the features, unless the settings ask for the graph's edges, in which rare words
        weigh more.
        """
        if self.vocabulary.settings.compares_by_graph:
            return Features.of(self.edges(rows))
        return self.profiles_of(self.features(rows))

    def profiles_of(self, features: Features) -> Features:
        """The same for new texts."""
        if self.vocabulary.settings.compares_by_graph:
            return Features.of(self.edges_of(features))
        return self.weighting(features) if self.weighting else features

    def apart(self, features: Features) -> dict[str, Features]:
        """Each independent view of these features on its own, by name."""
        return self.layout.apart(features)

    def _encode(self, tokens: Tokens, vectors: NamedVectors) -> Features:
        blocks = encode_each(self.views, Texts(tokens, self.vocabulary.counts(tokens), vectors))
        return self.layout.join(list(blocks.values()))

    def _encode_shard(self, texts: TokenisedTexts) -> Shard:
        features = self._encode(texts.tokens, texts.vectors)
        uses_graph = self.vocabulary.settings.compares_by_graph
        return Shard.of(features, self.graph.weights, keeps_links=uses_graph)


def _by_blocks(
    function: Callable[[Features], Floats],
    width: int,
    teachers: Teachers,
    shard: Shard,
    local: Ints | None,
    start: int,
) -> Floats:
    """`function` of some of a shard's rows. The last three arguments are as in `map_rows`."""
    rows = start + (np.arange(len(shard)) if local is None else local)
    results = []
    for part in arrays.blocks(len(rows), width + teachers.width):
        features = shard.features[part if local is None else local[part]]
        results.append(function(teachers.of_rows(features, rows[part])))
    return np.concatenate(results)
