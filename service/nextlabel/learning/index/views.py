"""The `default` preset's features: several views of a text, each one long, side by side.

- Terms: TF-IDF of unigrams and bigrams.
- Spellings: TF-IDF of the 3- to 5-grams within words, for typing slips and inflections.
- Topics: the leading principal components of those two. They let a handful of labels speak for
  texts that share no word with them.
- Sentence vectors, if there are any: see `vectors`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy import linalg, sparse

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index import counting, vectors
from nextlabel.learning.index.counting import CodeCounts, count_cells, count_codes
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.matrix import cut
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.index.vectors import VectorView
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.text.tokens import TokenisedTexts, Tokens

T = TypeVar("T")

# Each view's share of the dot product of a text with itself, without sentence vectors and with.
_SHARES = {"terms": 0.35, "spellings": 0.35, "topics": 0.3}
_SHARES_WITH_VECTORS = {
    "terms": 0.15,
    "spellings": 0.15,
    "topics": 0.125,
    "vectors": 0.425,
    "anchors": 0.15,
}

_TOPICS = 100
_TOPIC_DOCUMENTS, _TOPIC_COLUMNS = 20_000, 60_000  # from which the components are found
_LONGEST_WORD = 30
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio. Model files depend on it.


@dataclass(frozen=True)
class Layout:
    """Where each view is among the features."""

    n_terms: int  # anchors follow them
    n_topics: int  # sentence vectors follow them
    has_vectors: bool

    def scale(self, view: str) -> float:
        return float((_SHARES_WITH_VECTORS if self.has_vectors else _SHARES)[view] ** 0.5)

    def apart(self, features: Features) -> dict[str, Features]:
        """The views that are made independently of each other, each one long again."""
        nothing = Features.of(features.terms[:, :0])
        words = features.words / self.scale("spellings")
        found = {
            "words": Features.of(features.terms[:, : self.n_terms] / self.scale("terms")),
            "characters": replace(nothing, words=words, spellings=features.spellings),
        }
        if self.has_vectors:
            dense = features.dense[:, self.n_topics :] / self.scale("vectors")
            found["vectors"] = replace(nothing, dense=dense)
        return found


@dataclass(frozen=True)
class Views:
    term_weights: Floats
    grams: Ints  # the sorted hashes of the n-grams that have a column
    gram_weights: Floats
    topics: "Topics"
    vectors: VectorView | None

    @classmethod
    def learn(
        cls, readings: Shards[TokenisedTexts], sizes: list[int], vocabulary: Vocabulary, idf: Floats
    ) -> Self:
        n, seen = sum(sizes), readings.total(lambda reading: _gram_census(reading.tokens))
        kept = seen.counts[0] >= (2 if n >= 100 else 1)
        weights = idf, seen.codes[kept], counting.idf(seen.counts[0, kept], n)

        def sample(most: int, function: Callable[[TokenisedTexts, Ints], T]) -> list[T]:
            shards, _, rows = cut(readings, sizes, arrays.evenly_spaced(n, most))
            return shards.collect(function, rows)

        def lexical(reading: TokenisedTexts, rows: Ints) -> Features:
            tokens = reading.tokens[rows]
            return _lexical(tokens, vocabulary.counts(tokens), *weights)

        topics = Topics.learn(Features.stack(sample(_TOPIC_DOCUMENTS, lexical)))
        found = sample(
            vectors.SAMPLE, lambda r, rows: None if r.vectors is None else r.vectors[rows]
        )
        given = [each for each in found if each is not None]
        return cls(*weights, topics, VectorView.learn(np.vstack(given)) if given else None)

    @property
    def layout(self) -> Layout:
        return Layout(len(self.term_weights), len(self.topics.centre), self.vectors is not None)

    def features(self, tokens: Tokens, counts: Sparse, given: Floats | None) -> Features:
        lexical = _lexical(tokens, counts, self.term_weights, self.grams, self.gram_weights)
        scale = self.layout.scale
        terms = arrays.with_data(lexical.terms, lexical.terms.data * scale("terms"))
        words = arrays.with_data(lexical.words, lexical.words.data * scale("spellings"))
        dense = self.topics.of(lexical) * scale("topics")
        if self.vectors:
            centred, anchors = self.vectors.of(given, len(lexical))
            terms = sparse.hstack([terms, anchors * scale("anchors")], format="csr")
            dense = np.hstack([dense, centred * scale("vectors")])
        return Features(terms, words, lexical.spellings, dense)


@dataclass(frozen=True)
class Topics:
    columns: Ints
    basis: Floats  # columns × topics
    centre: Floats

    @classmethod
    def learn(cls, sample: Features) -> Self:
        """By randomised subspace iteration (Halko, Martinsson and Tropp 2011)."""
        columns = np.sort(arrays.top(sample.column_counts().astype(float), _TOPIC_COLUMNS))
        if len(sample) < 2:
            return cls(columns, np.zeros((len(columns), 0), np.float32), np.zeros(0, np.float32))
        sample, size = sample.keep_columns(columns), (len(sample), min(len(sample), _TOPICS + 10))
        frame: Floats = np.random.default_rng(0).standard_normal(size, np.float32)
        for _ in range(4):
            image = sample @ sample.transpose_dot(frame - frame.mean(axis=0))
            frame = linalg.qr(image - image.mean(axis=0), mode="economic")[0]
        spanned = sample.transpose_dot(frame - frame.mean(axis=0))
        variances, rotation = (part[..., -_TOPICS:] for part in linalg.eigh(spanned.T @ spanned))
        # A component weighs its singular value to the power 2.5: the first few matter most.
        basis = spanned @ rotation * (variances * (variances > 1e-4)).clip(min=0) ** 0.25
        return cls(columns, basis, (sample @ basis).mean(axis=0))

    def of(self, lexical: Features) -> Floats:
        return arrays.unit_rows(lexical.keep_columns(self.columns) @ self.basis - self.centre)


def _lexical(
    tokens: Tokens, counts: Sparse, term_weights: Floats, grams: Ints, gram_weights: Floats
) -> Features:
    terms = arrays.scaled(_damped(counts), columns=term_weights)
    spellings = count_codes(*_grams(tokens.words), grams, len(tokens.words))
    spellings = arrays.with_data(spellings, gram_weights[spellings.indices])
    raw = Features(
        terms, _damped(_word_counts(tokens)), spellings, np.zeros((tokens.n_texts, 0), "f")
    )
    return replace(
        raw,
        terms=arrays.scaled(terms, arrays.reciprocal(np.sqrt(arrays.squared_row_norms(terms)))),
        words=arrays.scaled(raw.words, arrays.reciprocal(np.sqrt(raw.squared_gram_norms()))),
    )


def _word_counts(tokens: Tokens) -> Sparse:
    return count_cells(tokens.rows, tokens.tokens, (tokens.n_texts, len(tokens.words)))


def _gram_census(tokens: Tokens) -> CodeCounts:
    """About how many texts have each n-gram."""
    owners, codes = _grams(tokens.words)
    return CodeCounts.total(
        CodeCounts(codes, arrays.column_counts(_word_counts(tokens))[None, owners])
    )


def _grams(words: list[str]) -> tuple[Ints, Ints]:
    """For each n-gram of each word, the word's position and the n-gram's hash."""
    padded = [f" {word[:_LONGEST_WORD]} " if word != "\n" else "" for word in words]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4")
    owners = np.arange(len(words), dtype=np.int32).repeat([len(word) for word in padded])
    hashes, found = letters * _MIXER, []
    for more in range(1, 5):  # letters after the first
        hashes = (hashes[:-1] + letters[more:]) * _MIXER
        if more > 1:
            is_within = owners[:-more] == owners[more:]
            found.append((owners[more:][is_within], (hashes[is_within] >> 32).astype(np.uint32)))
    positions, codes = map(np.concatenate, zip(*found, strict=True))
    return positions, codes


def _damped(counts: Sparse) -> Sparse:
    return arrays.with_data(counts, 1 + np.log(counts.data))
