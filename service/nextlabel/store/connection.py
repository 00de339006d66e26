"""Connecting to a Redis protocol server, and what its failures mean to a caller."""

from typing import Any, TypeAlias

import redis

from nextlabel.errors import CannotStart, Full, Problem, Unavailable

# redis-py types each reply as a union of everything that any command and client can return.
Client: TypeAlias = Any
Failure = redis.RedisError
Outage = redis.ConnectionError, redis.TimeoutError
OutOfMemory = redis.OutOfMemoryError

CHUNK = 5000  # fields in one command: few enough that the server soon gets to other clients


def connect(url: str, timeout: float) -> Client:
    try:
        return redis.Redis.from_url(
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


def explain(failure: Failure) -> Problem:
    """The server's own message is left out: it can quote a command, and so a text."""
    if isinstance(failure, OutOfMemory):
        return Full(
            "Redis is out of memory, and nothing was written. "
            "Raise its maxmemory or delete a corpus, then send the request again."
        )
    if "MISCONF" in str(failure):
        return Full("Redis cannot write to its disk, and nothing was written. Is the disk full?")
    if isinstance(failure, redis.AuthenticationError):
        return Unavailable("Redis refused the user name or password in its URL.")
    return Unavailable(
        f"Redis is not serving requests ({type(failure).__name__}). Send the request again: "
        "a write took effect whole or not at all, and is safe to repeat."
    )
