"""What the rest of the service sees of an encoder, however it is run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from nextlabel.encoder_identity import Identity
from nextlabel.errors import EncoderChanged, Invalid, Problem, Unavailable
from nextlabel.learning.arrays import Floats


class Encoder(Protocol):
    identity: Identity

    def encode(self, texts: Sequence[str]) -> Floats:
        """(texts, dimensions), with rows of length 1."""


class EncoderError(Problem):
    """A model cannot be loaded or run. It is transient if a server or the hub is down."""

    def __init__(self, detail: str, *, is_transient: bool = False) -> None:
        super().__init__(detail)
        self.is_transient = is_transient
        self.kind = "encoder-unavailable" if is_transient else "encoder-failed"
        self.status = Unavailable.status if is_transient else Invalid.status
        self.retry_after = Unavailable.retry_after if is_transient else None


class Unsupported(EncoderError):
    """One runtime cannot run the model as it is meant to be run. Another may."""


class Changed(EncoderError):
    """The name no longer stands for the model that was recorded."""

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.kind = EncoderChanged.kind
        self.status = EncoderChanged.status


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turn any exception into an EncoderError that begins with `failure`.

    The libraries that read and run models share no base class, and some raise plain Exception.
    """
    try:
        yield
    except EncoderError as error:
        error.args = (f"{failure}: {error}",)
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300].rstrip(".")
        raise EncoderError(f"{failure}: {type(error).__name__}: {reason}.") from error
