"""What can go wrong. Each message names the cause and, where there is one, the way out.

A `kind` is what programs test, as the end of a reply's `type`. It never changes, and
docs/reference/errors.md lists each.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Self


class Problem(Exception):
    kind = "internal-error"
    status = 500
    retry_after: int | None = None  # seconds, where trying again can help

    def __init__(self, detail: str, fields: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(detail)
        self.fields = fields  # (where, what is wrong there)

    def at(self, place: str) -> Self:
        """The same problem, with where it is in the input."""
        self.args = (f"{place}: {self}",)
        return self


class Malformed(Problem):
    kind = "malformed"
    status = 400


class Unauthorized(Problem):
    kind = "missing-key"
    status = 401


class UnknownKey(Unauthorized):
    kind = "unknown-key"


class Forbidden(Problem):
    kind = "forbidden"
    status = 403


class WrongRole(Forbidden):
    kind = "wrong-role"


class CorpusForbidden(Forbidden):
    kind = "corpus-forbidden"


class NotFound(Problem):
    kind = "not-found"
    status = 404


class UnknownCorpus(NotFound):
    kind = "unknown-corpus"


class UnknownTeacher(NotFound):
    kind = "unknown-teacher"


class WrongMethod(Problem):
    kind = "wrong-method"
    status = 405


class Conflict(Problem):
    kind = "conflict"
    status = 409


class NameTaken(Conflict):
    kind = "name-taken"


class IdTaken(Conflict):
    kind = "id-taken"


class ClassInUse(Conflict):
    kind = "class-in-use"


class RowsDisagree(Conflict):
    kind = "rows-disagree"


class BuildFailed(Conflict):
    kind = "build-failed"


class EncoderChanged(Conflict):
    kind = "encoder-changed"


class NewerFormat(Conflict):
    kind = "newer-format"


class TooLarge(Problem):
    kind = "too-large"
    status = 413


class Invalid(Problem):
    kind = "invalid"
    status = 422


class RepeatedParameter(Invalid):
    kind = "repeated-parameter"


class AmbiguousCorpus(Invalid):
    kind = "ambiguous-corpus"


class UnknownClass(Invalid):
    kind = "unknown-class"


class UnknownDocument(Invalid):
    kind = "unknown-document"


class UnknownAnnotator(Invalid):
    kind = "unknown-annotator"


class UnknownField(Invalid):
    kind = "unknown-field"


class UnclearColumn(Invalid):
    kind = "unclear-column"


class BrokenRule(Invalid):
    kind = "broken-rule"


class TooMany(Problem):
    kind = "rate-limited"
    status = 429


class Unavailable(Problem):
    kind = "unavailable"
    status = 503
    retry_after = 2


class Busy(Unavailable):
    kind = "busy"


class NotReady(Unavailable):
    kind = "not-ready"


class RedisDown(Unavailable):
    kind = "redis-unavailable"


class Unconfirmed(Unavailable):
    kind = "unconfirmed-write"


class ClusterDown(Unavailable):
    kind = "cluster-unavailable"


class ShardFailed(Unavailable):
    kind = "shard-failed"


class Full(Problem):
    kind = "storage-full"
    status = 507
    retry_after = 30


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
