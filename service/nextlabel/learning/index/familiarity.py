"""Whether a new text is unlike the corpus, by its wording or by its vector. It needs no label.

Each test scores a text against a sample of the corpus. Its threshold comes from scoring each
sampled document against the others, so that its own words do not count as known. A new text from
the same source is then as likely as any of those to score lowest, and falls below the k-th lowest
of n with a chance of about k / (n + 1). This is known as conformal anomaly detection.
"""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask, Sparse
from nextlabel.learning.index.counting import count_cells
from nextlabel.learning.index.shards import Shards, sample
from nextlabel.learning.text.tokens import OWN_VECTORS, NamedVectors, TokenisedTexts, Tokens
from nextlabel.learning.text.words import BLANK_DIGEST, TokenKind

FALSE_ALARMS = 0.01  # the share of new texts from the corpus's own source that each test flags
FEWEST_DOCUMENTS = 100  # with fewer, more than that share would score below them all

_TEXT_SAMPLE, _VECTOR_SAMPLE = 5000, 1000
_MOST_TOKENS = 250  # that are looked at, from the start of a text
_NEIGHBOURS = 10


@dataclass(frozen=True)
class WordingTest:
    """Scores a text by the share of its terms that the sample has.

    Here a term is a token or a pair of tokens. The index's vocabulary would not do: it lacks the
    rare terms, and depends on the preset.
    """

    known: Ints  # (terms,): their codes, sorted
    threshold: float

    @classmethod
    def learn(cls, readings: Shards[TokenisedTexts]) -> Self | None:
        parts = sample(readings, readings.collect(len), _TEXT_SAMPLE, _distinct_texts)
        # A copy would make every term of a text known, so only one of them counts.
        by_digest = {digest: codes for part in parts for digest, codes in part.items()}
        by_digest.pop(BLANK_DIGEST, None)
        if len(by_digest) < FEWEST_DOCUMENTS:
            return None
        each = list(by_digest.values())
        known, columns, counts = np.unique(
            np.concatenate(each), return_inverse=True, return_counts=True
        )
        sizes = np.array([len(codes) for codes in each])
        rows = np.arange(len(each)).repeat(sizes)
        is_in_another = counts[columns] > 1
        return cls(known, _threshold(np.bincount(rows, is_in_another) / sizes))

    def flags(self, tokens: Tokens) -> Mask:
        """(texts,)."""
        codes, terms = _terms(tokens)
        _, is_known = arrays.find_sorted(codes, self.known)
        sizes = np.diff(terms.indptr)
        shares = terms.sign() @ is_known.astype(float) / sizes.clip(min=1)
        is_flagged: Mask = shares < self.threshold
        return is_flagged


@dataclass(frozen=True)
class VectorTest:
    """Scores a text by the mean cosine of its vector with the nearest in the sample.

    The vectors are not centred, as the features are. That would take away what all the documents
    have in common, which is just what an unfamiliar text lacks.
    """

    sources: list[str]
    sample: Floats  # (documents, the dimensions of all sources)
    threshold: float

    @classmethod
    def learn(cls, readings: Shards[TokenisedTexts]) -> Self | None:
        if not (sources := readings.collect(lambda texts: list(texts.vectors))[0]):
            return None

        def pick(shard: TokenisedTexts, rows: Ints) -> Floats:
            return _joined([shard.vectors[source][rows] for source in sources])

        picked = np.vstack(sample(readings, readings.collect(len), _VECTOR_SAMPLE, pick))
        distinct = np.array(list({each.tobytes(): each for each in picked if each.any()}.values()))
        if len(distinct) < FEWEST_DOCUMENTS:
            return None
        cosines = distinct @ distinct.T
        np.fill_diagonal(cosines, -1)  # a document is not its own neighbour
        return cls(sources, distinct, _threshold(_mean_of_nearest(cosines)))

    def flags(self, vectors: NamedVectors) -> Mask:
        """(texts,)."""
        joined = _joined([vectors[source] for source in self.sources])
        parts = arrays.blocks(len(joined), len(self.sample))
        scores = [_mean_of_nearest(joined[part] @ self.sample.T) for part in parts]
        return np.concatenate(scores) < self.threshold


@dataclass(frozen=True)
class Familiarity:
    """A test is None if the corpus has too few distinct texts, or vectors, to set its threshold."""

    wording: WordingTest | None
    vectors: VectorTest | None

    @classmethod
    def learn(cls, readings: Shards[TokenisedTexts]) -> Self:
        return cls(WordingTest.learn(readings), VectorTest.learn(readings))

    def unfamiliar(self, tokens: Tokens, vectors: NamedVectors) -> list[bool | None]:
        """For each new text, whether any test flags it, or None if none applies."""
        is_tested = np.zeros(tokens.n_texts, bool)
        is_flagged = np.zeros(tokens.n_texts, bool)
        if self.wording:
            has_words = arrays.mask(tokens.rows[tokens.are(TokenKind.WORD)], tokens.n_texts)
            # A vector may come alone, and then there is no wording to test.
            is_tested |= has_words | (OWN_VECTORS not in vectors)
            is_flagged |= is_tested & (self.wording.flags(tokens) | ~has_words)
        if self.vectors and vectors.keys() >= set(self.vectors.sources):
            is_tested[:] = True
            is_flagged |= self.vectors.flags(vectors)
        pairs = zip(is_tested.tolist(), is_flagged.tolist(), strict=True)
        return [flagged if tested else None for tested, flagged in pairs]


def _threshold(scores: Floats) -> float:
    """From the sample's scores, (documents,), each against the others."""
    rank = int(FALSE_ALARMS * (len(scores) + 1))
    return float(np.sort(scores)[rank - 1])


def _distinct_texts(shard: TokenisedTexts, rows: Ints) -> dict[int, Ints]:
    """The codes of each text's terms, by its digest."""
    codes, terms = _terms(shard.tokens[rows])
    by_text = np.split(codes[terms.indices], terms.indptr[1:])[:-1]
    return dict(zip(shard.digests[rows].tolist(), by_text, strict=True))


def _terms(tokens: Tokens) -> tuple[Ints, Sparse]:
    """The codes of the texts' terms, (terms,), and how often each text has each, (texts, terms)."""
    starts = np.searchsorted(tokens.rows, np.arange(tokens.n_texts))
    positions = np.arange(len(tokens.rows)) - starts[tokens.rows]
    # Position 0 is the line break that opens each text. It is no term, but it starts a pair.
    kept = np.flatnonzero((positions > 0) & (positions <= _MOST_TOKENS))
    checksums = np.array([zlib.crc32(word.encode()) for word in tokens.words], np.uint64)
    singles = checksums[tokens.tokens[kept]]
    pairs = checksums[tokens.tokens[kept - 1]] << 32 | singles
    codes, columns = np.unique(np.append(singles, pairs), return_inverse=True)
    return codes, count_cells(np.tile(tokens.rows[kept], 2), columns, (tokens.n_texts, len(codes)))


def _joined(by_source: list[Floats]) -> Floats:
    """(texts, dimensions): side by side, so that a dot product is the mean of their cosines."""
    scale = len(by_source) ** -0.5
    return np.hstack([scale * arrays.unit_rows(each) for each in by_source])


def _mean_of_nearest(cosines: Floats) -> Floats:
    """(texts, documents) → (texts,)."""
    means: Floats = np.partition(cosines, -_NEIGHBOURS)[:, -_NEIGHBOURS:].mean(axis=1)
    return means
