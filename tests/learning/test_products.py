"""Each quick product equals the plain one of dense arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextlabel.learning import arrays, products
from nextlabel.learning.arrays import Sparse
from nextlabel.learning.index.features import Features


def like_texts(n, width, commonest=1.0, seed=0):
    """A few columns are in most rows, and most are in few. Some rows are empty."""
    rng = np.random.default_rng(seed)
    is_filled = rng.random((n, width)) < commonest * np.arange(1, width + 1) ** -0.7
    is_filled[3::10] = False
    return is_filled * rng.random((n, width), "f")


def assert_close(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


@given(st.integers(0, 200), st.integers(1, 3000), st.sampled_from([0, 0.02, 1]))
def test_any_shape(n, width, commonest):
    plain = like_texts(n, width, commonest)
    matrix = Sparse(plain)
    columns = np.arange(1, width, 2)
    values = np.random.default_rng(0).random((n, 3), "f")
    assert_close(arrays.keep_columns(matrix, columns).toarray(), plain[:, columns])
    assert_close(arrays.squared_row_norms(matrix), (plain**2).sum(axis=1))
    assert_close(products.dot_products(matrix, matrix), plain @ plain.T)
    assert_close(products.dot_products(matrix, matrix[::2]), plain @ plain[::2].T)
    assert_close(products.kernel_operator(matrix)(values), plain @ plain.T @ values)


@pytest.mark.parametrize("n", [0, 1, 600])
@pytest.mark.parametrize("k", [0, 1, 2, 3, 20, 40])
@pytest.mark.parametrize("step", [1, 3])
def test_weights_at_some_columns(n, k, step, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_CELLS", 100_000)
    plain = like_texts(n, 2000)
    columns = np.arange(1, 2000, step)
    values = np.random.default_rng(0).standard_normal((len(columns), k), "f")
    assert_close(products.matmul_at(Sparse(plain), columns, values), plain[:, columns] @ values)


@pytest.mark.parametrize("kind", [Sparse, np.asarray])
@pytest.mark.parametrize("last", [0, 1])
def test_two_classes_whose_weights_are_opposite_or_nearly(kind, last):
    plain = like_texts(600, 2000)
    values = np.random.default_rng(0).standard_normal((2000, 1), "f") * np.float32([1, -1])
    values[-1] += last
    assert_close(products.matmul(kind(plain), values), plain @ values)


def test_dot_products_a_block_at_a_time(monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_CELLS", 3000)
    some, others = like_texts(300, 2000), like_texts(200, 2000, seed=1)
    assert_close(products.dot_products(Sparse(some), Sparse(others)), some @ others.T)


@pytest.mark.parametrize("n", [10, 5000])
def test_a_row_of_products_is_the_same_in_small_and_large_matrices(n):
    plain = like_texts(n, 500)
    products_with = products.dot_product_rows(Sparse(plain))
    for row in range(10):
        assert_close(products_with(row), plain @ plain[row])


@pytest.mark.parametrize("n_others", [0, 1, 2, 20, 100, 300])
def test_the_products_of_features_equal_those_of_their_columns_multiplied_out(n_others):
    rng = np.random.default_rng(0)
    blocks = like_texts(500, 900), like_texts(500, 200, seed=1), like_texts(200, 700, 0.3, seed=2)
    dense = rng.random((500, 7), "f")
    features = Features(*map(Sparse, blocks), dense)
    plain = np.hstack([blocks[0], blocks[1] @ blocks[2], dense])
    others = features[np.arange(n_others)]
    assert_close(features[300:].dot_products(others), plain[300:] @ plain[:n_others].T)
    values = rng.random((500, n_others), "f")
    assert_close(features.kernel_operator()(values), plain @ plain.T @ values)
