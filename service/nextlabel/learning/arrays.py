"""Array types, and the few operations on them that several modules share."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = sparse.csr_array

BLOCK_CELLS = 4_000_000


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


def scaled(matrix: Sparse, rows: Floats, columns: Floats) -> Sparse:
    """diag(rows) · matrix · diag(columns), sharing the index arrays of `matrix`."""
    data = matrix.data * np.repeat(rows, np.diff(matrix.indptr)) * columns[matrix.indices]
    return Sparse((data.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def products_with_row(matrix: Sparse) -> Callable[[int], Floats]:
    """A row of matrix · matrixᵀ at a time, which reads only the columns that the row has."""
    by_column = matrix.tocsc()

    def products(row: int) -> Floats:
        own = slice(*matrix.indptr[row : row + 2])
        found: Floats = by_column[:, matrix.indices[own]] @ matrix.data[own]
        return found

    return products


def top(scores: Floats, n: int) -> Ints:
    """Positions of the `n` highest scores, best first. Among equals the earlier wins."""
    bar = np.partition(scores, -n)[-n] if n < len(scores) else -np.inf
    contenders = np.flatnonzero(scores >= bar)
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]


def unit_rows(matrix: Floats) -> Floats:
    units: Floats = matrix * reciprocal(np.linalg.norm(matrix, axis=1, keepdims=True))
    return units


def unit_sparse_rows(matrix: Sparse, columns: Floats) -> Sparse:
    """Its columns weighted, then each row made one long."""
    return scaled(matrix, reciprocal(np.sqrt(matrix.power(2) @ columns**2)), columns)


def tally(rows: Ints, codes: Ints, known: Ints, n_rows: int) -> Sparse:
    """How often each row has each of the `known` codes, which are sorted."""
    columns = np.searchsorted(known, codes).astype(np.int32)
    found = columns < len(known)
    found[found] = known[columns[found]] == codes[found]
    ones = np.ones(found.sum(), np.float32)
    return Sparse((ones, (rows[found], columns[found])), shape=(n_rows, len(known)))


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


def solve(apply: Callable[[Floats], Floats], right: Floats, tolerance: float) -> Floats:
    """X such that apply(X) = right, by conjugate gradients, for a positive definite `apply`.

    The columns are laid end to end as one system, so that a pass over the data serves them all.
    """

    def flat(vector: Floats) -> Floats:
        return apply(vector.reshape(right.shape)).ravel()

    system = LinearOperator((right.size, right.size), matvec=flat, dtype=right.dtype)
    solution: Floats = cg(system, right.ravel(), rtol=tolerance, maxiter=1000)[0]
    return solution.reshape(right.shape)


def means(members: Sparse, values: Floats) -> Floats:
    """For each row of `members`, the mean of the rows of `values` at which it is positive."""
    marks = members.sign()
    found: Floats = marks @ values * reciprocal(marks.sum(axis=1))[:, None]
    return found
