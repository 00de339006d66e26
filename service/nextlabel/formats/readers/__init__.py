"""A file's bytes into rows. `choosing` tells which reader a file needs.

Tables, JSON and plain text have no sure mark, and are told apart there. Every other format is an
entry here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from nextlabel.formats.readers import fasttext, parquet, pubmed, ris
from nextlabel.formats.sources import Hints, Source, Target

Content = TypeVar("Content", bytes, str)


@dataclass(frozen=True)
class Reader(Generic[Content]):
    recognises: Callable[[Content], bool]  # from the file's start
    read: Callable[[Content, Hints, Target], Source]


def _read_workbook(data: bytes, hints: Hints, target: Target) -> Source:
    from nextlabel.formats.readers import workbooks  # openpyxl is slow to import

    return workbooks.read(data, hints, target)


# By the name that `format` takes. A reader of text is given it decoded.
BINARY: dict[str, Reader[bytes]] = {
    "xlsx": Reader(lambda data: data.startswith(b"PK\x03\x04"), _read_workbook),
    "parquet": Reader(parquet.recognises, parquet.read),
}
TEXTUAL: dict[str, Reader[str]] = {
    "ris": Reader(ris.recognises, ris.read),
    "pubmed": Reader(pubmed.recognises, pubmed.read),
    "fasttext": Reader(fasttext.recognises, fasttext.read),
}

FORMATS = "csv", "tsv", "json", "jsonl", "text", *BINARY, *TEXTUAL
