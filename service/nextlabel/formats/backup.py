"""A corpus as one file of gzipped JSON Lines. docs/reference/backup-file.md describes it."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Annotated, Any, Literal

import msgspec

from nextlabel.errors import Conflict, Malformed

FORMAT = 2  # the latest. A file has the earliest format that holds all of it
_PART_BYTES = 250_000


class _Line(msgspec.Struct, tag_field="type", tag=str.lower, kw_only=True):
    pass


class Rule(msgspec.Struct):
    cause: str
    effect: str
    implies: bool


class Goal(msgspec.Struct):
    kind: Literal["classify", "detect", "find", "complete"]
    target: str | None
    level: Annotated[float, msgspec.Meta(gt=0, le=1)] | None


class Corpus(_Line, kw_only=True, omit_defaults=True):
    format: int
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
    encoders: list[dict[str, Any]] = []  # from format 2 on
    dimensions: int | None
    lexicon: Literal["vader"] | None
    polarity: dict[Literal["positive", "negative"], str] | None
    round: int
    round_labels: str
    round_classes: list[str]
    teachers: list[str] = []  # this and the rest are from format 2 on
    goal: Goal | None = None
    favoured: list[str] = []


class Vote(msgspec.Struct, omit_defaults=True):
    annotator: str
    classes: list[str] | None
    seconds: float | None
    time: float
    final: bool
    source: str | None
    dated: bool = False
    comment: str | None = None  # from format 2 on


Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Answer(msgspec.Struct, omit_defaults=True):
    """A teacher's. It has `classes` or `probabilities`."""

    classes: list[str] | None = None
    confidence: Probability | None = None
    probabilities: dict[str, Probability] | None = None


class Document(_Line, omit_defaults=True):
    id: str
    text: str
    selectable: bool
    audit: bool
    meta: dict[str, Any] | None
    vector: list[float] | None
    uploaded: list[Vote]
    votes: list[Vote]
    retractions: list[Vote] = []
    teachers: dict[str, Answer] = {}
    audit_reach: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None
    offered: float | None = None
    filtered_audit: bool = False


class Word(_Line):
    word: str
    classes: list[str]


class Carried(_Line):
    word: str
    probabilities: list[float]


class End(_Line):
    lines: int  # before this one


Line = Corpus | Document | Word | Carried
_decoder = msgspec.json.Decoder(Line | End)


def write(file: IO[bytes], lines: Iterable[Line]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file) as zipped:
        written = 0
        for line in lines:
            zipped.write(msgspec.json.encode(line) + b"\n")
            written += 1
        zipped.write(msgspec.json.encode(End(written)) + b"\n")


def read(file: IO[bytes]) -> tuple[Corpus, Iterator[list[Line]]]:
    """The first line, and the rest in small parts. The file is whole only if they all come."""
    parts = _parts(file)
    match next(parts):
        case [Corpus() as corpus, *rest]:
            return corpus, chain([rest], parts)
    raise Malformed("The backup is incomplete: its first line does not describe a corpus.")


def _parts(file: IO[bytes]) -> Iterator[list[Line]]:
    count = 0
    last: Line | End | None = None
    for part in _unzipped(file):
        lines = [_decode(number, line) for number, line in part if line.strip()]
        yield [line for line in lines if not isinstance(line, End)]
        count += len(lines)
        last = lines[-1] if lines else last
    if last != End(count - 1):
        raise Malformed("The backup is incomplete: its last line does not count those before it.")


def _unzipped(file: IO[bytes]) -> Iterator[Iterable[tuple[int, bytes]]]:
    """Parts of numbered lines."""
    number = 1
    try:
        with gzip.GzipFile(fileobj=file) as zipped:
            while lines := zipped.readlines(_PART_BYTES):
                yield enumerate(lines, number)
                number += len(lines)
    except (OSError, EOFError, zlib.error) as error:
        raise Malformed(f"The backup is not gzip, or is damaged or cut short: {error}.") from None


def _decode(number: int, line: bytes) -> Line | End:
    try:
        if number == 1:
            _check_format(line)
        decoded: Line | End = _decoder.decode(line)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Malformed(f"Line {number} is not from a nextlabel backup: {error}.") from None
    return decoded


class _Versioned(msgspec.Struct):
    format: int


def _check_format(first_line: bytes) -> None:
    if (found := msgspec.json.decode(first_line, type=_Versioned).format) > FORMAT:
        raise Conflict(
            f"The backup is in format {found}, and this nextlabel reads formats up to {FORMAT}. "
            "Upgrade nextlabel."
        )
