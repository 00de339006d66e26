"""A corpus as one file of gzipped JSON Lines. docs/reference/backup-file.md describes it."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any, Literal

import msgspec

from nextlabel.errors import Conflict, Malformed

FORMAT = 1


class _Line(msgspec.Struct, tag_field="type", tag=str.lower, kw_only=True):
    pass


class Rule(msgspec.Struct):
    cause: str
    effect: str
    implies: bool


class Corpus(_Line, kw_only=True):
    format: int = FORMAT
    name: str
    created: float
    origin: str
    example: bool
    preset: Literal["default", "paper"]
    settings: dict[str, Any]
    classes: list[str]
    descriptions: dict[str, str]
    aliases: dict[str, str]
    open_classes: bool
    multi_label: bool
    rules: list[Rule]
    embeddings: str | None
    dimensions: int | None
    lexicon: Literal["vader"] | None
    polarity: dict[Literal["positive", "negative"], str] | None
    round: int
    round_labels: str
    round_classes: list[str]


class Vote(msgspec.Struct):
    annotator: str
    classes: list[str] | None
    seconds: float | None
    time: float
    final: bool
    source: str | None


class Document(_Line):
    id: str
    text: str
    selectable: bool
    audit: bool
    meta: dict[str, Any] | None
    vector: list[float] | None
    uploaded: list[Vote]
    votes: list[Vote]


class Word(_Line):
    word: str
    classes: list[str]


class Carried(_Line):
    word: str
    probabilities: list[float]


class End(_Line):
    lines: int  # before this one


Line = Corpus | Document | Word | Carried


def write(file: IO[bytes], lines: Iterable[Line]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file) as zipped:
        written = 0
        for line in lines:
            zipped.write(msgspec.json.encode(line) + b"\n")
            written += 1
        zipped.write(msgspec.json.encode(End(written)) + b"\n")


def read(file: IO[bytes]) -> tuple[Corpus, list[Line]]:
    """The whole file, or else an error: part of a backup is never returned."""
    try:
        with gzip.GzipFile(fileobj=file) as zipped:
            lines = list(_decode(zipped))
    except (OSError, EOFError, zlib.error) as error:
        raise Malformed(f"The backup is not gzip, or is damaged or cut short: {error}.") from None
    match lines:
        case [Corpus() as corpus, *rest, End(lines=count)] if count == 1 + len(rest):
            return corpus, [line for line in rest if not isinstance(line, End)]
    raise Malformed("The backup is incomplete: its last line does not count those before it.")


def _decode(lines: Iterable[bytes]) -> Iterator[Line | End]:
    decoder = msgspec.json.Decoder(Line | End)
    for number, line in enumerate(lines, 1):
        try:
            if number == 1:
                _check_format(line)
            if line.strip():
                yield decoder.decode(line)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise Malformed(f"Line {number} is not from a nextlabel backup: {error}.") from None


class _Versioned(msgspec.Struct):
    format: int


def _check_format(first_line: bytes) -> None:
    if (found := msgspec.json.decode(first_line, type=_Versioned).format) > FORMAT:
        raise Conflict(
            f"The backup is in format {found}, and this nextlabel reads formats up to {FORMAT}. "
            "Upgrade nextlabel."
        )
