"""The `default` preset's features: several views of a text, each one long, side by side.

- Terms: TF-IDF of unigrams and bigrams.
- Spellings: TF-IDF of the 3- to 5-grams within words, for typing slips and inflections.
- Topics: the leading principal components of those two. They let a handful of labels speak for
  texts that share no word with them.
- Sentence vectors, if there are any: see `vectors`.
"""

import zlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg, sparse

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.features import Features
from nextlabel.learning.tokens import Tokens
from nextlabel.learning.vectors import VectorView

# Each view's share of the dot product of a text with itself, without sentence vectors and with.
_SHARES = {"terms": 0.35, "spellings": 0.35, "topics": 0.3}
_SHARES_WITH_VECTORS = {"terms": 0.15, "spellings": 0.15, "topics": 0.125}
_VECTOR_SHARE, _ANCHOR_SHARE = 0.425, 0.15

_TOPICS = 100
_TOPIC_DOCUMENTS, _TOPIC_COLUMNS = 20_000, 60_000  # from which the components are found
_LONGEST_WORD = 30


@dataclass(frozen=True)
class Views:
    term_weights: Floats
    grams: Ints  # the sorted checksums of the n-grams that have a column
    gram_weights: Floats
    topics: "Topics"
    vectors: VectorView | None

    @classmethod
    def learn(cls, tokens: Tokens, counts: Sparse, vectors: Floats | None) -> tuple[Self, Features]:
        n, words, (owners, codes) = tokens.n_texts, _word_counts(tokens), _grams(tokens.words)
        grams, positions = np.unique(codes, return_inverse=True)
        frequencies = np.bincount(positions, _frequencies(words)[owners], len(grams)).astype(int)
        kept = frequencies >= (2 if n >= 100 else 1)
        weights = arrays.idf(_frequencies(counts), n), arrays.idf(frequencies[kept], n)
        spellings = arrays.tally(owners, codes, grams[kept], len(tokens.words))
        lexical = _lexical(counts, words, spellings, *weights)
        view = None if vectors is None else VectorView.learn(vectors)
        views = cls(weights[0], grams[kept], weights[1], Topics.learn(lexical), view)
        return views, views._blend(lexical, vectors)

    def features(self, tokens: Tokens, counts: Sparse, vectors: Floats | None) -> Features:
        spellings = arrays.tally(*_grams(tokens.words), self.grams, len(tokens.words))
        weights = self.term_weights, self.gram_weights
        return self._blend(_lexical(counts, _word_counts(tokens), spellings, *weights), vectors)

    def apart(self, features: Features) -> dict[str, Features]:
        """The views that are made independently of each other, each one long again."""
        shares = _SHARES_WITH_VECTORS if self.vectors else _SHARES
        terms, nothing = (
            features.terms[:, : len(self.term_weights)],
            Features.of(features.terms[:, :0]),
        )
        words = features.words / shares["spellings"] ** 0.5
        found = {
            "words": Features.of(terms / shares["terms"] ** 0.5),
            "characters": replace(nothing, words=words, spellings=features.spellings),
        }
        if self.vectors:
            dense = features.dense[:, len(self.topics.centre) :] / _VECTOR_SHARE**0.5
            found["vectors"] = replace(nothing, dense=dense)
        return found

    def _blend(self, lexical: Features, vectors: Floats | None) -> Features:
        shares = _SHARES_WITH_VECTORS if self.vectors else _SHARES
        terms = lexical.terms * shares["terms"] ** 0.5
        dense = self.topics.of(lexical) * shares["topics"] ** 0.5
        if self.vectors:
            centred, anchors = self.vectors.of(vectors, len(lexical))
            terms = sparse.hstack([terms, anchors * _ANCHOR_SHARE**0.5], format="csr")
            dense = np.hstack([dense, centred * _VECTOR_SHARE**0.5])
        words = lexical.words * shares["spellings"] ** 0.5
        return replace(lexical, terms=terms, words=words, dense=dense)


@dataclass(frozen=True)
class Topics:
    columns: Ints
    basis: Floats  # columns × topics
    centre: Floats

    @classmethod
    def learn(cls, lexical: Features) -> Self:
        """By randomised subspace iteration (Halko, Martinsson and Tropp 2011)."""
        sample = lexical[arrays.spaced(len(lexical), _TOPIC_DOCUMENTS)]
        columns = np.sort(arrays.top(sample.frequencies().astype(float), _TOPIC_COLUMNS))
        if len(sample) < 2:
            return cls(columns, np.zeros((len(columns), 0), np.float32), np.zeros(0, np.float32))
        sample, size = sample.narrowed(columns), (len(sample), min(len(sample), _TOPICS + 10))
        frame: Floats = np.random.default_rng(0).standard_normal(size, np.float32)
        for _ in range(4):
            image = sample @ sample.gather(frame - frame.mean(axis=0))
            frame = linalg.qr(image - image.mean(axis=0), mode="economic")[0]
        spanned = sample.gather(frame - frame.mean(axis=0))
        variances, rotation = (part[..., -_TOPICS:] for part in linalg.eigh(spanned.T @ spanned))
        # A component weighs its singular value to the power 2.5: the first few matter most.
        basis = spanned @ rotation * (variances * (variances > 1e-4)).clip(min=0) ** 0.25
        return cls(columns, basis, (sample @ basis).mean(axis=0))

    def of(self, lexical: Features) -> Floats:
        return arrays.unit_rows(lexical.narrowed(self.columns) @ self.basis - self.centre)


def _lexical(
    counts: Sparse, words: Sparse, spellings: Sparse, term_weights: Floats, gram_weights: Floats
) -> Features:
    terms = arrays.unit_sparse_rows(_damped(counts), term_weights)
    spellings = arrays.scaled(spellings.sign(), np.ones(spellings.shape[0]), gram_weights)
    words, per_text = _damped(words), 20 * words.nnz // max(1, words.shape[0])
    parts = arrays.blocks(words.shape[0], per_text)
    norms = np.sqrt(np.concatenate([(words[p] @ spellings).power(2).sum(axis=1) for p in parts]))
    words = arrays.scaled(words, arrays.reciprocal(norms), np.ones(words.shape[1]))
    return replace(Features.of(terms), words=words, spellings=spellings)


def _word_counts(tokens: Tokens) -> Sparse:
    return arrays.tally(tokens.rows, tokens.tokens, np.arange(len(tokens.words)), tokens.n_texts)


def _grams(words: list[str]) -> tuple[Ints, Ints]:
    """For each n-gram of each word, the word's position and the n-gram's checksum."""
    padded = (f" {word[:_LONGEST_WORD]} " if word != "\n" else "" for word in words)
    each = [
        [zlib.crc32(w[i : i + n].encode()) for n in (3, 4, 5) for i in range(len(w) - n + 1)]
        for w in padded
    ]
    owners = np.repeat(np.arange(len(words), dtype=np.int32), [len(codes) for codes in each])
    return owners, np.array([code for codes in each for code in codes], np.uint32)


def _frequencies(matrix: Sparse) -> Ints:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def _damped(counts: Sparse) -> Sparse:
    return Sparse((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)
