"""Dataclasses of arrays as bytes: MessagePack around plain NumPy buffers, and never pickle."""

from typing import Any, TypeVar

import msgspec
import numpy as np
from scipy import sparse

T = TypeVar("T")


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_take_apart)


def unpack(data: bytes | memoryview, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_put_together)


def _take_apart(value: object) -> object:
    if isinstance(value, sparse.csr_array):
        return value.shape, value.data, value.indices, value.indptr
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, value.ravel().data
    raise NotImplementedError(type(value))


def _put_together(kind: type, parts: list[Any]) -> object:
    shape, *rest = parts
    if kind is sparse.csr_array:
        arrays = tuple(_put_together(np.ndarray, array) for array in rest)
        return sparse.csr_array(arrays, shape=tuple(shape))
    dtype, buffer = rest
    return np.frombuffer(buffer, dtype).reshape(shape)
