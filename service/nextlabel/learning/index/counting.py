"""Counting things that are known by integer codes: terms and character n-grams."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from nextlabel.learning.arrays import Floats, Ints, Sparse, find_sorted, with_data
from nextlabel.learning.text.tokens import Tokens


@dataclass(frozen=True)
class CodeCounts:
    """The counts of a corpus are the sum of those of its shards."""

    codes: Ints  # (codes,)
    counts: Ints  # (kinds of count, codes)

    @classmethod
    def total(cls, *parts: Self) -> Self:
        """Their sum, in which the codes are distinct and sorted."""
        codes, places = np.unique(np.hstack([part.codes for part in parts]), return_inverse=True)
        counts = np.hstack([part.counts for part in parts])
        return cls(codes, np.array([np.bincount(places, each) for each in counts], int))

    def __add__(self, other: Self) -> Self:
        return self.total(self, other)


def by_runs(tokens: Tokens, count: Callable[[Tokens], Sparse]) -> Sparse:
    """The same as `count(tokens)`, which has a row for each text, but in little memory."""
    parts = list(map(count, tokens.runs()))
    return parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")


def count_cells(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """A matrix of how often each pair occurs in `rows` and `columns`, both (occurrences,)."""
    n_rows, n_columns = shape
    cells, counts = np.unique(rows * np.int64(n_columns) + columns, return_counts=True)
    starts = np.searchsorted(cells, np.arange(n_rows + 1) * n_columns).astype(np.int32)
    indices = (cells % max(1, n_columns)).astype(np.int32)
    return Sparse((counts.astype(np.float32), indices, starts), shape)


def count_codes(rows: Ints, codes: Ints, known: Ints, n_rows: int) -> Sparse:
    """(n_rows, known): how often each row has each of the `known` codes, which are sorted."""
    columns, found = find_sorted(codes, known)
    return count_cells(rows[found], columns[found], (n_rows, len(known)))


def sublinear(counts: Sparse) -> Sparse:
    """1 + log(count) in each cell that has a count."""
    return with_data(counts, 1 + np.log(counts.data))


def idf(document_counts: Ints, n_documents: int) -> Floats:
    """(terms,): inverse document frequency, smoothed so that no term weighs nothing."""
    weights = 1 + np.log((1 + n_documents) / (1 + np.minimum(document_counts, n_documents)))
    return np.asarray(weights, np.float32)
