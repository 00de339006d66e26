"""Shards that stay on the workers of a Dask cluster. It needs the `cluster` extra.

The scheduler knows how each shard was made, right back to reading its texts from Redis. So when a
worker dies, it has another make that worker's shards again, and the request only takes longer.
"""

import operator
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from itertools import cycle
from typing import Any, TypeVar

import cloudpickle
import dask
import distributed
import numpy as np

from nextlabel.errors import ClusterDown
from nextlabel.learning.arrays import Ints
from nextlabel.learning.matrix import Matrix
from nextlabel.learning.shards import Shards

T = TypeVar("T")
U = TypeVar("U")

_PATIENCE = 3  # seconds: to reach the scheduler, and between looks at whether it has a worker
_SUMMED = 8  # results by one task

# A vocabulary is sent as part of its tasks, so that it can be sent again to a new worker.
dask.config.set({"distributed.admin.large-graph-warning-threshold": "100GB"})


class Cluster:
    """It connects when first used, so a process may fork before that."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._guard = threading.Lock()

    def spread(self, read: Callable[[Ints], T], serials: Ints, least: int) -> Shards[T]:
        """`read` at least so many runs of the serial numbers, and as many on each worker."""
        with self._connected() as client:
            workers = _workers(client)
            n = min(len(workers) * -(-least // len(workers)), max(1, len(serials)))
            return Remote(
                [
                    client.submit(read, run, workers=worker, allow_other_workers=True, pure=False)
                    for run, worker in zip(np.array_split(serials, n), cycle(workers))
                ]
            )

    def keep(self, uid: str, digest: str, matrix: Matrix) -> None:
        with self._connected() as client:
            kept = matrix.shards.parts, matrix.sizes
            client.publish_dataset(kept, name=f"nextlabel:{uid}:{digest}", override=True)

    def fetch(self, uid: str, digest: str) -> Matrix | None:
        with self._connected() as client:
            kept = client.get_dataset(f"nextlabel:{uid}:{digest}", default=None)
        return Matrix(Remote(kept[0]), kept[1]) if kept else None

    def drop(self, uid: str, but: Collection[str] = ()) -> None:
        """A request that has fetched a matrix can go on using it."""
        with suppress(ClusterDown), self._connected() as client:
            for name in client.list_datasets():
                corpus, _, digest = str(name).rpartition(":")
                if corpus == f"nextlabel:{uid}" and digest not in but:
                    client.unpublish_dataset(name)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        with _explained():
            with self._guard:
                if not (self._client and self._client.status == "running"):
                    connect: Any = distributed.Client
                    self._client = connect(self._address, timeout=_PATIENCE, set_as_default=False)
            yield self._client


@dataclass(frozen=True)
class Remote(Shards[T]):
    parts: list[Any]  # futures

    def map(self, function: Callable[..., U], *each: Iterable[Any]) -> "Remote[U]":
        with _explained():
            client = self.parts[0].client
            # As a task of its own it goes to each worker once, rather than with each shard.
            sent = client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)
            calls = zip(self.parts, *each, strict=True)
            return Remote([client.submit(operator.call, sent, *c, pure=False) for c in calls])

    def collect(self, function: Callable[..., U], *each: Iterable[Any]) -> list[U]:
        return _results(self.map(function, *each).parts)

    def total(self, function: Callable[..., U], *each: Iterable[Any]) -> U:
        parts = self.map(function, *each).parts
        with _explained():
            while len(parts) > _SUMMED:
                groups = (parts[start : start + _SUMMED] for start in range(0, len(parts), _SUMMED))
                parts = [g[0].client.submit(reduce, operator.add, g, pure=False) for g in groups]
        total: U = reduce(operator.add, _results(parts))
        return total


def _results(futures: list[Any]) -> list[Any]:
    client = futures[0].client
    with _explained():
        for future in futures:
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(_PATIENCE)
                    break
                _workers(client)
        return list(client.gather(futures))


def _workers(client: Any) -> list[str]:
    if not (workers := sorted(client.nthreads())):
        raise ClusterDown("The Dask scheduler has no workers.")
    return workers


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
        raise ClusterDown(f"The Dask scheduler does not answer ({type(error).__name__}).") from None
