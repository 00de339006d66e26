"""Writing to the main Redis, so that what is acknowledged is kept."""

import math
import random
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import redis

from nextlabel.errors import Busy, Full, TooLarge, Unconfirmed
from nextlabel.settings import MB
from nextlabel.store import checkup, keys
from nextlabel.store.connection import Client, Demoted, Outage

T = TypeVar("T")
Command = tuple[Any, ...]

_PATIENCE = 30  # seconds for which a write keeps trying while others get in first
_DISK_RESERVE = 10 * MB  # Redis exits if a write to its append-only file fails
_REMOVAL_BYTES = 100_000  # of free disk, which is enough to delete a corpus or revoke a key
_ARGUMENT_BYTES = 16  # that each argument of a command takes, beside its value
_BYTES_PER_EXTRA_SECOND = 5 * MB  # a large write takes Redis longer than its usual timeout
_SMALLEST_BUFFER = 2**20  # that client-query-buffer-limit can be set to


class Primary:
    def __init__(
        self, client: Client, *, replicas: int = 0, patience: float = 5, folder: str | None = None
    ) -> None:
        """A write waits `patience` seconds for `replicas`. `folder` is on the server's disk."""
        self.client = client
        self._replicas = replicas
        self._patience = patience
        self._folder = folder

    def write(self, attempt: Callable[[Client], T]) -> T:
        """Call `attempt` with a pipeline until it gets through, then wait for the replicas.

        It reads from the server that it writes to, even while a failover has left connections to
        two. It is repeated if a key that it watches changes, and once on a new connection.
        """
        deadline = math.inf
        has_reconnected = has_made_room = False
        while time.monotonic() < deadline:
            try:
                return self._replicated(attempt)
            except redis.WatchError as error:
                if isinstance(error.__context__, Outage):  # the reply was lost, or is late
                    if has_reconnected:
                        raise error.__context__ from None
                    has_reconnected = True
                deadline = min(deadline, time.monotonic() + _PATIENCE)
                time.sleep(random.uniform(0, 0.02))
            except Demoted:
                if has_reconnected:
                    raise
                has_reconnected = True
            except redis.OutOfMemoryError:
                if has_made_room or not checkup.make_room(self.client):
                    raise
                has_made_room = True
        raise Busy("Other writes to the corpus kept getting in first. Try again.")

    def execute(self, *commands: Command) -> list[Any]:
        """Write a transaction that depends on nothing read. With no commands, it is a probe."""
        return self.write(lambda pipeline: self.commit(pipeline, commands))

    def remove(self, command: Command) -> None:
        """Send one command that removes something, even if memory or the disk is all but full.

        It is no transaction, since a full server refuses those.
        """
        self.check_disk(_REMOVAL_BYTES)
        self.write(lambda _: self.client.execute_command(*command))

    def commit(self, pipeline: Client, commands: Sequence[Command]) -> list[Any]:
        """The last step of an attempt: send the commands as one transaction."""
        size = sum(map(_size, commands))
        self._check_buffer(size)
        self.check_disk(_DISK_RESERVE + size)
        pipeline.multi()
        # A server that takes no writes refuses this, even if there is nothing else to write. Only
        # a real write makes WAIT cover an earlier try, which did land but was never confirmed.
        if self._replicas:
            pipeline.set(keys.PROBE, "")
        else:
            pipeline.setrange(keys.PROBE, 0, "")
        for command in commands:
            pipeline.execute_command(*command)
        with self.client.connection_pool.waiting_longer(size // _BYTES_PER_EXTRA_SECOND):
            replies: list[Any] = pipeline.execute()
        return replies[1:]

    def check_disk(self, needed: int = _DISK_RESERVE) -> None:
        if self._folder and shutil.disk_usage(self._folder).free < needed:
            raise Full(
                "Redis's disk is full, and nothing was written. "
                "Free some space, then send the request again."
            )

    def _replicated(self, attempt: Callable[[Client], T]) -> T:
        with self.client.connection_pool.pinned():
            with self.client.pipeline() as pipeline:
                result = attempt(pipeline)
            self._wait_for_replicas()
        return result

    def _wait_for_replicas(self) -> None:
        if not self._replicas:
            return
        confirmed = self.client.wait(self._replicas, math.ceil(1000 * self._patience))
        if confirmed < self._replicas:
            raise Unconfirmed(
                f"{confirmed} of Redis's replicas confirmed the write, and "
                f"NEXTLABEL_REDIS_REPLICAS is {self._replicas}. A failover could lose it, so send "
                "the request again."
            )

    def _check_buffer(self, size: int) -> None:
        """Redis hangs up, with no reason given, on a transaction that passes this limit."""
        if size < _SMALLEST_BUFFER:
            return
        name = "client-query-buffer-limit"
        with suppress(redis.ResponseError):  # hosted servers often hide CONFIG
            if size > (limit := int(self.client.config_get(name).get(name, size))):
                raise TooLarge(
                    f"The write takes {size:,} bytes, and Redis's {name} is {limit:,}. "
                    "Send it in parts, or raise that limit."
                )


def _size(command: Command) -> int:
    """In bytes, roughly."""
    texts = (each.encode() if isinstance(each, str) else each for each in command)
    return _ARGUMENT_BYTES * len(command) + sum(len(t) for t in texts if isinstance(t, bytes))
