"""The tokens of many texts as arrays. Each is looked up once, and is a number from then on."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from nextlabel.learning import text
from nextlabel.learning.arrays import Ints, Mask


@dataclass(frozen=True)
class Tokens:
    n_texts: int
    words: list[str]  # each distinct token
    tokens: Ints  # positions in `words`, for all the texts end to end
    rows: Ints  # the text that each token is from

    @classmethod
    def read(cls, texts: Iterable[str]) -> Self:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        tokens, lengths = array("i"), array("i")
        for each in texts:
            # The opening line break ends the text before's negation, and marks this one's start.
            found = ["\n", *text.tokenise(each)]
            tokens.extend(map(numbers.__getitem__, found))
            lengths.append(len(found))
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        return cls(len(lengths), list(numbers), np.asarray(tokens), rows)

    def where(self, test: Callable[[str], bool]) -> Mask:
        return np.fromiter(map(test, self.words), bool, len(self.words))[self.tokens]
