"""What can go wrong. Each message names the cause and, where there is one, the way out."""

from collections.abc import Iterable, Sequence
from itertools import islice


class Problem(Exception):
    status = 500
    retry_after: int | None = None  # seconds, where trying again can help

    def __init__(self, detail: str, fields: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(detail)
        self.fields = fields  # (where, what is wrong there)


class Malformed(Problem):
    status = 400


class Unauthorized(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422


class TooMany(Problem):
    status = 429


class Unavailable(Problem):
    status = 503
    retry_after = 2


class Full(Problem):
    status = 507
    retry_after = 30


class ClusterDown(Unavailable):
    pass


class ShardFailed(Unavailable):
    pass


class CannotStart(Problem):
    """A command was stopped by its settings or its machine."""


def quoted(value: str) -> str:
    """A caller's text, made short and printable enough for a message."""
    return repr(value if len(value) <= 60 else value[:60] + "…")


def listed(values: Iterable[str], most: int = 20) -> str:
    shown = [quoted(value) for value in islice(values, most + 1)]
    if len(shown) > most:
        shown[-1] = "…"
    return ", ".join(shown) or "none"
