"""Limits on a file that are checked a piece at a time, before it is unzipped or parsed.

Parsed, a short value takes over ten times its size, and gzip can shrink it a thousandfold.
"""

import codecs
import gzip
import io
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from nextlabel.errors import Malformed, TooLarge

MAX_ITEMS = 2_000_000  # in one list or cell
BYTES_A_VALUE = 10  # NEXTLABEL_MAX_BODY_MB allows a value, a cell or a line for each of these

_PIECE = 250_000
_DEEPEST = 40  # past this, JSON is refused for its nesting
_OPEN, _CLOSE = b"[]"
_AS_LISTS = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{},"'))

# What to count, and the bytes of the limit that each needs. No real data comes near these shares.
_COUNTED = [
    ("of `[` and `{`", b"[{", 2 * BYTES_A_VALUE),
    ("commas", b",", BYTES_A_VALUE),
    ("lines", b"\n", BYTES_A_VALUE),
    ("lines", b"\r", BYTES_A_VALUE),
]


def unzip(data: bytes, most_bytes: int, most_rows: int) -> bytes:
    """The file, unzipped if need be, once it is known to be within the limits."""
    # Gzip is known by its first bytes, which start no text, so no header has to say so.
    if not data.startswith(b"\x1f\x8b"):
        could_pass_a_limit = len(data) > min(MAX_ITEMS, most_bytes // (2 * BYTES_A_VALUE))
        if could_pass_a_limit:
            _check(partial(_pieces, io.BytesIO(data), most_bytes), most_bytes, most_rows)
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            size = _check(partial(_pieces, file, most_bytes), most_bytes, most_rows)
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise Malformed(f"The body is gzip, but damaged or cut short: {error}.") from None


def check_text(text: str, most_bytes: int, most_rows: int) -> None:
    """The same limits on values, for a file that has been decoded."""
    starts = range(0, len(text), _PIECE)
    _check(lambda: (text[at : at + _PIECE].encode() for at in starts), most_bytes, most_rows)


def check_together(files: list[bytes], most_bytes: int) -> None:
    """The members of an archive share the limits on values."""
    for what, signs, bytes_each in _COUNTED:
        if sum(file.count(sign) for file in files for sign in signs) > most_bytes // bytes_each:
            raise too_many(what, most_bytes, bytes_each)


def check_rows(rows: Iterable[object], most_rows: int) -> None:
    """Counts them without keeping any."""
    check_count(sum(1 for _ in islice(rows, most_rows + 1)), most_rows)


def check_count(n_rows: int, most_rows: int) -> None:
    if n_rows > most_rows:
        raise TooLarge(f"The rows are more than NEXTLABEL_MAX_DOCUMENTS, {most_rows:,}.")


def long_names() -> TooLarge:
    """A table has the names of its columns once, and each document's `meta` repeats them."""
    return TooLarge(
        "With the names of its columns kept in each row, the table passes "
        "NEXTLABEL_MAX_BODY_MB. Shorten them, or send it in parts."
    )


def too_many(what: str, most_bytes: int, bytes_each: int = BYTES_A_VALUE) -> TooLarge:
    return TooLarge(
        f"The body has more than {most_bytes // bytes_each:,} {what}, one for each {bytes_each} "
        "bytes of NEXTLABEL_MAX_BODY_MB. Send it in parts."
    )


def _pieces(file: io.BufferedIOBase, most_bytes: int) -> Iterator[bytes]:
    file.seek(0)
    while piece := file.read(_PIECE):
        if file.tell() > most_bytes:
            raise TooLarge(
                f"Unzipped, the body passes NEXTLABEL_MAX_BODY_MB, {most_bytes:,} bytes."
            )
        yield piece


def _check(pieces: Callable[[], Iterator[bytes]], most_bytes: int, most_rows: int) -> int:
    """The size of the file, which `pieces` reads from its start."""
    size = 0
    counts: Counter[bytes] = Counter()
    for piece in pieces():
        size += len(piece)
        for what, signs, bytes_each in _COUNTED:
            counts[signs] += sum(map(piece.count, signs))
            if counts[signs] > most_bytes // bytes_each:
                raise too_many(what, most_bytes, bytes_each)
    most_items = max(MAX_ITEMS, most_rows)
    if counts[b","] >= most_items:
        _check_lists(pieces(), most_items)
    return size


def _check_lists(pieces: Iterator[bytes], most_items: int) -> None:
    lists = Lists()
    for piece in _json_pieces(pieces):
        if lists.longest_after(piece) > most_items:
            raise TooLarge(
                f"A list or object in the body has more than the limit of {most_items:,} items, "
                "which only NEXTLABEL_MAX_DOCUMENTS can raise. Send it in parts."
            )


def _json_pieces(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """In UTF-8. There are none if the file does not start as a list or an object does."""
    first = next(pieces, b"")
    texts = codecs.iterdecode(chain([first], pieces), json.detect_encoding(first), "replace")
    start = next(filter(None, map(str.lstrip, texts)), "")
    if start.startswith(("[", "{")):
        yield from map(str.encode, chain([start], texts))


class Lists:
    """Measures the lists and objects of a JSON text, which it is given in pieces."""

    def __init__(self) -> None:
        self._backslash = b""  # one that ended the last piece, and escapes the start of the next
        self._is_in_string = False
        self._depth = 0
        self._commas = [0] * _DEEPEST  # at each depth, in the latest list
        self._longest = 0

    def longest_after(self, piece: bytes) -> int:
        """The most items that any has had so far. An empty one counts as having one."""
        signs = self._outside_strings(piece)
        opens = signs == _OPEN
        closes = signs == _CLOSE
        depths = self._depth + np.cumsum(opens.astype(np.int8) - closes, dtype=np.int32)
        self._depth += int(opens.sum() - closes.sum())
        for depth in range(min(depths.max(initial=0), _DEEPEST)):
            # At one depth, each bracket starts a list, and the commas that follow belong to it.
            is_start = opens[(depths == depth + 1) & ~closes]
            commas = np.diff(np.flatnonzero(is_start), prepend=-1, append=len(is_start)) - 1
            commas[0] += self._commas[depth]
            self._commas[depth] = int(commas[-1])
            self._longest = max(self._longest, int(commas.max()) + 1)
        return self._longest

    def _outside_strings(self, piece: bytes) -> np.ndarray:
        """Its commas and brackets, with braces as brackets."""
        piece = (self._backslash + piece).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._backslash = b"\\" if piece.endswith(b"\\") else b""
        signs = np.frombuffer(piece.translate(_AS_LISTS, _NOT_STRUCTURE), np.uint8)
        quotes = signs == ord('"')
        in_string = np.logical_xor.accumulate(quotes) ^ self._is_in_string
        self._is_in_string ^= bool(quotes.sum() % 2)
        outside: np.ndarray = signs[~in_string & ~quotes]
        return outside
