"""Values that one process keeps between requests, since sharing them would cost more."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

T = TypeVar("T")

_ENTRY_BYTES = 2000  # about, for its key and its Python objects


class ProcessCache:
    """Sizes are in bytes. A value that is larger than the whole cache is not kept."""

    def __init__(self, most_bytes: int) -> None:
        self._kept: LRUCache[Hashable, tuple[Any, int]] = LRUCache(most_bytes, lambda x: x[1])
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()

    def find(self, key: Hashable) -> Any:
        """None if there is no such value."""
        with self._guard:
            value, _ = self._kept.get(key, (None, 0))
        return value

    def put(self, key: Hashable, value: T, size: int) -> T:
        with self._guard:
            if size + _ENTRY_BYTES <= self._kept.maxsize:
                self._kept[key] = value, size + _ENTRY_BYTES
        return value

    def update(self, key: Hashable, renew: Callable[[T | None], T], size: Callable[[T], int]) -> T:
        """Keep what `renew` makes of the last value, if there is one. Threads take turns."""
        with self._guard:
            lock = self._locks.setdefault(key, threading.Lock())
        with lock:
            value = renew(self.find(key))
            return self.put(key, value, size(value))

    def get(
        self, key: Hashable, basis: Hashable, make: Callable[[], T], size: Callable[[T], int]
    ) -> T:
        """The key's last value if it has this `basis`, or else a new one in its place."""

        def renew(last: tuple[Hashable, T] | None) -> tuple[Hashable, T]:
            return last if last and last[0] == basis else (basis, make())

        return self.update(key, renew, lambda entry: size(entry[1]))[1]
