"""Connecting to a Redis protocol server, and what its failures mean to a caller."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import redis

from nextlabel.errors import CannotStart, Full, Problem, RedisDown

# redis-py types each reply as a union of everything that any command and client can return.
Client: TypeAlias = Any
Failure = redis.RedisError
Outage = redis.ConnectionError, redis.TimeoutError
OutOfMemory = redis.OutOfMemoryError

CHUNK = 5000  # fields in one command: few enough that the server soon gets to other clients


class Demoted(redis.ConnectionError):
    """The server is a replica, as the old primary is after a failover."""


class Pool(redis.ConnectionPool):
    """Connections that leave a server once it has become a replica."""

    def __init__(self, connection_class: Any = redis.Connection, **options: Any) -> None:
        pool = self

        class Connection(connection_class):  # type: ignore[misc]
            def read_response(self, *arguments: Any, **options: Any) -> Any:
                if extra := vars(pool._thread).get("extra_seconds"):
                    options["timeout"] = self.socket_timeout + extra
                try:
                    return super().read_response(*arguments, **options)
                except redis.ReadOnlyError:
                    self.disconnect()
                    pool.disconnect(inuse_connections=False)
                    raise Demoted("The server is a read-only replica.") from None

        super().__init__(connection_class=Connection, **options)
        self._thread = threading.local()

    @contextmanager
    def pinned(self) -> Iterator[None]:
        """Send all of this thread's commands down one connection, and so to one server."""
        self._thread.connection = self.get_connection()
        try:
            yield
        finally:
            super().release(vars(self._thread).pop("connection"))

    @contextmanager
    def waiting_longer(self, seconds: float) -> Iterator[None]:
        """Add to the time that this thread waits for each reply."""
        self._thread.extra_seconds = seconds
        try:
            yield
        finally:
            del self._thread.extra_seconds

    def get_connection(self, *arguments: Any, **options: Any) -> Any:
        return vars(self._thread).get("connection") or super().get_connection()

    def release(self, connection: Any) -> None:
        if connection is not vars(self._thread).get("connection"):
            super().release(connection)


class _Client(redis.Redis):
    def execute_command(self, *command: Any, **options: Any) -> Any:
        """A replica has done nothing with a write, so that is sent again on a new connection."""
        send: Callable[..., Any] = super().execute_command
        try:
            return send(*command, **options)
        except Demoted:
            return send(*command, **options)


def connect(url: str, timeout: float) -> Client:
    try:
        pool = Pool.from_url(
            url,
            protocol=2,
            max_connections=1000,
            socket_timeout=timeout,
            socket_connect_timeout=timeout,
        )
    except ValueError:
        # The URL can hold a password, so it is not repeated.
        raise CannotStart(
            "A Redis URL must look like redis://host:6379/0, rediss://… or unix:///path."
        ) from None
    return _Client.from_pool(pool)


def explain(failure: Failure) -> Problem:
    """The server's own message is left out: it can quote a command, and so a text."""
    if isinstance(failure, OutOfMemory):
        return Full(
            "Redis is out of memory, and nothing was written. "
            "Raise its maxmemory or delete a corpus, then send the request again."
        )
    if "MISCONF" in str(failure):
        return Full("Redis cannot write to its disk, and nothing was written. Is the disk full?")
    if isinstance(failure, Demoted):
        return RedisDown(
            "Redis is a read-only replica, and nothing was written. Send the request again. "
            "If this lasts, point the Redis URL at the primary."
        )
    if isinstance(failure, redis.AuthenticationError):
        return RedisDown("Redis refused the user name or password in its URL.")
    return RedisDown(
        f"Redis is not serving requests ({type(failure).__name__}). Send the request again: "
        "a write took effect whole or not at all, and is safe to repeat."
    )
