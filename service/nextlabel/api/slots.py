"""How many requests a process works on at a time, and how keys share that number."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from nextlabel.errors import Busy, Unavailable

MAX_REQUESTS = 32  # that a lane works on at a time
MAX_WAITING = 128  # in a lane. Each holds a thread, and the health checks need some to be left


class Slots:
    """A semaphore of which a key can hold three quarters of what the other keys leave."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held: Counter[str | None] = Counter()
        self._changed = threading.Condition()

    @contextmanager
    def hold(self, key: str | None, wait: float) -> Iterator[None]:
        with self._changed:
            if not self._changed.wait_for(lambda: self._has_room(key), wait):
                raise self._refusal(key)
            self._held[key] += 1
        try:
            yield
        finally:
            with self._changed:
                self._held -= Counter([key])  # which also forgets a key that holds none
                self._changed.notify_all()

    def _has_room(self, key: str | None) -> bool:
        free = self._size - self._held.total()
        return self._held[key] < 3 * free

    def _refusal(self, key: str | None) -> Unavailable:
        if self._held[key]:
            return Busy(
                "This replica is busy, and your key has reached its limit of requests at a time."
            )
        return Busy("This replica is busy with other requests.")


class Lane:
    """Slots for one kind of request, and a bounded number of places to wait for them."""

    def __init__(self) -> None:
        self._places = Slots(MAX_REQUESTS + MAX_WAITING)
        self._working = Slots(MAX_REQUESTS)

    @contextmanager
    def enter(self, key: str | None, wait: float) -> Iterator[None]:
        with self._places.hold(key, wait=0), self._working.hold(key, wait):
            yield
