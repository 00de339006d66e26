"""Array types, and the few operations on them that several modules share."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = sparse.csr_array

BLOCK_CELLS = 4_000_000
NARROW = 3
_BLAS_LEAD = 200  # dense multiplications in the time of a sparse one


def blocks(length: int, width: int) -> Iterator[slice]:
    """Cut `length` items into runs short enough that run × `width` is a modest array.

    Documents × classes can be billions of cells, so that array is never held whole.
    """
    step = max(1, BLOCK_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, max(1, length), step))


def one_hot(classes: Ints, n_classes: int) -> Floats:
    marks = np.zeros((len(classes), n_classes), np.float32)
    marks[np.arange(len(classes)), classes] = 1
    return marks


def indicators(sets: Sequence[Sequence[int]], n_classes: int) -> Sparse:
    """A row for each set of classes."""
    starts = np.cumsum([0, *map(len, sets)])
    classes = np.fromiter(chain.from_iterable(sets), np.int32)
    return Sparse((np.ones(len(classes), np.float32), classes, starts), (len(sets), n_classes))


def reciprocal(values: Floats) -> Floats:
    """1 / values, and 0 for 0: an empty row stays empty when it is normalised."""
    inverse: Floats = np.divide(1, values, out=np.zeros_like(values), where=values > 0)
    return inverse


def mask(positions: Ints, length: int) -> Mask:
    marks = np.zeros(length, bool)
    marks[positions] = True
    return marks


def size(*matrices: Floats | Ints | Sparse) -> int:
    """In bytes."""
    parts = ([m] if isinstance(m, np.ndarray) else [m.data, m.indices, m.indptr] for m in matrices)
    return sum(part.nbytes for part in chain.from_iterable(parts))


def with_data(matrix: Sparse, data: Floats) -> Sparse:
    """Other numbers in the same places. The places are shared, and not checked again."""
    twin = copy(matrix)
    twin.data = data.astype(np.float32, copy=False)
    return twin


def scaled(matrix: Sparse, rows: Floats | None = None, columns: Floats | None = None) -> Sparse:
    """diag(rows) · matrix · diag(columns)."""
    data = matrix.data if rows is None else matrix.data * rows.repeat(np.diff(matrix.indptr))
    return with_data(matrix, data if columns is None else data * columns[matrix.indices])


def squares(matrix: Sparse) -> Floats:
    """The sum of each row's."""
    sums, filled = np.zeros(matrix.shape[0], matrix.dtype), np.flatnonzero(np.diff(matrix.indptr))
    sums[filled] = np.add.reduceat(matrix.data**2, matrix.indptr[filled])
    return sums


def frequencies(matrix: Sparse) -> Ints:
    """How many rows have each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def narrowed(matrix: Sparse, columns: Ints) -> Sparse:
    """matrix[:, columns], which are ascending. A few rows cost little, however wide they are."""
    if 20 * matrix.nnz >= matrix.shape[1]:
        return matrix[:, columns]
    positions, found = _find(matrix.indices, columns)
    starts = np.searchsorted(np.flatnonzero(found), matrix.indptr).astype(np.int32)
    return Sparse((matrix.data[found], positions[found], starts), (matrix.shape[0], len(columns)))


def times(matrix: Sparse, values: Floats) -> Floats:
    """matrix · values. SciPy's routine for one column is the quicker up to `NARROW` of them."""
    is_narrow = values.ndim > 1 and 1 < values.shape[1] <= NARROW and matrix.nnz > 5000
    product: Floats = np.array([matrix @ x for x in values.T]).T if is_narrow else matrix @ values
    return product


def products(some: Sparse, others: Sparse) -> Floats:
    """some · othersᵀ. Nearly all the work is in a few common columns, and BLAS does those."""
    pairs = frequencies(some) * frequencies(others)
    is_common = _BLAS_LEAD * pairs > some.shape[0] * others.shape[0]
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (pairs > 0))
    found: Floats = (some[:, rare] @ others[:, rare].T).toarray()
    for part in blocks(len(common), some.shape[0] + others.shape[0]):
        found += some[:, common[part]].toarray() @ others[:, common[part]].toarray().T
    return found


