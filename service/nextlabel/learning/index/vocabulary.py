"""Unigrams and bigrams, with negation marked (section II-A of the paper).

A term is an integer code, so negation, stop words and bigrams are array operations:

    unigram = 2 · word + (1 if negated)
    bigram  = (first unigram + 1) · 2³² + second unigram

Sorting the codes therefore puts every unigram, and so every node of the graph, first.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count, starmap
from typing import Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Ints, Mask, Sparse
from nextlabel.learning.index.counting import CodeCounts, count_cells, count_codes
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.recipe import Recipe
from nextlabel.learning.text.tokens import TokenisedTexts, Tokens
from nextlabel.learning.text.words import BREAK, NEGATION, STOP, STOP_WORDS, WORD, is_word

_PAIR = 1 << 32


@dataclass(frozen=True)
class Vocabulary:
    recipe: Recipe
    words: list[str]
    codes: Ints  # sorted; a term's position here is its column

    @classmethod
    def learn(
        cls, readings: Shards[TokenisedTexts], recipe: Recipe, n_texts: int
    ) -> tuple[Self, Ints]:
        """The terms that are frequent enough, and how many texts have each."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)

        def shared(words: list[str], own: CodeCounts) -> CodeCounts:
            places = np.fromiter(map(numbers.__getitem__, words), int, len(words))
            return replace(own, codes=_renumbered(own.codes, places))

        seen = CodeCounts.total(
            *starmap(shared, readings.collect(lambda r: _census(r.tokens, recipe)))
        )
        occurrences, frequencies = seen.counts
        kept = occurrences >= recipe.cutoff(n_texts)

        # Most words are too rare to keep. Renumbering the rest preserves the order of the codes.
        codes = seen.codes[kept]
        is_used = arrays.mask(codes[codes < _PAIR] // 2, len(numbers))
        codes = _renumbered(codes, np.cumsum(is_used) - 1)
        return cls(recipe, list(compress(numbers, is_used)), codes), frequencies[kept]

    def counts(self, tokens: Tokens) -> Sparse:
        """Texts × terms."""
        unknown = len(self.words)
        numbers = np.array([self._numbers.get(word, unknown) for word in tokens.words], np.int64)
        return count_codes(*_terms(tokens, self.recipe, numbers), self.codes, tokens.n_texts)

    @property
    def n_unigrams(self) -> int:
        return int(np.searchsorted(self.codes, _PAIR))

    @cached_property
    def unigrams(self) -> list[str]:
        """The names of the leading columns, such as `good` and `NOT_good`."""
        codes = self.codes[: self.n_unigrams].tolist()
        return [("NOT_" if code % 2 else "") + self.words[code // 2] for code in codes]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}


def is_showable(unigram: str) -> bool:
    """Whether it would mean something to a person, with no text around it."""
    is_plain = not (unigram.startswith("NOT_") or unigram.isdigit() or unigram in STOP_WORDS)
    is_fragment = len(unigram) == 1 and unigram.isascii()  # of "ca n't" or "U.S."
    return is_plain and is_word(unigram) and not is_fragment


def _census(tokens: Tokens, recipe: Recipe) -> tuple[list[str], CodeCounts]:
    """How often each term occurs and in how many texts, by the numbers of these words."""
    rows, codes = _terms(tokens, recipe, np.arange(len(tokens.words)))
    seen, columns = np.unique(codes, return_inverse=True)
    counts = count_cells(rows, columns, (tokens.n_texts, len(seen)))
    both = np.array([np.bincount(columns), arrays.column_counts(counts)], np.int32)
    return tokens.words, CodeCounts(seen, both)


def _renumbered(codes: Ints, numbers: Ints) -> Ints:
    """The same terms, when each word has a new number."""
    unigrams = np.append(0, 1 + 2 * numbers.repeat(2) + np.tile([0, 1], len(numbers)))
    first, second = np.divmod(codes, _PAIR)
    renumbered: Ints = unigrams[first] * _PAIR + unigrams[second + 1] - 1
    return renumbered


def _terms(tokens: Tokens, recipe: Recipe, numbers: Ints) -> tuple[Ints, Ints]:
    """The row and code of each occurrence of a term, given the number of each word."""
    clauses = _latest(tokens.where(BREAK))
    codes = 2 * numbers[tokens.tokens]
    if recipe.negation:
        negations = tokens.where(NEGATION)
        codes += (_latest(negations) > clauses) & ~negations
    # The paper's terms are words within a clause. Otherwise signs are terms too.
    kept = tokens.where(WORD) | (not recipe.is_paper)
    if recipe.stop_words:
        kept &= ~tokens.where(STOP)
    rows, codes = tokens.rows[kept], codes[kept]
    if not recipe.bigrams:
        return rows, codes
    spans = clauses[kept] if recipe.is_paper else rows
    pairs = np.flatnonzero(spans[:-1] == spans[1:])
    bigrams = (codes[pairs] + 1) * _PAIR + codes[pairs + 1]
    return np.concatenate([rows, rows[pairs]]), np.concatenate([codes, bigrams])


def _latest(marks: Mask) -> Ints:
    """For each position, where the last mark up to it was, or −1."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks), dtype=np.int32), -1))
