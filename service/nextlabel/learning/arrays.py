"""Array types, and the operations on them that several modules share."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = sparse.csr_array

BLOCK_CELLS = 4_000_000


def blocks(length: int, width: int) -> Iterator[slice]:
    """Cut `length` rows into runs short enough that run × `width` is a modest array.

    Documents × classes can be billions of cells, so that array is never held whole.
    """
    step = max(1, BLOCK_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, max(1, length), step))


def evenly_spaced(length: int, most: int) -> Ints:
    """(up to `most`,): ascending positions below `length`. It is a sample that needs no seed."""
    return np.linspace(0, length, min(length, most), endpoint=False).astype(int)


def top(scores: Floats | Ints, n: int) -> Ints:
    """(up to n,): the positions of the highest scores, best first. The earlier wins a tie."""
    lowest = np.partition(scores, -n)[-n] if n < len(scores) else -np.inf
    contenders = np.flatnonzero(scores >= lowest)
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]


def leads(values: Floats) -> Floats:
    """(…, k) → (…): how far the highest value is ahead of the next."""
    highest = values[..., 0]
    second = np.full_like(highest, -np.inf)
    for each in np.moveaxis(values, -1, 0)[1:]:
        second = np.maximum(second, np.minimum(highest, each))
        highest = np.maximum(highest, each)
    return highest - second


def mask(positions: Ints, length: int) -> Mask:
    """(length,): true at these positions."""
    marks = np.zeros(length, bool)
    marks[positions] = True
    return marks


def indicators(sets: Sequence[Sequence[int]], n_classes: int) -> Sparse:
    """(sets, classes): 1 where a set has a class."""
    starts = np.cumsum([0, *map(len, sets)])
    classes = np.fromiter(chain.from_iterable(sets), np.int32)
    return Sparse((np.ones(len(classes), np.float32), classes, starts), (len(sets), n_classes))


def find_sorted(values: Ints, known: Ints) -> tuple[Ints, Mask]:
    """Both (values,): where each would be in the sorted array `known`, and whether it is there."""
    order = np.argsort(values)  # searching in order keeps to the processor's cache
    positions = np.empty(len(values), np.int32)
    positions[order] = np.searchsorted(known, values[order])
    if not len(known):
        return positions, np.zeros(len(values), bool)
    return positions, known.take(positions, mode="clip") == values


def reciprocal(values: Floats) -> Floats:
    """1 / values, in any shape, and 0 for 0: an empty row stays empty when it is normalised."""
    inverse: Floats = np.divide(1, values, out=np.zeros_like(values), where=values > 0)
    return inverse


def unit_rows(matrix: Floats) -> Floats:
    """(rows, columns), with each row scaled to length 1."""
    units: Floats = matrix * reciprocal(np.linalg.norm(matrix, axis=1, keepdims=True))
    return units


def column_means(matrix: Floats) -> Floats:
    """(columns,), and zeros if there are no rows."""
    means: Floats = matrix.sum(axis=0) / max(1, len(matrix))
    return means


def row_shares(matrix: Floats) -> Floats:
    """(rows, columns), with each row scaled to sum to 1."""
    shares: Floats = matrix / matrix.sum(axis=1, keepdims=True)
    return shares


def softmax(logits: Floats) -> Floats:
    """(rows, classes). Unlike SciPy's, it makes one array and allows a corpus with no classes."""
    if not logits.size:
        return logits
    shares: Floats = logits - logits.max(axis=1, keepdims=True)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def nbytes(*matrices: Floats | Ints | Sparse) -> int:
    parts = ([m] if isinstance(m, np.ndarray) else [m.data, m.indices, m.indptr] for m in matrices)
    return sum(part.nbytes for part in chain.from_iterable(parts))


def with_data(matrix: Sparse, data: Floats) -> Sparse:
    """The matrix with other values, (nonzeros,), in the same cells. It shares the indices."""
    twin = copy(matrix)
    twin.data = data.astype(np.float32, copy=False)
    return twin


def scaled(matrix: Sparse, rows: Floats | None = None, columns: Floats | None = None) -> Sparse:
    """(rows, columns): diag(rows) · matrix · diag(columns)."""
    data = matrix.data
    if rows is not None:
        data = data * rows.repeat(np.diff(matrix.indptr))
    if columns is not None:
        data = data * columns.take(matrix.indices)
    return with_data(matrix, data)


def squared_row_norms(matrix: Sparse) -> Floats:
    """(rows,)."""
    sums = np.zeros(matrix.shape[0], matrix.dtype)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    sums[filled] = np.add.reduceat(matrix.data**2, matrix.indptr[filled])
    return sums


def column_counts(matrix: Sparse) -> Ints:
    """(columns,): how many rows have a value in each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def keep_columns(matrix: Sparse, columns: Ints) -> Sparse:
    """(rows, columns), for ascending columns. A few rows cost little, however wide they are."""
    if 20 * matrix.nnz >= matrix.shape[1]:
        return matrix[:, columns]
    positions, found = find_sorted(matrix.indices, columns)
    starts = np.searchsorted(np.flatnonzero(found), matrix.indptr).astype(np.int32)
    return Sparse((matrix.data[found], positions[found], starts), (matrix.shape[0], len(columns)))
