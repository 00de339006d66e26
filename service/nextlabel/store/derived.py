"""Values made from the truth: made once, shared through Redis, and remembered by each process.

A corpus has one slot for each kind of value, and a new value replaces the old, so nothing grows
with the number of rounds. A value is good for a caller if it has the same `basis` and at least
the `version` asked for. Accepting newer ones is what lets one fit answer a whole queue of
requests while labels keep arriving.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

import msgspec
import numpy as np
from cachetools import LRUCache

from nextlabel.store import checkup, keys, lock
from nextlabel.store.connection import Client, Failure, OutOfMemory
from nextlabel.store.packing import pack, unpack
from nextlabel.store.records import Corpus

T = TypeVar("T")

_CHUNK_BYTES = 4_000_000
_POLL = 0.005  # seconds between tries for a lock
_LIFETIME = 30 * 24 * 3600  # an expiry also marks a key as one that the server may evict


class Stamp(msgspec.Struct, frozen=True):
    basis: str
    version: int
    size: int
    token: str  # its own: a value that is made again may differ in its rounding

    def serves(self, basis: str, version: int) -> bool:
        return self.basis == basis and self.version >= version

    def chunks(self) -> dict[str, slice]:
        # Named after the value, so that a reader notices if it is replaced in mid-read.
        starts = range(0, self.size, _CHUNK_BYTES)
        return {f"{self.token}:{at}": slice(at, at + _CHUNK_BYTES) for at in starts}


@dataclass(frozen=True)
class Slot(Generic[T]):
    corpus: Corpus
    kind: type[T]

    @property
    def key(self) -> str:
        return keys.Contents(self.corpus).derived(self.kind.__name__.lower())


class Derived:
    def __init__(self, client: Client, memory: int) -> None:
        self._redis = client
        # A corpus's values are needed together, so they stay or go together. One that is above the
        # bound is still kept, alone: it would be loaded for every request.
        self._local: LRUCache[str, dict[str, tuple[Stamp, Any]]] = LRUCache(
            memory, getsizeof=lambda own: min(sum(s.size for s, _ in own.values()), memory)
        )
        self._guard = threading.Lock()
        self._queues: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def ping(self) -> None:
        self._redis.ping()

    def get(self, slot: Slot[T], basis: str, version: int, make: Callable[[], tuple[int, T]]) -> T:
        """A good value. If there is none, one process calls `make` for a version and a value."""
        while (value := self.find(slot, basis, version)) is None:
            with lock.attempt(self._redis, f"{slot.key}:lock") as ours:
                if ours and (value := self.find(slot, basis, version)) is None:
                    return self.put(slot, basis, *make())
            if value is not None:
                break
            time.sleep(2 * _POLL)
        return value

    @contextmanager
    def turn(self, slot: Slot[Any]) -> Iterator[None]:
        """Wait until no other process or thread has the slot's turn.

        A process's threads queue, so that they are served in order and only the first asks Redis.
        """
        is_crowded = (queue := self._queue(key := f"{slot.key}:lock")).locked()
        with queue:
            if is_crowded:  # or this process would pass the turn on before another could try
                time.sleep(2 * _POLL)
            while True:
                with lock.attempt(self._redis, key) as ours:
                    if ours:
                        yield
                        return
                time.sleep(_POLL)

    @contextmanager
    def editing(self, slot: Slot[T]) -> Iterator[T]:
        """A small value that starts as `slot.kind()`, and that one process changes at a time."""
        with self.turn(slot):
            stored = self._redis.get(slot.key)
            yield (value := unpack(stored, slot.kind) if stored else slot.kind())
            self._redis.set(slot.key, pack(value), ex=_LIFETIME)

    def find(self, slot: Slot[T], basis: str, version: int) -> T | None:
        if (value := self._recall(slot, basis, version)) is not None:
            return value
        with self._queue(slot.key):  # so that twenty threads do not each load a copy
            if self._recall(slot, basis, version) is None:
                self._load(slot, basis, version)
            return self._recall(slot, basis, version)

    def last(self, slot: Slot[T], basis: str) -> T | None:
        """The newest value with this basis, however old."""
        stamp = self.stamp(slot)
        newest = self.find(slot, basis, stamp.version) if stamp else None
        return newest or self._recall(slot, basis, 0)

    def stamp(self, slot: Slot[Any]) -> Stamp | None:
        """Of the value that Redis holds."""
        stored = self._redis.hget(slot.key, "stamp")
        return msgspec.json.decode(stored, type=Stamp) if stored else None

    def forget(self, corpus: Corpus, *kinds: type) -> None:
        doomed = [Slot(corpus, kind).key for kind in kinds]
        self._unload(corpus, doomed)
        with suppress(Failure):  # they expire anyway, and nothing will read them
            self._redis.unlink(*doomed)

    def unload_if_replaced(self, slot: Slot[Any]) -> bool:
        """Give up this process's copy, if Redis has another that is as good."""
        (own, _), shared = self._held(slot), self.stamp(slot)
        if not (own and shared and own != shared and shared.serves(own.basis, own.version)):
            return False
        self._unload(slot.corpus, [slot.key])
        return True

    def _queue(self, name: str) -> threading.Lock:
        with self._guard:
            return self._queues.setdefault(name, threading.Lock())

    def _unload(self, corpus: Corpus, doomed: list[str]) -> None:
        with self._guard:
            own = self._local.pop(corpus.uid, {})
            if kept := {key: entry for key, entry in own.items() if key not in doomed}:
                self._local[corpus.uid] = kept

    def _held(self, slot: Slot[T]) -> tuple[Stamp | None, T | None]:
        with self._guard:
            return self._local.get(slot.corpus.uid, {}).get(slot.key, (None, None))

    def _recall(self, slot: Slot[T], basis: str, version: int) -> T | None:
        stamp, value = self._held(slot)
        return value if stamp and stamp.serves(basis, version) else None

    def _load(self, slot: Slot[Any], basis: str, version: int) -> None:
        stamp = self.stamp(slot)
        if not (stamp and stamp.serves(basis, version)):
            return
        data = np.empty(stamp.size, np.uint8).data
        for chunk, part in stamp.chunks().items():
            if not (found := self._redis.hget(slot.key, chunk)):
                if self.stamp(slot) == stamp:  # not replaced, then, but evicted as it was written
                    self._redis.delete(slot.key)
                return
            data[part] = found
        self._remember(slot, stamp, unpack(data, slot.kind))

    def put(self, slot: Slot[T], basis: str, version: int, value: T) -> T:
        data = memoryview(pack(value))
        stamp = Stamp(basis, version, len(data), uuid.uuid4().hex)
        # Its maker uses the same read-only copy as every other process, so all behave alike.
        value = unpack(data, slot.kind)
        self._remember(slot, stamp, value)
        if checkup.has_room(self._redis, len(data)):  # if not, this process still has its copy
            self._publish(slot, stamp, data)
        return value

    def _publish(self, slot: Slot[Any], stamp: Stamp, data: memoryview) -> None:
        draft = f"{slot.key}:draft:{stamp.token}"
        try:
            for chunk, part in stamp.chunks().items():
                self._redis.pipeline().hset(draft, chunk, data[part]).expire(draft, 120).execute()
            publish = self._redis.pipeline().hset(draft, "stamp", msgspec.json.encode(stamp))
            publish.expire(draft, _LIFETIME).rename(draft, slot.key).execute()
        except OutOfMemory:
            self._redis.delete(draft)

    def _remember(self, slot: Slot[T], stamp: Stamp, value: T) -> None:
        with self._guard:
            own = self._local.get(slot.corpus.uid, {})
            self._local[slot.corpus.uid] = own | {slot.key: (stamp, value)}
