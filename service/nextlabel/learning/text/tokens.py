"""The tokens of many texts as arrays. Each is looked up once, and is a number from then on."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.text.words import digest_normalised, normalise, split_tokens, token_kind


@dataclass(frozen=True)
class Tokens:
    n_texts: int
    words: list[str]  # each distinct token
    kinds: Ints  # of each of those, from `text.kind`
    tokens: Ints  # positions in `words`, for all the texts end to end
    rows: Ints  # the text that each token is from

    @classmethod
    def read(cls, texts: Iterable[str]) -> Self:
        return cls.read_normalised(map(normalise, texts))

    @classmethod
    def read_normalised(cls, texts: Iterable[str]) -> Self:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)

        @cache  # no token has a space in it, and most of what lies between spaces recurs
        def numbered(piece: str) -> bytes:
            return array("i", [numbers[token] for token in split_tokens(piece)]).tobytes()

        tokens, ends = array("i"), array("q", [0])
        for each in texts:
            # The opening line break ends the text before's negation, and marks this one's start.
            tokens.frombytes(b"".join(map(numbered, f"\n {each}".split(" "))))
            ends.append(len(tokens))
        rows = np.arange(len(ends) - 1, dtype=np.int32).repeat(np.diff(ends))
        kinds = np.fromiter(map(token_kind, numbers), np.uint8, len(numbers))
        return cls(len(ends) - 1, list(numbers), kinds, np.asarray(tokens), rows)

    def __getitem__(self, rows: Ints) -> Self:
        """The texts of these rows, which are ascending."""
        kept = arrays.mask(rows, self.n_texts)[self.rows]
        used, tokens = np.unique(self.tokens[kept], return_inverse=True)
        words, own = [self.words[word] for word in used], np.searchsorted(rows, self.rows[kept])
        return type(self)(len(rows), words, self.kinds[used], tokens, own)

    def where(self, kind: int) -> Mask:
        return (self.kinds & kind > 0)[self.tokens]

    def lengths(self) -> Ints:
        return np.bincount(self.rows).astype(np.int32) - 1


@dataclass(frozen=True)
class TokenisedTexts:
    """All that an index needs of some texts."""

    tokens: Tokens
    digests: Ints
    vectors: Floats | None

    @classmethod
    def of(cls, texts: Iterable[str], vectors: Floats | None = None) -> Self:
        digests = array("q")

        def digested() -> Iterator[str]:
            for each in map(normalise, texts):
                digests.append(digest_normalised(each))
                yield each

        tokens = Tokens.read_normalised(digested())
        return cls(tokens, np.array(digests), vectors)

    def __len__(self) -> int:
        return len(self.digests)

    def __sizeof__(self) -> int:
        vectors = [] if self.vectors is None else [self.vectors]
        return arrays.nbytes(self.tokens.tokens, self.tokens.rows, *vectors)
