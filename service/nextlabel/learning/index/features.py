"""Documents × features, as an operator: all that learning needs is rows, X·B and Xᵀ·B.

The columns are terms, then character n-grams, then dense dimensions. A document's n-grams are
those of its words, so that block is kept as two factors, a tenth of the size of their product.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse, blocks, reciprocal, scaled, times

_NO_SPELLINGS = Sparse((0, 0), dtype=np.float32)


@dataclass(frozen=True)
class Features:
    terms: Sparse  # documents × terms
    words: Sparse  # documents × words
    spellings: Sparse  # words × n-grams
    dense: Floats  # documents × dimensions

    @classmethod
    def of(cls, terms: Sparse) -> Self:
        n = terms.shape[0]
        return cls(terms, Sparse((n, 0), dtype="f"), _NO_SPELLINGS, np.zeros((n, 0), "f"))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(
            sparse.vstack([part.terms for part in parts], format="csr"),
            Sparse(sparse.block_diag([part.words for part in parts])),
            sparse.vstack([part.spellings for part in parts], format="csr"),
            np.vstack([part.dense for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Ints | slice) -> Self:
        if isinstance(rows, slice) and range(len(self))[rows] == range(len(self)):
            return self
        words = self.words[rows]
        used = np.flatnonzero(np.bincount(words.indices))
        words, spellings = arrays.narrowed(words, used), self.spellings[used]
        return type(self)(self.terms[rows], words, spellings, self.dense[rows])

    def __mul__(self, factor: float) -> Self:
        terms, words, dense = self.terms * factor, self.words * factor, self.dense * factor
        return type(self)(terms, words, self.spellings, dense)

    def frequencies(self) -> Ints:
        """For each sparse column, about how many documents have it."""
        of_grams = (self.spellings != 0).T @ arrays.frequencies(self.words)
        return np.concatenate([arrays.frequencies(self.terms), of_grams])

    def narrowed(self, columns: Ints) -> Self:
        """With only these sparse columns, which are ascending, and all the dense ones."""
        n_terms = self.terms.shape[1]
        edge = np.searchsorted(columns, n_terms)
        terms = arrays.narrowed(self.terms, columns[:edge])
        spellings = arrays.narrowed(self.spellings, columns[edge:] - n_terms)
        return type(self)(terms, self.words, spellings, self.dense)

    def __matmul__(self, weights: Floats) -> Floats:
        n_terms, n_sparse = self.terms.shape[1], len(weights) - self.dense.shape[1]
        product: Floats = times(self.terms, weights[:n_terms])
        if n_sparse > n_terms:
            product += times(self.words, times(self.spellings, weights[n_terms:n_sparse]))
        if self.dense.size:
            product += self.dense @ weights[n_sparse:]
        return product

    def weighted(self, columns: Ints, weights: Floats) -> Floats:
        """X · weights, where the sparse columns have weights only at `columns`."""
        n_sparse = self.terms.shape[1] + self.spellings.shape[1]
        if weights.shape[1] > arrays.NARROW or self.terms.nnz < n_sparse:
            return self.narrowed(columns) @ weights
        # With many rows and few classes, multiplying by zeros is quicker than leaving them out.
        every = np.zeros((n_sparse + self.dense.shape[1], weights.shape[1]), weights.dtype, "F")
        every[columns], every[n_sparse:] = np.split(weights, [len(columns)])
        return self @ every

    def gather(self, values: Floats) -> Floats:
        """Xᵀ · values."""
        grams = self.spellings.T @ (self.words.T @ values)
        return np.vstack([self.terms.T @ values, grams, self.dense.T @ values])

    def products(self, other: Self) -> Floats:
        """X · otherᵀ."""
        if len(other) > len(self):
            return other.products(self).T
        theirs = other.words @ other.spellings
        found = arrays.products(self.terms, other.terms) + self.dense @ other.dense.T
        for part in self._runs():
            found[part] += arrays.products(self.words[part] @ self.spellings, theirs)
        return found

    def squares(self) -> Floats:
        """The product of each row with itself."""
        squares: Floats = self.norms() ** 2 + self.gram_squares()
        return squares

    def gram_squares(self) -> Floats:
        runs = list(self._runs())
        parts = [self.words[run] for run in runs] if runs[1:] else [self.words]
        return np.concatenate([arrays.squares(part @ self.spellings) for part in parts])

    def _runs(self) -> Iterator[slice]:
        """Of rows whose n-grams can be spelt out at once."""
        return blocks(len(self), 20 * self.words.nnz // max(1, len(self)))

    def norms(self) -> Floats:
        """From here on the n-grams are left out: they add much work and little news."""
        norms: Floats = np.sqrt(arrays.squares(self.terms) + np.vecdot(self.dense, self.dense))
        return norms

    def cosines(self, other: Self) -> Floats:
        mine, theirs = self.units(), other.units()
        cosines: Floats = arrays.products(mine.terms, theirs.terms) + mine.dense @ theirs.dense.T
        return cosines

    def cosines_with_row(self) -> Callable[[int], Floats]:
        """A row of `self.cosines(self)` at a time."""
        units = self.units()
        of_terms = arrays.products_with_row(units.terms)

        def cosines(row: int) -> Floats:
            shared = of_terms(row)
            shared += units.dense @ units.dense[row]
            return shared

        return cosines

    def units(self) -> Self:
        scales = reciprocal(self.norms())
        return replace(self.of(scaled(self.terms, scales)), dense=self.dense * scales[:, None])
