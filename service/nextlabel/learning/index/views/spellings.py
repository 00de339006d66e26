"""TF-IDF of the character 3- to 5-grams within words, for typing slips and inflections."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index import counting
from nextlabel.learning.index.counting import CodeCounts
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.views.base import Blocks, Factored, Texts, View, WholeCorpus
from nextlabel.learning.text.tokens import Tokens

_SHORTEST_GRAM, _LONGEST_GRAM = 3, 5
_LONGEST_WORD = 30
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio. Model files depend on it.


@dataclass(frozen=True)
class Spellings(View):
    KIND = "characters"
    SHARES = 0.3, 0.11
    FILE_ARRAYS: ClassVar = {"hashes": "grams", "idf": "gram_weights"}

    hashes: Ints  # (n-grams,), sorted: those that have a column
    idf: Floats  # (n-grams,)

    @classmethod
    def learn(cls, corpus: WholeCorpus, earlier: Sequence[View]) -> list[Self]:
        n_texts = sum(corpus.sizes)
        total = corpus.shards.total(lambda texts: _count_grams(texts.tokens))
        (text_counts,) = total.counts
        is_kept = text_counts >= (2 if n_texts >= 100 else 1)
        return [cls(total.codes[is_kept], counting.idf(text_counts[is_kept], n_texts))]

    def encode(self, texts: Texts, earlier: Blocks) -> Factored:
        """(texts, words) · (words, n-grams)."""
        tokens = texts.tokens
        grams = counting.count_codes(*_hash_grams(tokens.words), self.hashes, len(tokens.words))
        spellings = arrays.with_data(grams, self.idf[grams.indices])
        words = counting.sublinear(_word_counts(tokens))
        no_dense = np.zeros((tokens.n_texts, 0), np.float32)
        squares = Features(texts.term_counts, words, spellings, no_dense).squared_gram_norms()
        return Factored(arrays.scaled(words, rows=arrays.reciprocal(np.sqrt(squares))), spellings)


def _word_counts(tokens: Tokens) -> Sparse:
    def count_run(run: Tokens) -> Sparse:
        return counting.count_cells(run.rows, run.tokens, (run.n_texts, len(run.words)))

    return counting.by_runs(tokens, count_run)


def _count_grams(tokens: Tokens) -> CodeCounts:
    """About how many texts have each n-gram: a text counts once for each word that has it."""
    words, hashes = _hash_grams(tokens.words)
    text_counts = arrays.column_counts(_word_counts(tokens))
    return CodeCounts.total(CodeCounts(hashes, text_counts[None, words]))


def _hash_grams(words: list[str]) -> tuple[Ints, Ints]:
    """For each n-gram of each word, the word's position and the n-gram's 32-bit hash."""
    padded = [f" {word[:_LONGEST_WORD]} " if word != "\n" else "" for word in words]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4")
    word_of_letter = np.arange(len(words), dtype=np.int32).repeat([len(word) for word in padded])

    positions, hashes = [], []
    rolling = letters * _MIXER  # of the n-gram that starts at each letter, as n grows
    for n in range(2, _LONGEST_GRAM + 1):
        rolling = (rolling[:-1] + letters[n - 1 :]) * _MIXER
        if n >= _SHORTEST_GRAM:
            word_at_end = word_of_letter[n - 1 :]
            is_within_word = word_of_letter[: 1 - n] == word_at_end
            positions.append(word_at_end[is_within_word])
            hashes.append((rolling[is_within_word] >> 32).astype(np.uint32))
    return np.concatenate(positions), np.concatenate(hashes)