def products_with_row(matrix: Sparse) -> Callable[[int], Floats]:
    """A row of matrix · matrixᵀ at a time."""
    matrix = narrowed(matrix, np.flatnonzero(frequencies(matrix)))
    # Picking out a row's columns has a fixed cost, which a small matrix does not repay.
    by_column = matrix.tocsc() if matrix.nnz > 200_000 else None

    def with_row(row: int) -> Floats:
        own = slice(*matrix.indptr[row : row + 2])
        if by_column is None:
            dense = np.zeros(matrix.shape[1], matrix.dtype)
            dense[matrix.indices[own]] = matrix.data[own]
            found: Floats = matrix @ dense
        else:
            found = by_column[:, matrix.indices[own]] @ matrix.data[own]
        return found

    return with_row


def top(scores: Floats, n: int) -> Ints:
    """Positions of the `n` highest scores, best first. Among equals the earlier wins."""
    bar = np.partition(scores, -n)[-n] if n < len(scores) else -np.inf
    contenders = np.flatnonzero(scores >= bar)
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]


def unit_rows(matrix: Floats) -> Floats:
    units: Floats = matrix * reciprocal(np.linalg.norm(matrix, axis=1, keepdims=True))
    return units


def counted(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """How often each cell is named."""
    cells, counts = np.unique(rows * np.int64(shape[1]) + columns, return_counts=True)
    starts = np.searchsorted(cells, np.arange(shape[0] + 1) * shape[1]).astype(np.int32)
    return Sparse((counts.astype("f"), (cells % max(1, shape[1])).astype("i"), starts), shape)


def tally(rows: Ints, codes: Ints, known: Ints, n_rows: int) -> Sparse:
    """How often each row has each of the `known` codes, which are sorted."""
    columns, found = _find(codes, known)
    return counted(rows[found], columns[found], (n_rows, len(known)))


def _find(values: Ints, known: Ints) -> tuple[Ints, Mask]:
    """Where each value would be among the `known`, which are sorted, and whether it is there."""
    order, positions = np.argsort(values), np.empty(len(values), np.int32)
    positions[order] = np.searchsorted(known, values[order])  # in order, it stays in the cache
    return positions, known.take(positions, mode="clip") == values if len(known) else positions < 0


@dataclass(frozen=True)
class Census:
    """Counts of things that have codes. Those of shards add up to that of the corpus."""

    codes: Ints
    counts: Ints  # kinds of count × codes

    @classmethod
    def of(cls, *parts: Self) -> Self:
        """Their sum, in which the codes are distinct and sorted."""
        codes, places = np.unique(np.hstack([part.codes for part in parts]), return_inverse=True)
        counts = np.hstack([part.counts for part in parts])
        return cls(codes, np.array([np.bincount(places, each) for each in counts], int))

    def __add__(self, other: Self) -> Self:
        return self.of(self, other)


def idf(frequencies: Ints, n_documents: int) -> Floats:
    """Smoothed inverse document frequency, so that no term weighs nothing."""
    weights = 1 + np.log((1 + n_documents) / (1 + np.minimum(frequencies, n_documents)))
    return np.asarray(weights, np.float32)


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-np.inf))
    probabilities: Floats = powers / powers.sum(axis=1, keepdims=True)
    return probabilities


def spaced(length: int, most: int) -> Ints:
    """Up to `most` positions spread evenly: a sample that needs no seed."""
    return np.linspace(0, length, min(length, most), endpoint=False).astype(int)


def solve(
    apply: Callable[[Floats], Floats],
    right: Floats,
    tolerance: float,
    guess: Callable[[Floats], Floats] | None = None,
) -> Floats:
    """X such that apply(X) = right, by conjugate gradients, for a positive definite `apply`.

    The columns are laid end to end as one system, so that a pass over the data serves them all.
    `guess` is a rough inverse of `apply`, which saves passes.
    """

    def flat(function: Callable[[Floats], Floats]) -> LinearOperator:
        return LinearOperator(
            (right.size, right.size),
            matvec=lambda vector: function(vector.reshape(right.shape)).ravel(),
            dtype=right.dtype,
        )

    settings = {"rtol": tolerance, "maxiter": 1000, "M": guess and flat(guess)}
    solution: Floats = cg(flat(apply), right.ravel(), **settings)[0]
    return solution.reshape(right.shape)


def means(members: Sparse, values: Floats) -> Floats:
    """For each row of `members`, the mean of the rows of `values` at which it is positive."""
    marks = members.sign()
    found: Floats = marks @ values * reciprocal(marks.sum(axis=1))[:, None]
    return found
