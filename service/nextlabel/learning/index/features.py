"""The features of some documents, as an operator X: learning needs only its rows, X·B and Xᵀ·B.

The columns are terms, then character n-grams, then dense dimensions. The first two kinds are the
sparse columns. A document's n-grams are those of its words, so that block is kept as two factors,
which are a tenth of the size of their product.

Norms and cosines leave the n-grams out, since they would add much work and little information.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from nextlabel.learning import arrays, products
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.products import matmul, matmul_at

NO_SPELLINGS = Sparse((0, 0), dtype=np.float32)
_FEW_ROWS = 32  # up to which `dot_products` treats a matrix's rows as columns of weights


@dataclass(frozen=True)
class Features:
    terms: Sparse  # (documents, terms)
    words: Sparse  # (documents, words)
    spellings: Sparse  # (words, n-grams)
    dense: Floats  # (documents, dimensions)

    @classmethod
    def of(cls, terms: Sparse) -> Self:
        """With no other columns than these, which are (documents, terms)."""
        shape = terms.shape[0], 0
        no_words = Sparse(shape, dtype=np.float32)
        return cls(terms, no_words, NO_SPELLINGS, np.zeros(shape, np.float32))

    @classmethod
    def of_dense(cls, dense: Floats) -> Self:
        """With no other columns than these, which are (documents, dimensions)."""
        return replace(cls.of(Sparse((len(dense), 0), dtype=np.float32)), dense=dense)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(
            sparse.vstack([part.terms for part in parts], format="csr"),
            Sparse(sparse.block_diag([part.words for part in parts])),
            sparse.vstack([part.spellings for part in parts], format="csr"),
            np.vstack([part.dense for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Ints | slice) -> Self:
        every_row = range(len(self))
        if isinstance(rows, slice) and every_row[rows] == every_row:
            return self
        words = self.words[rows]
        used = np.flatnonzero(arrays.mask(words.indices, words.shape[1]))
        words = arrays.keep_columns(words, used)
        return type(self)(self.terms[rows], words, self.spellings[used], self.dense[rows])

    def __mul__(self, factor: float) -> Self:
        return replace(
            self, terms=self.terms * factor, words=self.words * factor, dense=self.dense * factor
        )

    def column_counts(self) -> Ints:
        """(sparse columns,): about how many documents have each."""
        gram_counts = (self.spellings != 0).T @ arrays.column_counts(self.words)
        return np.concatenate([arrays.column_counts(self.terms), gram_counts])

    def used_columns(self) -> Ints:
        """(some sparse columns,): those that any document has, ascending."""
        return np.flatnonzero(self.column_counts() > 0)  # much quicker on a mask

    def keep_columns(self, columns: Ints) -> Self:
        """With all dense columns, and only these sparse ones: (columns,), ascending."""
        term_columns, gram_columns = self._split(columns)
        terms = arrays.keep_columns(self.terms, term_columns)
        spellings = arrays.keep_columns(self.spellings, gram_columns)
        return type(self)(terms, self.words, spellings, self.dense)

    def to_matrix(self) -> Sparse:
        """(documents, columns), multiplied out and with 32-bit indices, for other libraries."""
        blocks = [self.terms, self.words @ self.spellings, Sparse(self.dense)]
        matrix = sparse.hstack(blocks, format="csr")
        matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix)
        return matrix

    def __matmul__(self, weights: Floats) -> Floats:
        """X · weights: (columns, k) → (documents, k)."""
        n_terms = self.terms.shape[1]
        n_sparse = len(weights) - self.dense.shape[1]
        product = matmul(self.terms, weights[:n_terms])
        if n_sparse > n_terms:
            product += matmul(self.words, matmul(self.spellings, weights[n_terms:n_sparse]))
        if self.dense.size:
            product += matmul(self.dense, weights[n_sparse:])
        return product

    def dot_at(self, columns: Ints, weights: Floats) -> Floats:
        """(documents, k): X · weights, for weights at only these sparse `columns` and the dense."""
        term_columns, gram_columns = self._split(columns)
        product = matmul_at(self.terms, term_columns, weights[: len(term_columns)])
        if len(gram_columns):
            of_grams = weights[len(term_columns) : len(columns)]
            by_word = matmul_at(self.spellings, gram_columns, of_grams)
            product += matmul(self.words, by_word)
        if self.dense.size:
            product += matmul(self.dense, weights[len(columns) :])
        return product

    def transpose_dot(self, values: Floats) -> Floats:
        """Xᵀ · values: (documents, k) → (columns, k)."""
        grams = self.spellings.T @ (self.words.T @ values)
        return np.vstack([self.terms.T @ values, grams, self.dense.T @ values])

    def dot_products(self, other: Self) -> Floats:
        """X · otherᵀ: (documents, other's documents)."""
        if len(other) > len(self):
            return other.dot_products(self).T
        if len(other) <= _FEW_ROWS < len(self):  # as weights, they need no n-grams multiplied out
            columns = other.used_columns()
            identity = np.eye(len(other), dtype=np.float32)
            return self.dot_at(columns, other.keep_columns(columns).transpose_dot(identity))
        total = products.dot_products(self.terms, other.terms)
        if self.dense.size:
            total += self.dense @ other.dense.T
        if not other.spellings.nnz:
            return total
        other_grams = other.words @ other.spellings
        for part in self._gram_blocks():
            is_whole = other is self and part.stop - part.start >= len(self)
            grams = other_grams if is_whole else self.words[part] @ self.spellings
            total[part] += products.dot_products(grams, other_grams)
        return total

    def kernel_operator(self) -> Callable[[Floats], Floats]:
        """A function that gives X · Xᵀ · values, both (documents, k), for a solver's many steps."""
        by_terms = products.kernel_operator(self.terms)
        by_spellings = products.kernel_operator(self.spellings)
        words_transposed = self.words.T

        def times(values: Floats) -> Floats:
            product = by_terms(values)
            product += self.words @ by_spellings(words_transposed @ values)
            product += self.dense @ (self.dense.T @ values)
            return product

        return times

    def squared_norms(self) -> Floats:
        """(documents,): the dot product of each row with itself, n-grams included."""
        squares: Floats = self.norms() ** 2 + self.squared_gram_norms()
        return squares

    def squared_gram_norms(self) -> Floats:
        """(documents,): the same for the n-grams alone."""
        blocks = list(self._gram_blocks())
        parts = [self.words[block] for block in blocks] if len(blocks) > 1 else [self.words]
        return np.concatenate([arrays.squared_row_norms(part @ self.spellings) for part in parts])

    def norms(self) -> Floats:
        """(documents,)."""
        squares = arrays.squared_row_norms(self.terms) + np.vecdot(self.dense, self.dense)
        norms: Floats = np.sqrt(squares)
        return norms

    def normalised(self) -> Self:
        """With no n-grams, and each row scaled to length 1."""
        scales = arrays.reciprocal(self.norms())
        terms = arrays.scaled(self.terms, scales)
        return replace(self.of(terms), dense=self.dense * scales[:, None])

    def cosines(self, other: Self) -> Floats:
        """(documents, other's documents)."""
        units = self.normalised()
        return units.dot_products(units if other is self else other.normalised())

    def cosine_rows(self) -> Callable[[int], Floats]:
        """A function that gives one row of `self.cosines(self)`, as (documents,)."""
        units = self.normalised()
        term_products = products.dot_product_rows(units.terms)

        def cosines_with(row: int) -> Floats:
            cosines = term_products(row)
            cosines += units.dense @ units.dense[row]
            return cosines

        return cosines_with

    def _split(self, columns: Ints) -> tuple[Ints, Ints]:
        """Ascending sparse columns, as those of `terms` and those of `spellings`."""
        n_terms = self.terms.shape[1]
        first_gram = np.searchsorted(columns, n_terms)
        return columns[:first_gram], columns[first_gram:] - n_terms

    def _gram_blocks(self) -> Iterator[slice]:
        """Runs of rows whose n-grams can be multiplied out at once, at about 20 for a word."""
        return arrays.blocks(len(self), 20 * self.words.nnz // max(1, len(self)))
