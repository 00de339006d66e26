"""Documents × features, as an operator: all that learning needs is rows, X·B and Xᵀ·B.

The columns are terms, then character n-grams, then dense dimensions. A document's n-grams are
those of its words, so that block is kept as two factors, a tenth of the size of their product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse, blocks, reciprocal, scaled


@dataclass(frozen=True)
class Features:
    terms: Sparse  # documents × terms
    words: Sparse  # documents × words
    spellings: Sparse  # words × n-grams
    dense: Floats  # documents × dimensions

    @classmethod
    def of(cls, terms: Sparse) -> Self:
        n, single = terms.shape[0], np.float32
        nothing = Sparse((n, 0), dtype=single), Sparse((0, 0), dtype=single)
        return cls(terms, *nothing, np.zeros((n, 0), single))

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
        words = self.words[rows]
        used = np.flatnonzero(np.bincount(words.indices))
        return type(self)(self.terms[rows], words[:, used], self.spellings[used], self.dense[rows])

    def __mul__(self, factor: float) -> Self:
        terms, words, dense = self.terms * factor, self.words * factor, self.dense * factor
        return type(self)(terms, words, self.spellings, dense)

    def frequencies(self) -> Ints:
        """For each sparse column, about how many documents have it."""
        of_words = np.bincount(self.words.indices, minlength=self.words.shape[1])
        of_terms = np.bincount(self.terms.indices, minlength=self.terms.shape[1])
        return np.concatenate([of_terms, (self.spellings != 0).T @ of_words])

    def narrowed(self, columns: Ints) -> Self:
        """With only these sparse columns, which are ascending, and all the dense ones."""
        n_terms = self.terms.shape[1]
        terms, grams = np.split(columns, [np.searchsorted(columns, n_terms)])
        spellings = self.spellings[:, grams - n_terms]
        return type(self)(self.terms[:, terms], self.words, spellings, self.dense)

    def __matmul__(self, weights: Floats) -> Floats:
        edges = np.cumsum([self.terms.shape[1], self.spellings.shape[1]])
        terms, grams, dense = np.split(weights, edges)
        product: Floats = self.terms @ terms + self.words @ (self.spellings @ grams)
        return product + self.dense @ dense

    def gather(self, values: Floats) -> Floats:
        """Xᵀ · values."""
        grams = self.spellings.T @ (self.words.T @ values)
        return np.vstack([self.terms.T @ values, grams, self.dense.T @ values])

    def products(self, other: Self) -> Floats:
        """X · otherᵀ."""
        if len(other) > len(self):
            return other.products(self).T
        columns = np.flatnonzero(other.frequencies())
        mine, theirs = self.narrowed(columns), other.narrowed(columns)
        identity = np.eye(len(other), dtype=np.float32)
        parts = blocks(len(other), max(len(columns), self.words.shape[1]))
        return np.hstack([mine @ theirs.gather(identity[:, part]) for part in parts])

    def squares(self) -> Floats:
        """The product of each row with itself."""
        squares: Floats = self.norms() ** 2 + (self.words @ self.spellings).power(2).sum(axis=1)
        return squares

    def norms(self) -> Floats:
        """From here on the n-grams are left out: they add much work and little news."""
        norms: Floats = np.sqrt(self.terms.power(2).sum(axis=1) + (self.dense**2).sum(axis=1))
        return norms

    def cosines(self, other: Self) -> Floats:
        products: Floats = (self.terms @ other.terms.T).toarray() + self.dense @ other.dense.T
        products *= np.outer(reciprocal(self.norms()), reciprocal(other.norms()))
        return products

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
        terms = scaled(self.terms, scales, np.ones(self.terms.shape[1], np.float32))
        return replace(self.of(terms), dense=self.dense * scales[:, None])
