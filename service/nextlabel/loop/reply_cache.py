"""A process's latest answers, for callers who poll. A key has all that its answer depends on."""

import threading
from collections.abc import Hashable

from cachetools import LRUCache

_MOST_BYTES = 10_000_000
_KEY_BYTES = 2000  # about


class ReplyCache:
    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, bytes] = LRUCache(_MOST_BYTES, lambda x: len(x) + _KEY_BYTES)
        self._guard = threading.Lock()

    def get(self, key: Hashable) -> bytes | None:
        with self._guard:
            return self._kept.get(key)

    def put(self, key: Hashable, reply: bytes) -> bytes:
        with self._guard:
            if len(reply) + _KEY_BYTES <= _MOST_BYTES:
                self._kept[key] = reply
        return reply
