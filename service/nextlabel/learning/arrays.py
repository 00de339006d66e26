"""Array types, and the few operations on them that several modules share."""

from collections.abc import Iterator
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
    """Cut `length` items into runs short enough that run × `width` is a modest array.

    Documents × classes can be billions of cells, so that array is never held whole.
    """
    step = max(1, BLOCK_CELLS // max(1, width))
    return (slice(start, start + step) for start in range(0, max(1, length), step))


def one_hot(classes: Ints, n_classes: int) -> Floats:
    indicators = np.zeros((len(classes), n_classes), np.float32)
    indicators[np.arange(len(classes)), classes] = 1
    return indicators


def reciprocal(values: Floats) -> Floats:
    """1 / values, and 0 for 0: an empty row stays empty when it is normalised."""
    inverse: Floats = np.divide(1, values, out=np.zeros_like(values), where=values > 0)
    return inverse


def scaled(matrix: Sparse, rows: Floats, columns: Floats) -> Sparse:
    """diag(rows) · matrix · diag(columns), sharing the index arrays of `matrix`."""
    data = matrix.data * np.repeat(rows, np.diff(matrix.indptr)) * columns[matrix.indices]
    return Sparse((data.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def top(scores: Floats, n: int) -> Ints:
    """Positions of the `n` highest scores, best first. Among equals the earlier wins."""
    bar = np.partition(scores, -n)[-n] if n < len(scores) else -np.inf
    contenders = np.flatnonzero(scores >= bar)
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]
