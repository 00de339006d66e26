"""Dataclasses of arrays as bytes, and never by pickle.

The arrays' buffers come first, so that unpacking only points at them. Then comes everything else
as MessagePack, and last the size of the buffers.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import numpy as np
from scipy import sparse

T = TypeVar("T")

_WORD = 8  # bytes, at a multiple of which each buffer starts


class Packed:
    """A value's bytes, left in its own arrays. An index can be too large to have in memory twice.

    So the arrays must not be changed afterwards.
    """

    def __init__(self, value: object) -> None:
        self._pieces: list[memoryview] = []
        self._starts = [0]  # of each piece, and last the end
        self._rest = msgspec.msgpack.encode(value, enc_hook=self._take_apart)
        self._append(memoryview(self._rest + len(self).to_bytes(_WORD)))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, part: slice) -> bytes:
        """A copy of a run of the bytes."""
        start, stop, _ = part.indices(len(self))
        touched = slice(bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop))
        pairs = zip(self._pieces[touched], self._starts[touched], strict=True)
        return b"".join(piece[max(0, start - at) : stop - at] for piece, at in pairs)

    def unpacked(self, kind: type[T]) -> T:
        """What `unpack` would give, but sharing the memory of the value's arrays."""
        by_start = dict(zip(self._starts, self._pieces, strict=False))
        return _decode(self._rest, kind, by_start.__getitem__)

    def _take_apart(self, value: object) -> object:
        if isinstance(value, sparse.csr_array):
            return value.shape, value.data, value.indices, value.indptr
        if not isinstance(value, np.ndarray):
            raise NotImplementedError(type(value))
        start = len(self)
        self._append(value.ravel().view(np.uint8).data)
        self._append(memoryview(bytes(-value.nbytes % _WORD)))
        return value.shape, value.dtype.str, start

    def _append(self, piece: memoryview) -> None:
        if piece:
            self._pieces.append(piece.toreadonly())
            self._starts.append(len(self) + len(piece))


def pack(value: object) -> bytes:
    return Packed(value)[:]


def unpack(data: bytes | memoryview, kind: type[T]) -> T:
    """Its arrays are read-only."""
    view = memoryview(data).toreadonly()
    rest = view[int.from_bytes(view[-_WORD:]) : -_WORD]
    return _decode(rest, kind, lambda start: view[start:])


def _decode(rest: bytes | memoryview, kind: type[T], buffer_at: Callable[[int], memoryview]) -> T:
    # Neither function calls itself: that would be a reference cycle, which keeps the buffers.
    def array(shape: list[int], dtype: str, start: int) -> np.ndarray:
        return np.frombuffer(buffer_at(start), dtype, math.prod(shape)).reshape(shape)

    def put_together(kind: type, parts: list[Any]) -> object:
        if kind is not sparse.csr_array:
            return array(*parts)
        shape, *arrays = parts
        matrix = sparse.csr_array(tuple(shape))  # given the arrays, it would copy them
        matrix.data, matrix.indices, matrix.indptr = (array(*each) for each in arrays)
        return matrix

    return msgspec.msgpack.decode(rest, type=kind, dec_hook=put_together)
