"""An encoder for texts of any length, made from a model that reads one window of tokens.

A long text is cut into windows, and its vector is the mean of theirs, weighted by length. If there
are too many, windows are taken evenly from its start to its end.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from nextlabel.encoder_identity import Identity
from nextlabel.encoders.interface import EncoderError, explained
from nextlabel.errors import quoted
from nextlabel.learning.arrays import Floats, unit_rows

T = TypeVar("T")

_TOKENS_READ = 4096  # of one text
_FEWEST_WINDOWS = 4  # that are read of a long text, however wide they are
_EXCERPT_CHARACTERS = 8  # for each token of a window: more than ordinary text has
_FILL = 0.95  # of a window that a cut aims for, since tokens are not spread evenly
_TEXTS_AT_ONCE = 2000  # whose windows are held and sorted together
_SPACE = re.compile(r"\s")


class Window(NamedTuple):
    text: str  # with the prefix
    tokens: int  # with the prefix's and the special ones


class Runner(Protocol):
    """One way of running a model."""

    def count_tokens(self, texts: list[str]) -> list[int]: ...

    def embed(self, windows: Sequence[Window]) -> Floats:
        """(windows, dimensions). They come shortest first."""


class WindowedEncoder:
    def __init__(self, identity: Identity, runner: Runner) -> None:
        self.identity = identity
        self._runner = runner
        [self._overhead] = runner.count_tokens([identity.prefix])
        self._room = identity.window - self._overhead
        if self._room < identity.window / 4:
            raise EncoderError(f"Its prefix leaves too little of a window of {identity.window}.")

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = np.zeros((len(texts), self.identity.dimensions), np.float32)
        with explained(f"The model {quoted(self.identity.name)} failed"):
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                part = slice(start, start + _TEXTS_AT_ONCE)
                vectors[part] = self._encode(texts[part])
        return vectors

    def _encode(self, texts: Sequence[str]) -> Floats:
        windows_of_texts = self._windows(texts)
        distinct = dict.fromkeys(window for windows in windows_of_texts for window in windows)
        shortest_first = sorted(distinct, key=lambda window: window.tokens)
        vector_of = dict(zip(shortest_first, embed(self._runner, shortest_first), strict=True))
        sums = [
            sum(max(1, window.tokens - self._overhead) * vector_of[window] for window in windows)
            for windows in windows_of_texts
        ]
        return unit_rows(np.array(sums))

    def _windows(self, texts: Sequence[str]) -> list[list[Window]]:
        excerpts_of_texts = [self._excerpts(text) for text in texts]
        measured = iter(self._measure([each for some in excerpts_of_texts for each in some]))
        windows_of_texts = []
        for excerpts in excerpts_of_texts:
            windows = [window for _ in excerpts for window in self._fitted(next(measured))]
            windows_of_texts.append(_spread(windows, self.identity.max_windows))
        return windows_of_texts

    def _excerpts(self, text: str) -> list[str]:
        """The whole text, unless it is so long that most of it need not even be tokenised."""
        parts = len(text) // (_EXCERPT_CHARACTERS * self.identity.window)
        if parts <= self.identity.max_windows:
            return [text]
        return _spread(cut(text, parts), self.identity.max_windows)

    def _measure(self, texts: list[str]) -> list[Window]:
        # A tokenizer refuses half of a surrogate pair.
        prefixed = [self.identity.prefix + text.encode(errors="replace").decode() for text in texts]
        return list(map(Window, prefixed, self._runner.count_tokens(prefixed)))

    def _fitted(self, window: Window) -> list[Window]:
        text = window.text.removeprefix(self.identity.prefix)
        if window.tokens <= self.identity.window or len(text) < 2:
            return [window]
        parts = math.ceil((window.tokens - self._overhead) / (_FILL * self._room))
        pieces = self._measure(cut(text, min(parts, len(text))))
        return [fitted for piece in pieces for fitted in self._fitted(piece)]


def embed(runner: Runner, windows: Sequence[Window]) -> Floats:
    """(windows, dimensions), with rows of length 1."""
    vectors = runner.embed(windows)
    if not np.isfinite(vectors).all():
        raise EncoderError("It gave a vector that is not all numbers.")
    return unit_rows(vectors)


def max_windows(window: int) -> int:
    """How many windows of this many tokens are read of one text."""
    return max(_FEWEST_WINDOWS, _TOKENS_READ // window)


def estimate_tokens(texts: list[str]) -> list[int]:
    """For a model whose tokenizer is not at hand.

    A token is about four characters of English, or one of Chinese, which takes three bytes.
    """
    estimates = []
    for text in texts:
        ascii_bytes = len(text.encode("ascii", errors="ignore"))
        other_bytes = len(text.encode()) - ascii_bytes
        estimates.append(math.ceil(ascii_bytes / 4 + other_bytes / 3))
    return estimates


def cut(text: str, parts: int) -> list[str]:
    """Pieces of about the same length, cut before a space where there is one near."""
    reach = min(30, len(text) // parts // 2)
    cuts = []
    for part in range(1, parts):
        position = len(text) * part // parts
        space = _SPACE.search(text, position, position + reach)
        cuts.append(space.start() if space else position)
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def batches(windows: Sequence[Window], most_tokens: int) -> Iterator[list[str]]:
    """The texts of windows that come shortest first, in runs of `most_tokens` once padded."""
    batch: list[str] = []
    for window in windows:
        if batch and (len(batch) + 1) * window.tokens > most_tokens:
            yield batch
            batch = []
        batch.append(window.text)
    if batch:
        yield batch


def _spread(items: list[T], most: int) -> list[T]:
    """At most so many, evenly spaced from the first to the last."""
    if len(items) <= most:
        return items
    return [items[round(position)] for position in np.linspace(0, len(items) - 1, most)]
