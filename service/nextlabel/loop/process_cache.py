"""Values that one process keeps between requests, since sharing them would cost more."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

T = TypeVar("T")

_MOST_BYTES = 100_000_000
_ENTRY_BYTES = 10_000  # about, apart from its arrays


class ProcessCache:
    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_MOST_BYTES, lambda x: x[1])
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()

    def update(self, key: Hashable, renew: Callable[[T | None], T], size: Callable[[T], int]) -> T:
        """Keep what `renew` makes of the last value, if there is one. Threads take turns."""
        with self._guard:
            lock = self._locks.setdefault(key, threading.Lock())
        with lock:
            with self._guard:
                last, _ = self._kept.get(key, (None, 0))
            value = renew(last)
            with self._guard:
                self._kept[key] = value, min(_ENTRY_BYTES + size(value), _MOST_BYTES)
        return value

    def get(
        self, key: Hashable, basis: Hashable, make: Callable[[], T], size: Callable[[T], int]
    ) -> T:
        """The key's last value if it has this `basis`, or else a new one in its place."""

        def renew(last: tuple[Hashable, T] | None) -> tuple[Hashable, T]:
            return last if last and last[0] == basis else (basis, make())

        return self.update(key, renew, lambda entry: size(entry[1]))[1]
