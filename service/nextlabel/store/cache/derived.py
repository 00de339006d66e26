"""The cache of derived values: each is made once, shared through Redis, and kept by each process.

A corpus has one slot for each kind of value, and a new value replaces the old, so nothing grows
with the number of rounds. A value is good for a caller if it has the same `basis` (what it was made
from) and at least the `version` asked for. Accepting newer ones is what lets one fit answer a whole
queue of requests while labels keep arriving. A value that was made from a write which has since
been lost is good for nobody: see store/history.py.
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

from nextlabel.store import checkup, keys
from nextlabel.store.cache import lock
from nextlabel.store.cache.packing import Packed, pack, unpack
from nextlabel.store.connection import Client, Failure, OutOfMemory
from nextlabel.store.history import History
from nextlabel.store.records import Corpus

T = TypeVar("T")

_CHUNK_BYTES = 4_000_000
_TURN_POLL = 0.001  # seconds between tries for an exclusive lock
_VALUE_POLL = 0.01  # seconds between checks for a value that another process is making
_LIFETIME = 30 * 24 * 3600  # an expiry also marks a key as one that the server may evict


class Stamp(msgspec.Struct, frozen=True):
    """Describes a cached value."""

    basis: str
    version: int
    head: str  # of the corpus that it was made from
    size: int
    token: str  # unique, since a value that is made again may differ in its rounding

    def serves(self, basis: str, version: int) -> bool:
        return self.basis == basis and self.version >= version

    def chunks(self) -> dict[str, slice]:
        # Named after the value, so that a reader notices if it is replaced in mid-read.
        starts = range(0, self.size, _CHUNK_BYTES)
        return {f"{self.token}:{start}": slice(start, start + _CHUNK_BYTES) for start in starts}


@dataclass(frozen=True)
class Kind(Generic[T]):
    name: str  # part of its Redis key
    value_type: type[T]
    made_from: Callable[[T], Corpus] | None = None  # if its maker reads the corpus again


@dataclass(frozen=True)
class Slot(Generic[T]):
    corpus: Corpus
    kind: Kind[T]

    @property
    def key(self) -> str:
        return keys.Contents(self.corpus).derived(self.kind.name)


Loaded = dict[str, tuple[Stamp, Any]]  # a process's copies of one corpus's values, by key


class Derived:
    def __init__(self, client: Client, history: History, memory: int) -> None:
        def size(loaded: Loaded) -> int:
            # A corpus that is larger than the whole cache counts as just filling it. Otherwise it
            # would never be kept, and every request would load it again.
            return min(sum(stamp.size for stamp, _ in loaded.values()), memory)

        self._redis = client
        self._history = history
        # A corpus's values are needed together, so they stay or go together.
        self._local: LRUCache[str, Loaded] = LRUCache(memory, getsizeof=size)
        self._guard = threading.Lock()
        self._thread_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()

    def ping(self) -> None:
        self._redis.ping()

    def get(self, slot: Slot[T], basis: str, version: int, make: Callable[[], tuple[int, T]]) -> T:
        """A good value. If there is none, one process calls `make` for a version and a value."""
        if (value := self.find(slot, basis, version)) is not None:
            return value
        key = f"{slot.key}:lock"
        with self._thread_lock(key):  # many threads that polled would slow the one that makes it
            while (value := self.find(slot, basis, version)) is None:
                with lock.attempt(self._redis, key) as is_ours:
                    if is_ours:
                        value = self.find(slot, basis, version)  # it may just have been made
                        return self.put(slot, basis, *make()) if value is None else value
                time.sleep(_VALUE_POLL)
        return value

    def find(self, slot: Slot[T], basis: str, version: int) -> T | None:
        if (value := self._find_local(slot, basis, version)) is not None:
            return value
        with self._thread_lock(slot.key):  # so that twenty threads do not each load a copy
            if self._find_local(slot, basis, version) is None:
                self._load(slot, basis, version)
            return self._find_local(slot, basis, version)

    def find_newest(self, slot: Slot[T], basis: str) -> T | None:
        """The newest value with this basis, however old."""
        stamp = self.stamp(slot)
        newest = self.find(slot, basis, stamp.version) if stamp else None
        return newest or self._find_local(slot, basis, 0)

    def stamp(self, slot: Slot[Any]) -> Stamp | None:
        """The stamp of the value that Redis holds."""
        stored = self._redis.hget(slot.key, "stamp")
        stamp = msgspec.json.decode(stored, type=Stamp) if stored else None
        return stamp if stamp and self._history.includes(slot.corpus, stamp.head) else None

    def put(self, slot: Slot[T], basis: str, version: int, value: T) -> T:
        data = Packed(value)
        source = slot.kind.made_from(value) if slot.kind.made_from else slot.corpus
        stamp = Stamp(basis, version, source.head, len(data), uuid.uuid4().hex)
        # Its maker uses it read-only, as does every other process, so all behave alike.
        value = data.unpacked(slot.kind.value_type)
        self._keep_local(slot, stamp, value)
        if checkup.has_room(self._redis, len(data)):  # if not, this process still has its copy
            self._publish(slot, stamp, data)
        self._forget_if_deleted(slot.corpus)
        return value

    @contextmanager
    def exclusive(self, corpus: Corpus, name: str) -> Iterator[None]:
        """Wait until no other process or thread holds the corpus's lock of this name.

        A process's threads queue, so that they are served in order and only the first asks Redis.
        """
        key = f"{keys.Contents(corpus).derived(name)}:lock"
        thread_lock = self._thread_lock(key)
        has_to_queue = thread_lock.locked()
        with thread_lock:
            if has_to_queue:
                # Give other processes a turn, or this one's threads would keep the lock for ever.
                time.sleep(2 * _TURN_POLL)
            while True:
                with lock.attempt(self._redis, key) as is_ours:
                    if is_ours:
                        yield
                        return
                time.sleep(_TURN_POLL)

    @contextmanager
    def editing(self, slot: Slot[T]) -> Iterator[T]:
        """A small value that starts as its type's default, and that one process edits at a time."""
        with self.exclusive(slot.corpus, slot.kind.name):
            stored = self._redis.get(slot.key)
            value = unpack(stored, slot.kind.value_type) if stored else slot.kind.value_type()
            yield value
            self._recording(slot).set(slot.key, pack(value), ex=_LIFETIME).execute()
        self._forget_if_deleted(slot.corpus)

    def forget(self, corpus: Corpus, *kinds: Kind[Any]) -> None:
        cached = [Slot(corpus, kind).key for kind in kinds]
        self._unload(corpus, cached)
        with suppress(Failure):  # they expire anyway, and nothing will read them
            self._redis.unlink(*cached)

    def forget_all(self, corpus: Corpus) -> None:
        with self._guard:
            loaded = self._local.pop(corpus.uid, {})
        record = keys.Contents(corpus).derived_keys()
        with suppress(Failure):
            self._redis.unlink(record, *loaded, *self._redis.smembers(record))

    def unload_if_replaced(self, slot: Slot[Any]) -> bool:
        """Give up this process's copy, if Redis has another that is as good."""
        local, _ = self._local_entry(slot)
        shared = self.stamp(slot)
        if local and shared and local != shared and shared.serves(local.basis, local.version):
            self._unload(slot.corpus, [slot.key])
            return True
        return False

    def _forget_if_deleted(self, corpus: Corpus) -> None:
        """Deleting it removed only what was cached by then."""
        if self._history.is_deleted(corpus):
            self.forget_all(corpus)

    def _recording(self, slot: Slot[Any]) -> Client:
        """A transaction that adds the slot to the record of what is cached for its corpus.

        It adds this process's other values again, in case the server has evicted the record.
        """
        record = keys.Contents(slot.corpus).derived_keys()
        with self._guard:
            loaded = self._local.get(slot.corpus.uid, {})
        return self._redis.pipeline().sadd(record, slot.key, *loaded).expire(record, _LIFETIME)

    def _publish(self, slot: Slot[Any], stamp: Stamp, data: Packed) -> None:
        draft = f"{slot.key}:draft:{stamp.token}"
        try:
            for chunk, part in stamp.chunks().items():
                self._redis.pipeline().hset(draft, chunk, data[part]).expire(draft, 120).execute()
            publish = self._recording(slot).hset(draft, "stamp", msgspec.json.encode(stamp))
            publish.expire(draft, _LIFETIME).rename(draft, slot.key).execute()
        except OutOfMemory:
            self._redis.delete(draft)

    def _load(self, slot: Slot[Any], basis: str, version: int) -> None:
        stamp = self.stamp(slot)
        if not (stamp and stamp.serves(basis, version)):
            return
        self._unload(slot.corpus, [slot.key])  # there may be no room for two indexes
        data = np.empty(stamp.size, np.uint8).data
        for chunk, part in stamp.chunks().items():
            if not (found := self._redis.hget(slot.key, chunk)):
                if self.stamp(slot) == stamp:  # not replaced, then, but evicted as it was written
                    self._redis.delete(slot.key)
                return
            data[part] = found
        self._keep_local(slot, stamp, unpack(data, slot.kind.value_type))

    def _thread_lock(self, name: str) -> threading.Lock:
        with self._guard:
            return self._thread_locks.setdefault(name, threading.Lock())

    def _local_entry(self, slot: Slot[T]) -> tuple[Stamp | None, T | None]:
        with self._guard:
            return self._local.get(slot.corpus.uid, {}).get(slot.key, (None, None))

    def _find_local(self, slot: Slot[T], basis: str, version: int) -> T | None:
        stamp, value = self._local_entry(slot)
        if not (stamp and stamp.serves(basis, version)):
            return None
        return value if self._history.includes(slot.corpus, stamp.head) else None

    def _keep_local(self, slot: Slot[T], stamp: Stamp, value: T) -> None:
        with self._guard:
            loaded = self._local.get(slot.corpus.uid, {})
            self._local[slot.corpus.uid] = loaded | {slot.key: (stamp, value)}

    def _unload(self, corpus: Corpus, unwanted: list[str]) -> None:
        with self._guard:
            loaded = self._local.pop(corpus.uid, {})
            if kept := {key: entry for key, entry in loaded.items() if key not in unwanted}:
                self._local[corpus.uid] = kept
