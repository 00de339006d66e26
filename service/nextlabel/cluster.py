"""Shards that stay on the workers of a Dask cluster. It needs the `cluster` extra.

The scheduler knows how each shard was made, right back to reading its texts from Redis. So when a
worker dies, it has another make that worker's shards again, and the request only takes longer.
"""

import copy
import math
import operator
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

import cloudpickle
import dask
import distributed
import numpy as np

from nextlabel.errors import ClusterDown, Problem, ShardFailed
from nextlabel.learning.arrays import Ints
from nextlabel.learning.index.matrix import Matrix
from nextlabel.learning.index.shards import Shards
from nextlabel.store.connection import Failure

T = TypeVar("T")
U = TypeVar("U")

_PATIENCE = 3  # seconds: to reach the scheduler, and between looks at whether it has a worker
_LONGEST_SILENCE = 10  # seconds, of a scheduler that has been reached
_SUMMED = 8  # results by one task

# A vocabulary is sent as part of its tasks, so that it can be sent again to a new worker.
dask.config.set({"distributed.admin.large-graph-warning-threshold": "100GB"})


class Cluster:
    """It connects when first used, so a process may fork before that."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._guard = threading.Lock()
        self._next_try = 0.0

    def spread(self, read: Callable[[Ints], T], serials: Ints, min_shards: int) -> Shards[T]:
        """Cut the serial numbers into runs, as many for each worker, and `read` each there."""
        with self._connected() as client:
            workers = len(_workers(client))
            n = min(workers * math.ceil(min_shards / workers), max(1, len(serials)))
            return Remote(client.map(read, np.array_split(serials, n), pure=False))

    def keep(self, uid: str, revision: int, digest: str, matrix: Matrix) -> None:
        with self._connected() as client:
            kept = _rebalanced(client, matrix.shards.parts), matrix.sizes
            client.publish_dataset(kept, name=("nextlabel", uid, revision, digest), override=True)

    def fetch(self, uid: str, revision: int, digest: str) -> Matrix | None:
        with self._connected() as client:
            name = "nextlabel", uid, revision, digest
            kept = client.get_dataset(name, default=None, callback_timeout=_LONGEST_SILENCE)
        return Matrix(Remote(kept[0], partial(self.drop, uid, revision)), kept[1]) if kept else None

    def drop(self, uid: str, newest: float = math.inf, keeping: Collection[str] = ()) -> None:
        """Those up to this revision. A request that has fetched a matrix can go on using it."""
        with suppress(ClusterDown), self._connected() as client:
            for name in client.list_datasets(callback_timeout=_LONGEST_SILENCE):
                if name[:2] == ("nextlabel", uid) and name[2] <= newest and name[3] not in keeping:
                    client.unpublish_dataset(name)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        with _as_cluster_down():
            with self._guard:
                if not (self._client and self._client.status == "running"):
                    self._connect()
            yield self._client

    def _connect(self) -> None:
        if time.monotonic() < self._next_try:  # or else each request in the queue would wait again
            raise ConnectionError
        try:
            connect: Any = distributed.Client
            self._client = connect(self._address, timeout=_PATIENCE, set_as_default=False)
        except OSError:
            self._next_try = time.monotonic() + _PATIENCE
            raise


@dataclass(frozen=True)
class Remote(Shards[T]):
    parts: list[Any]  # futures
    give_up: Callable[[], None] = lambda: None  # so that the next request starts a new build

    def map(self, function: Callable[..., U], *each: Iterable[Any]) -> "Remote[U]":
        with _as_cluster_down():
            client = self.parts[0].client
            # As a task of its own it goes to each worker once, rather than with each shard.
            sent = client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)
            calls = zip(self.parts, *each, strict=True)
            parts = [client.submit(operator.call, sent, *call, pure=False) for call in calls]
        return Remote(parts, self.give_up)

    def convert(self, function: Callable[[T], U]) -> "Remote[U]":
        """A worker frees a part when nothing here refers to it, and its result has been made."""
        results = self.map(function)
        self.parts.clear()
        return results

    def collect(self, function: Callable[..., U], *each: Iterable[Any]) -> list[U]:
        return self._results(self.map(function, *each).parts)

    def total(self, function: Callable[..., U], *each: Iterable[Any]) -> U:
        parts = self.map(function, *each).parts
        with _as_cluster_down():
            while len(parts) > _SUMMED:
                groups = (parts[start : start + _SUMMED] for start in range(0, len(parts), _SUMMED))
                parts = [g[0].client.submit(reduce, operator.add, g, pure=False) for g in groups]
        total: U = reduce(operator.add, self._results(parts))
        return total

    def _results(self, futures: list[Any]) -> list[Any]:
        """Dask remembers for ever that a shard could not be made, even when the cause has gone."""
        try:
            return _gather(futures)
        except ClusterDown:
            raise
        except Problem:  # such as an encoder's
            self.give_up()
            raise
        except Failure:
            why = "Dask's workers cannot read from NEXTLABEL_REDIS_URL."
        except distributed.KilledWorker:
            why = "Dask's workers keep dying. Have they too little memory?"
        self.give_up()
        raise ShardFailed(why)


def _rebalanced(client: Any, parts: list[Any]) -> list[Any]:
    """The same shards, as many on each worker. Dask leaves each where there was time to make it.

    If a worker dies or pauses meanwhile, they stay where they are. This calls two handlers of the
    scheduler that Dask does not document: see tests/test_private_parts.py.
    """
    workers = _workers(client)
    holders = client.who_has(parts)
    ranks = np.argsort(np.argsort([min(holders[part.key], default="") for part in parts]))
    # With any choice of worker, an idle one would take a busy one's share.
    moved = [
        client.submit(copy.copy, part, workers=[workers[place]], pure=False)
        for part, place in zip(parts, ranks * len(workers) // len(parts), strict=True)
    ]

    def all_running() -> bool:
        return set(workers) <= set(client.sync(client.scheduler.ncores_running))

    for future in moved:
        while not _ends_soon(future):
            if not all_running():
                return parts
    # From here on, any worker may make one again.
    client.sync(client.scheduler.set_restrictions, worker={part.key: None for part in moved})
    return moved if all_running() else parts


def _gather(futures: list[Any]) -> list[Any]:
    client = futures[0].client
    with _as_cluster_down():
        for future in futures:
            while not _ends_soon(future):
                _workers(client)
        return list(client.gather(futures))


def _ends_soon(future: Any) -> bool:
    """Dask's own timeout would keep the shard in a cycle, until garbage is next collected."""
    if future.status == "lost":  # it is being made again, and a callback would come at once
        time.sleep(0.1)
    elif not future.done():
        ended = threading.Event()
        future.add_done_callback(lambda _: ended.set())
        ended.wait(_PATIENCE)
    return bool(future.done())


def _workers(client: Any) -> list[str]:
    if not (workers := sorted(client.nthreads(callback_timeout=_LONGEST_SILENCE))):
        raise ClusterDown("The Dask scheduler has no workers.")
    return workers


@contextmanager
def _as_cluster_down() -> Iterator[None]:
    try:
        yield
    except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
        raise ClusterDown(f"The Dask scheduler does not answer ({type(error).__name__}).") from None
