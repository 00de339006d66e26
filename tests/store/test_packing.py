from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextlabel.learning.arrays import Floats, Sparse
from nextlabel.store.cache.packing import Packed, pack, unpack
from tests.support.memory import traced


@dataclass(frozen=True)
class Value:
    name: str
    arrays: list[Floats]
    matrix: Sparse


ARRAYS = [
    np.ones(3, bool),  # which needs padding
    np.zeros((4, 0), np.float32),
    np.arange(12.0).reshape(3, 4).T,
    np.arange(10)[::-3],
    np.array(7, np.int16),
    np.zeros(0),
]
VALUE = Value("é", ARRAYS, Sparse(np.eye(3, 5, dtype=np.float32)))


@pytest.mark.parametrize(
    "found", [unpack(pack(VALUE), Value), Packed(VALUE).unpacked(Value)], ids=["bytes", "shared"]
)
def test_a_value_comes_back_equal_and_read_only(found):
    assert found.name == VALUE.name
    assert np.array_equal(found.matrix.toarray(), VALUE.matrix.toarray())
    for array, original in zip(found.arrays, ARRAYS, strict=True):
        np.testing.assert_array_equal(array, original, strict=True)
        assert (array.flags.writeable, array.flags.c_contiguous) == (False, True)
        assert array.flags.aligned


@given(st.integers(0, 600), st.integers(0, 600))
def test_any_run_of_the_bytes_can_be_read(start, stop):
    assert Packed(VALUE)[start:stop] == pack(VALUE)[start:stop]


def test_a_value_is_sent_and_used_with_no_second_copy():
    value = Value("", [np.ones(500_000), np.ones(500_000)], VALUE.matrix)
    Packed(VALUE).unpacked(Value)  # which loads what is loaded lazily

    def send():
        packed = Packed(value)
        sent = sum(len(packed[at : at + 100_000]) for at in range(0, len(packed), 100_000))
        return sent, packed.unpacked(Value)

    (sent, found), _, peak = traced(send)
    assert sent > 8_000_000 > 20 * peak
    assert np.shares_memory(found.arrays[1], value.arrays[1])
