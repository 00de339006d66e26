"""Unigrams and bigrams, with negation marked (section II-A of the paper).

A term is an integer code, so negation, stop words and bigrams are array operations:

    unigram = 2 · word + (1 if negated)
    bigram  = (first unigram + 1) · 2³² + second unigram

Sorting the codes therefore puts every unigram, and so every node of the graph, first.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count
from typing import Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Ints, Mask, Sparse
from nextlabel.learning.index.counting import CodeCounts, by_runs, count_cells, count_codes
from nextlabel.learning.index.settings import IndexSettings
from nextlabel.learning.index.shards import Shards
from nextlabel.learning.text.phrases import Phrase
from nextlabel.learning.text.tokens import TokenisedTexts, Tokens
from nextlabel.learning.text.words import STOP_WORDS, TokenKind, is_unspaced, is_word

_FIRST_BIGRAM = 1 << 32


@dataclass(frozen=True)
class Vocabulary:
    settings: IndexSettings
    words: list[str]
    codes: Ints  # (terms,), sorted: a term's position here is its column

    @classmethod
    def learn(
        cls, shards: Shards[TokenisedTexts], settings: IndexSettings, n_texts: int
    ) -> tuple[Self, Ints]:
        """The terms that are frequent enough, and how many texts have each, as (terms,)."""
        # Each shard has numbered its own words, so give them numbers for the whole corpus.
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        parts = []
        for words, counts in shards.collect(lambda texts: _count_terms(texts.tokens, settings)):
            new_numbers = np.fromiter(map(numbers.__getitem__, words), int, len(words))
            parts.append(replace(counts, codes=_renumbered(counts.codes, new_numbers)))
        total = CodeCounts.total(*parts)
        occurrences, document_counts = total.counts
        is_kept = occurrences >= settings.cutoff(n_texts)

        # Most words are too rare to keep. Renumbering the rest preserves the order of the codes.
        codes = total.codes[is_kept]
        is_used = arrays.mask(codes[codes < _FIRST_BIGRAM] // 2, len(numbers))
        codes = _renumbered(codes, np.cumsum(is_used) - 1)
        return cls(settings, list(compress(numbers, is_used)), codes), document_counts[is_kept]

    def counts(self, tokens: Tokens) -> Sparse:
        """(texts, terms): how often each text has each term."""
        unknown = len(self.words)
        numbers = np.array([self._numbers.get(word, unknown) for word in tokens.words], np.int64)

        def count_run(run: Tokens) -> Sparse:
            rows, codes = _occurrences(run, self.settings, numbers)
            return count_codes(rows, codes, self.codes, run.n_texts)

        return by_runs(tokens, count_run)

    @property
    def n_unigrams(self) -> int:
        return int(np.searchsorted(self.codes, _FIRST_BIGRAM))

    @cached_property
    def unigrams(self) -> list[str]:
        """The names of the leading columns, such as `good` and `NOT_good`."""
        codes = self.codes[: self.n_unigrams].tolist()
        return [("NOT_" if code % 2 else "") + self.words[code // 2] for code in codes]

    def phrases(self, columns: Ints) -> dict[int, Phrase]:
        """Those of these terms that can be shown: words, and pairs of unspaced characters."""
        names = self.unigrams
        unigram_codes = self.codes[: self.n_unigrams]
        upper, lower = np.divmod(self.codes[columns].astype(np.int64), _FIRST_BIGRAM)
        firsts, lasts = np.searchsorted(unigram_codes, [upper - 1, lower]).tolist()
        found: dict[int, Phrase] = {}
        for column, first, last in zip(columns.tolist(), firsts, lasts, strict=True):
            if column < len(names):
                if is_showable(names[column]) and not is_unspaced(names[column]):
                    found[column] = (names[column],)
            elif is_unspaced(names[first]) and is_unspaced(names[last]):
                found[column] = names[first], names[last]
        return found

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}


def is_showable(unigram: str) -> bool:
    """Whether it would mean something to a person, with no text around it."""
    is_plain = not (unigram.startswith("NOT_") or unigram.isdigit() or unigram in STOP_WORDS)
    is_fragment = len(unigram) == 1 and unigram.isascii()  # of "ca n't" or "U.S."
    return is_plain and is_word(unigram) and not is_fragment


def _count_terms(tokens: Tokens, settings: IndexSettings) -> tuple[list[str], CodeCounts]:
    """How often each term occurs and in how many texts, with the words that its code refers to."""
    numbers = np.arange(len(tokens.words))

    def count_run(run: Tokens) -> CodeCounts:
        rows, codes = _occurrences(run, settings, numbers)
        distinct, columns = np.unique(codes, return_inverse=True)
        by_text = count_cells(rows, columns, (run.n_texts, len(distinct)))
        counts = np.array([np.bincount(columns), arrays.column_counts(by_text)], np.int32)
        return CodeCounts(distinct, counts)

    return tokens.words, CodeCounts.total(*map(count_run, tokens.runs()))


def _renumbered(codes: Ints, numbers: Ints) -> Ints:
    """The codes of the same terms, when each word has a new number."""
    new_unigrams = 2 * numbers.repeat(2) + np.tile([0, 1], len(numbers))
    shifted = np.append(0, new_unigrams + 1)  # as in a bigram's upper half, where 0 is none
    upper, lower = np.divmod(codes, _FIRST_BIGRAM)
    renumbered: Ints = shifted[upper] * _FIRST_BIGRAM + new_unigrams[lower]
    return renumbered


def _occurrences(tokens: Tokens, settings: IndexSettings, numbers: Ints) -> tuple[Ints, Ints]:
    """The row and code of each occurrence of a term, given the number of each word."""
    clauses = _latest(tokens.are(TokenKind.BREAK))
    codes = 2 * numbers[tokens.tokens]
    if settings.negation:
        is_negation = tokens.are(TokenKind.NEGATION)
        codes += (_latest(is_negation) > clauses) & ~is_negation

    is_kept = tokens.are(TokenKind.WORD) if settings.words_only else np.ones(len(codes), bool)
    if settings.stop_words:
        is_kept &= ~tokens.are(TokenKind.STOP)
    rows = tokens.rows[is_kept]
    codes = codes[is_kept]
    if not settings.bigrams:
        return rows, codes

    spans = clauses[is_kept] if settings.words_only else rows
    firsts = np.flatnonzero(spans[:-1] == spans[1:])
    bigrams = (codes[firsts] + 1) * _FIRST_BIGRAM + codes[firsts + 1]
    return np.concatenate([rows, rows[firsts]]), np.concatenate([codes, bigrams])


def _latest(marks: Mask) -> Ints:
    """For each position, where the last mark up to it was, or −1."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks), dtype=np.int32), -1))
