"""Every token of many texts, to search by.

The learner's index will not do: it drops rare words, which are what people search for.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Ints, Mask, mask
from nextlabel.learning.text.tokens import Tokens
from nextlabel.loop.finding.query import Term


@dataclass(frozen=True)
class Wording:
    words: list[str]  # sorted, so that those with the same start are a range
    tokens: Ints  # (tokens,): positions in `words`. A line break opens each text
    ends: Ints  # (texts,): where each text's tokens end

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        read = Tokens.read(texts)
        order = sorted(range(len(read.words)), key=read.words.__getitem__)
        positions = np.argsort(order).astype(np.min_scalar_type(len(order)))
        ends = np.bincount(read.rows).cumsum()
        return cls([read.words[at] for at in order], positions[read.tokens], ends)

    def having(self, term: Term) -> Mask:
        """(texts,). No term has a line break, so none can run on into the next text."""
        *leading, last = term.tokens
        low, high = self._range(last, has_any_ending=term.has_any_ending)
        places = np.flatnonzero((self.tokens >= low) & (self.tokens < high))
        for token in reversed(leading):
            low, high = self._range(token, has_any_ending=False)
            before = self.tokens[places - 1]
            places = places[(before >= low) & (before < high)] - 1
        return mask(np.searchsorted(self.ends, places, side="right"), len(self.ends))

    def _range(self, token: str, *, has_any_ending: bool) -> tuple[int, int]:
        length = len(token) if has_any_ending else None
        end = bisect_right(self.words, token, key=lambda word: word[:length])
        return bisect_left(self.words, token), end
