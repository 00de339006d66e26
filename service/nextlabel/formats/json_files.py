"""JSON and JSON Lines, plain or gzipped."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any

import msgspec

from nextlabel.errors import Malformed, TooLarge, quoted

MAX_NESTING = 32


def unzip(data: bytes, limit: int) -> bytes:
    """Gzip is known by its first bytes, which start no text, so no header has to say so."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            # Seeking measures it without keeping it, so a small body cannot claim much memory.
            if (size := file.seek(limit + 1)) > limit:
                raise TooLarge(f"Unzipped, the body passes NEXTLABEL_MAX_BODY_MB, {limit:,} bytes.")
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise Malformed(f"The body is gzip, but damaged or cut short: {error}.") from None


class _TextOnly(json.JSONDecoder):
    """With this, `json.loads` decodes UTF-8, UTF-16 or UTF-32, and leaves the text unparsed."""

    def decode(self, s: str, *args: Any) -> str:
        return s


def decode(data: bytes, encoding: str | None = None) -> str:
    try:
        text: str = data.decode(encoding) if encoding else json.loads(data, cls=_TextOnly)
        return text.removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        encoding = encoding or error.encoding
        line = data.count(b"\n", 0, error.start) + 1
        raise Malformed(
            f"Line {line} is not {encoding} text. Save it as UTF-8 or, when uploading a file, "
            "name the right `encoding`."
        ) from None
    except (LookupError, ValueError):
        raise Malformed(
            f"encoding: {quoted(str(encoding))} is not a known text encoding."
        ) from None


def parse(text: str, where: str = "The body") -> Any:
    """Unlike the standard library's parser, this refuses NaN and halves of surrogate pairs."""
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        raise Malformed(f"{where} is nested far past the limit of {MAX_NESTING} levels.") from None
    except UnicodeError:
        raise Malformed(f"{where} is not valid Unicode text. Save it as UTF-8.") from None
    except msgspec.DecodeError as error:
        reason = str(error).removeprefix("JSON is malformed: ")
        if reason.startswith("trailing"):  # curl -d drops a file's line breaks
            reason += ". JSON Lines has one value a line; with curl, use --data-binary, not -d"
        raise Malformed(f"{where} is not valid JSON: {reason}.") from None


def values(text: str) -> Iterator[tuple[int, Any]]:
    """Each value, with its line number: one for a JSON file, and one per line for JSON Lines."""
    try:
        return iter([(1, parse(text))])
    except Malformed:
        if re.match(r"\s*(\[|[^\r\n]*[{\[,][ \t]*[\r\n])", text):  # one value, and a broken one
            raise
    # Unlike str.splitlines, this leaves alone the separators that a JSON string may hold.
    lines = enumerate(io.StringIO(text, newline=None), 1)
    return ((number, parse(line, f"Line {number}")) for number, line in lines if line.strip())
