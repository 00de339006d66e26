"""The tokens of many texts as arrays. Each is looked up once, and is a number from then on."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, pairwise
from typing import Self, TypeAlias

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.text.words import digest_normalised, normalise, split_tokens, token_kind

OWN_VECTORS = ""  # the source of vectors that came with the documents; no encoder has this name

_RUN = 200_000  # tokens

# For each source, such as an encoder, an array (texts, its dimensions).
NamedVectors: TypeAlias = Mapping[str, Floats]
GivenVectors: TypeAlias = NamedVectors | Floats | None


def by_source(vectors: GivenVectors) -> dict[str, Floats]:
    """An array that has no name is the caller's own."""
    if vectors is None:
        return {}
    return dict(vectors) if isinstance(vectors, Mapping) else {OWN_VECTORS: vectors}


@dataclass(frozen=True)
class Tokens:
    n_texts: int
    words: list[str]  # each distinct token
    kinds: Ints  # (words,): from `token_kind`
    tokens: Ints  # (tokens,): positions in `words`, for all the texts end to end
    rows: Ints  # (tokens,): the text that each is from

    @classmethod
    def read(cls, texts: Iterable[str]) -> Self:
        return cls.read_normalised(map(normalise, texts))

    @classmethod
    def read_normalised(cls, texts: Iterable[str]) -> Self:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)

        @cache  # no token has a space in it, and most of what lies between spaces recurs
        def numbered(piece: str) -> bytes:
            return array("i", [numbers[token] for token in split_tokens(piece)]).tobytes()

        tokens = array("i")
        ends = array("q", [0])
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
        words = [self.words[word] for word in used]
        new_rows = np.searchsorted(rows, self.rows[kept])
        return type(self)(len(rows), words, self.kinds[used], tokens, new_rows)

    def runs(self) -> Iterator[Self]:
        """The texts in order, some at a time, and at least one run. All runs share `words`.

        Counting takes about a hundred bytes a token, and is quicker if that fits the CPU's cache.
        """
        if len(self.tokens) <= _RUN:
            yield self
            return
        firsts = np.unique(self.rows[::_RUN])
        starts = np.searchsorted(self.rows, firsts)
        bounds = [*zip(firsts.tolist(), starts, strict=True), (self.n_texts, len(self.tokens))]
        for (first, start), (end, stop) in pairwise(bounds):
            rows = self.rows[start:stop] - first
            yield replace(self, n_texts=end - first, tokens=self.tokens[start:stop], rows=rows)

    def are(self, kind: int) -> Mask:
        """(tokens,): which are of this `TokenKind`."""
        return (self.kinds & kind > 0)[self.tokens]

    def lengths(self) -> Ints:
        """(texts,): in tokens, without the opening line break."""
        return np.bincount(self.rows).astype(np.int32) - 1


@dataclass(frozen=True)
class TokenisedTexts:
    """All that an index needs of some texts."""

    tokens: Tokens
    digests: Ints  # (texts,): from `text_digest`
    vectors: NamedVectors

    @classmethod
    def of(cls, texts: Iterable[str], vectors: GivenVectors = None) -> Self:
        digests = array("q")

        def digested() -> Iterator[str]:
            for each in map(normalise, texts):
                digests.append(digest_normalised(each))
                yield each

        tokens = Tokens.read_normalised(digested())
        return cls(tokens, np.array(digests), by_source(vectors))

    def __len__(self) -> int:
        return len(self.digests)

    def __sizeof__(self) -> int:
        return arrays.nbytes(self.tokens.tokens, self.tokens.rows, *self.vectors.values())
