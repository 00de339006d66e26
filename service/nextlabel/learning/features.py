"""The paper's features (section II-A): which unigrams and bigrams a text holds.

Each token is looked up once. From there on a term is an integer code, so negation, stop words
and bigrams are array operations over the whole corpus:

    unigram = 2 · word + (1 if negated)
    bigram  = (first unigram + 1) · 2³² + second unigram

Sorting the codes therefore puts every unigram, and so every node of the graph, first.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np

from nextlabel.learning import text
from nextlabel.learning.arrays import Ints, Mask, Sparse
from nextlabel.learning.recipe import Recipe

_PAIR = 1 << 32


@dataclass(frozen=True)
class Vocabulary:
    recipe: Recipe
    words: list[str]
    codes: Ints  # sorted; a term's position here is its column

    @classmethod
    def learn(cls, texts: Iterable[str], recipe: Recipe) -> tuple[Self, Sparse]:
        """Find the terms that are frequent enough, and return the texts' features too."""
        tokens = _Tokens.read(texts)
        rows, codes = tokens.terms(recipe, np.arange(len(tokens.words)))
        seen, frequency = np.unique(codes, return_counts=True)
        kept = seen[frequency >= recipe.cutoff(tokens.n_texts)]
        matrix = _matrix(rows, codes, kept, tokens.n_texts)

        # Most words are too rare to keep. Renumbering the rest preserves the order of the codes.
        first, second = np.divmod(kept, _PAIR)
        used = np.unique(second[first == 0] // 2)

        def renumber(unigrams: Ints) -> Ints:
            return 2 * np.searchsorted(used, unigrams // 2) + unigrams % 2

        kept = np.where(first > 0, (renumber(first - 1) + 1) * _PAIR, 0) + renumber(second)
        return cls(recipe, [tokens.words[word] for word in used], kept), matrix

    def features(self, texts: Iterable[str]) -> Sparse:
        """Texts × terms, 1 where a text holds a term."""
        tokens = _Tokens.read(texts)
        unknown = len(self.words)
        numbers = np.array([self._numbers.get(word, unknown) for word in tokens.words], np.int64)
        return _matrix(*tokens.terms(self.recipe, numbers), self.codes, tokens.n_texts)

    @cached_property
    def unigrams(self) -> list[str]:
        """The names of the leading columns, such as `good` and `NOT_good`."""
        codes = self.codes[: np.searchsorted(self.codes, _PAIR)].tolist()
        return [("NOT_" if code % 2 else "") + self.words[code // 2] for code in codes]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}


@dataclass(frozen=True)
class _Tokens:
    """The tokens of many texts, end to end."""

    n_texts: int
    words: list[str]  # each distinct token
    tokens: Ints  # positions in `words`
    rows: Ints  # the text that each token is from

    @classmethod
    def read(cls, texts: Iterable[str]) -> Self:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, lengths = array("i"), array("i")
        for each in texts:
            # The closing line break stops negations and bigrams at the end of the text.
            found = [*text.tokenise(each), "\n"]
            tokens.extend(map(numbers.__getitem__, found))
            lengths.append(len(found))
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return cls(len(lengths), list(numbers), np.asarray(tokens), rows)

    def terms(self, recipe: Recipe, numbers: Ints) -> tuple[Ints, Ints]:
        """The row and code of each occurrence of a term, given the number of each word."""
        breaks = self._where(text.is_break)
        codes = 2 * numbers[self.tokens]
        if recipe.negation:
            negations = self._where(text.is_negation)
            codes += (_latest(negations) > _latest(breaks)) & ~negations
        kept = self._where(text.is_word)
        if recipe.stop_words:
            kept &= ~self._where(text.STOP_WORDS.__contains__)
        rows, codes, clauses = self.rows[kept], codes[kept], _latest(breaks)[kept]
        if not recipe.bigrams:
            return rows, codes
        pairs = np.flatnonzero(clauses[:-1] == clauses[1:])
        bigrams = (codes[pairs] + 1) * _PAIR + codes[pairs + 1]
        return np.concatenate([rows, rows[pairs]]), np.concatenate([codes, bigrams])

    def _where(self, test: Callable[[str], bool]) -> Mask:
        return np.fromiter(map(test, self.words), bool, len(self.words))[self.tokens]


def _latest(marks: Mask) -> Ints:
    """For each position, where the last mark up to it was, or −1."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks), dtype=np.int32), -1))


def _matrix(rows: Ints, codes: Ints, known: Ints, n_texts: int) -> Sparse:
    columns = np.searchsorted(known, codes).astype(np.int32)
    found = columns < len(known)
    found[found] = known[columns[found]] == codes[found]
    ones = np.ones(found.sum(), np.float32)
    matrix = Sparse((ones, (rows[found], columns[found])), shape=(n_texts, len(known)))
    matrix.data[:] = 1  # a repeated term was summed
    return matrix
