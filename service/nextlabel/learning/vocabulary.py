"""Unigrams and bigrams, with negation marked (section II-A of the paper).

A term is an integer code, so negation, stop words and bigrams are array operations:

    unigram = 2 · word + (1 if negated)
    bigram  = (first unigram + 1) · 2³² + second unigram

Sorting the codes therefore puts every unigram, and so every node of the graph, first.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nextlabel.learning import text
from nextlabel.learning.arrays import Ints, Mask, Sparse, tally
from nextlabel.learning.recipe import Recipe
from nextlabel.learning.tokens import Tokens

_PAIR = 1 << 32


@dataclass(frozen=True)
class Vocabulary:
    recipe: Recipe
    words: list[str]
    codes: Ints  # sorted; a term's position here is its column

    @classmethod
    def learn(cls, tokens: Tokens, recipe: Recipe) -> tuple[Self, Sparse]:
        """Find the terms that are frequent enough, and return the texts' counts of them too."""
        rows, codes = _terms(tokens, recipe, np.arange(len(tokens.words)))
        seen, frequency = np.unique(codes, return_counts=True)
        kept = seen[frequency >= recipe.cutoff(tokens.n_texts)]
        counts = tally(rows, codes, kept, tokens.n_texts)

        # Most words are too rare to keep. Renumbering the rest preserves the order of the codes.
        first, second = np.divmod(kept, _PAIR)
        used = np.unique(second[first == 0] // 2)

        def renumber(unigrams: Ints) -> Ints:
            return 2 * np.searchsorted(used, unigrams // 2) + unigrams % 2

        kept = np.where(first > 0, (renumber(first - 1) + 1) * _PAIR, 0) + renumber(second)
        return cls(recipe, [tokens.words[word] for word in used], kept), counts

    def counts(self, tokens: Tokens) -> Sparse:
        """Texts × terms."""
        unknown = len(self.words)
        numbers = np.array([self._numbers.get(word, unknown) for word in tokens.words], np.int64)
        return tally(*_terms(tokens, self.recipe, numbers), self.codes, tokens.n_texts)

    @cached_property
    def unigrams(self) -> list[str]:
        """The names of the leading columns, such as `good` and `NOT_good`."""
        codes = self.codes[: np.searchsorted(self.codes, _PAIR)].tolist()
        return [("NOT_" if code % 2 else "") + self.words[code // 2] for code in codes]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}


def is_showable(unigram: str) -> bool:
    """Whether it would mean something to a person, with no text around it."""
    is_plain = not (unigram.startswith("NOT_") or unigram.isdigit() or unigram in text.STOP_WORDS)
    is_fragment = len(unigram) == 1 and unigram.isascii()  # of "ca n't" or "U.S."
    return is_plain and text.is_word(unigram) and not is_fragment


def _terms(tokens: Tokens, recipe: Recipe, numbers: Ints) -> tuple[Ints, Ints]:
    """The row and code of each occurrence of a term, given the number of each word."""
    clauses = _latest(tokens.where(text.is_break))
    codes = 2 * numbers[tokens.tokens]
    if recipe.negation:
        negations = tokens.where(text.is_negation)
        codes += (_latest(negations) > clauses) & ~negations
    # The paper's terms are words within a clause. Otherwise signs are terms too.
    kept = tokens.where(text.is_word if recipe.is_paper else bool)
    if recipe.stop_words:
        kept &= ~tokens.where(text.STOP_WORDS.__contains__)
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
