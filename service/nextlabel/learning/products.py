"""Products of sparse matrices, each arranged for the shapes that texts give.

A few columns, such as those of common words, are in most rows, and most are in very few.
"""

from collections.abc import Callable

import numpy as np

from nextlabel.learning.arrays import (
    Floats,
    Ints,
    Sparse,
    blocks,
    column_counts,
    keep_columns,
    squared_row_norms,
)

_FEW_COLUMNS = 3  # up to which SciPy multiplies faster one column at a time
_MANY_COLUMNS = 32  # beyond which it pays to drop the cells that would be multiplied by zeros
_FEW_CELLS = 5000  # up to which a product costs less than arranging it
_DENSE_SPEEDUP = 300  # dense multiplications in the time of a sparse one


def matmul(matrix: Sparse | Floats, values: Floats) -> Floats:
    """(rows, columns) · (columns, k) → (rows, k)."""
    if values.ndim > 1 and matrix.size > _FEW_CELLS:
        # The weights of one of two classes are those of the other, with the opposite sign.
        if values.shape[1] == 2 and np.array_equal(values[:, 0], -values[:, 1]):
            first = matrix @ np.ascontiguousarray(values[:, 0])
            return np.array([first, -first]).T
        if not isinstance(matrix, np.ndarray) and 1 < values.shape[1] <= _FEW_COLUMNS:
            return np.array([matrix @ column for column in values.T]).T
    product: Floats = matrix @ values
    return product


def matmul_at(matrix: Sparse, columns: Ints, values: Floats) -> Floats:
    """matrix[:, columns] · values, for ascending `columns` and `values` of (columns, k).

    Picking those columns out of many rows costs more than multiplying the others by zeros.
    """
    n_rows, width = matrix.shape
    k = values.shape[1]
    if matrix.nnz < width or k > _MANY_COLUMNS:
        return matmul(keep_columns(matrix, columns), values)
    if k <= _FEW_COLUMNS:
        padded = np.zeros((width, k), values.dtype, "F")
        padded[columns] = values
        return matmul(matrix, padded)
    # So many zeros would not fit in the processor's cache. The other columns share one row of them.
    positions = np.full(width, len(columns), matrix.indices.dtype)
    positions[columns] = np.arange(len(columns))
    indices = np.empty_like(matrix.indices)
    for cells in blocks(len(indices), width=64):  # `take` makes a 64-bit copy of what it is given
        positions.take(matrix.indices[cells], out=indices[cells], mode="clip")
    narrow = Sparse((matrix.data, indices, matrix.indptr), (n_rows, len(columns) + 1))
    return matmul(narrow, np.pad(values, ((0, 1), (0, 0))))


def dot_products(some: Sparse, others: Sparse) -> Floats:
    """(some, others). Nearly all the work is in a few common columns, and BLAS does those."""
    n_some, n_others = some.shape[0], others.shape[0]
    if not (some.nnz and others.nnz):
        return np.zeros((n_some, n_others), some.dtype)
    by_column = others.T.tocsr()
    pairs = column_counts(some) * np.diff(by_column.indptr)
    is_common = pairs > n_some * n_others // _DENSE_SPEEDUP
    common = np.flatnonzero(is_common)

    products = np.empty((n_some, n_others), np.result_type(some.dtype, others.dtype))
    is_rare = ~is_common & (pairs > 0)
    rare = np.flatnonzero(is_rare.take(some.indices))  # cells of `some`
    row_starts = np.searchsorted(rare, some.indptr)
    for part in blocks(n_some, int(pairs.sum() - pairs[common].sum()) // n_some):
        # Each such cell brings a column of `others`. A row is its cells' columns end to end, and
        # `toarray` adds up what falls in one place, in half the time of a sparse product.
        starts = row_starts[part.start : part.stop + 1]
        cells = rare[starts[0] : starts[-1]]
        brought = by_column[some.indices[cells]]
        terms = brought.data * some.data[cells].repeat(np.diff(brought.indptr))
        unsummed = terms, brought.indices, brought.indptr[starts - starts[0]]
        Sparse(unsummed, products[part].shape).toarray(out=products[part])

    for part in blocks(len(common), n_some + n_others):
        right = by_column[common[part]].toarray()
        # One array times its own transpose takes BLAS half the time.
        left = right.T if others is some else some[:, common[part]].toarray()
        products += left @ right
    return products


def dot_product_rows(matrix: Sparse) -> Callable[[int], Floats]:
    """A function that gives one row of matrix · matrixᵀ, as (rows,)."""
    by_column = matrix.tocsc()
    starts, stops = by_column.indptr[:-1], by_column.indptr[1:]
    lengths = stops - starts

    def products_with(row: int) -> Floats:
        cells = slice(matrix.indptr[row], matrix.indptr[row + 1])
        columns, values = matrix.indices[cells], matrix.data[cells]
        counts = lengths.take(columns)
        if not 0 < counts.sum() <= _FEW_CELLS:
            products: Floats = by_column[:, columns] @ values
            return products
        # The same without SciPy, which takes longer to pick out columns than this does in all.
        spans = list(map(slice, starts.take(columns).tolist(), stops.take(columns).tolist()))
        rows = np.concatenate([by_column.indices[span] for span in spans])
        terms = np.concatenate([by_column.data[span] for span in spans]) * values.repeat(counts)
        return np.bincount(rows, terms, matrix.shape[0]).astype(matrix.dtype, copy=False)

    return products_with


def kernel_operator(matrix: Sparse) -> Callable[[Floats], Floats]:
    """A function that gives matrix · matrixᵀ · values, both (rows, k), for a solver's many steps.

    Most columns are in a single row. They add only to the diagonal, and so are summed once.
    """
    shared = keep_columns(matrix, np.flatnonzero(column_counts(matrix) > 1))
    transposed = shared.T
    diagonal = (squared_row_norms(matrix) - squared_row_norms(shared))[:, None]

    def times(values: Floats) -> Floats:
        product: Floats = shared @ (transposed @ values)
        product += diagonal * values
        return product

    return times
