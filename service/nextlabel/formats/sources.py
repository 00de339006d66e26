"""What a reader is told about a file, and what it finds there."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from nextlabel.errors import Invalid
from nextlabel.unicode import nfkc

MAX_HEADER_ROW = 1000
_SPELT = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class Hints:
    """What the caller says of a file. Each is needed only where the file is ambiguous."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by field; empty for none
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool = True
    sheet: str | None = None
    header_row: int | None = None
    declared: Sequence[str] = ()  # its name and media type, which are often wrong

    def __post_init__(self) -> None:
        if self.delimiter is not None:
            delimiter = _SPELT.get(self.delimiter, self.delimiter)
            object.__setattr__(self, "delimiter", delimiter)
            if len(delimiter) != 1 or delimiter in '"\r\n\0 ':
                raise Invalid(
                    "delimiter: Give one character, other than a quote or a space, or tab."
                )


@dataclass(frozen=True)
class Target:
    """What the file is read for."""

    kind: str  # "documents", "labels" or "answers"
    most_rows: int
    most_bytes: int
    multi_label: bool | None = None  # None if that is for the file to show
    classes: Sequence[str] = ()
    former_names: Sequence[str] = ()  # of the classes

    @cached_property
    def spellings(self) -> set[str]:
        return set(map(loose, [*self.classes, *self.former_names]))

    def keys(self, hints: Hints) -> list[str]:
        """The columns of which a header must have one."""
        fields = ["text"] if self.kind == "documents" else ["text", "id"]
        return [hints.columns.get(each, each) for each in fields]


@dataclass(frozen=True)
class FileReport:
    """How a file was read, for the reply."""

    format: str
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    ignored_columns: Sequence[int] = ()
    tool: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class Source:
    rows: list[Any]
    numbers: Sequence[int]  # of each row, as its place is written
    place: str  # such as "line {}"
    report: FileReport

    @property
    def is_table(self) -> bool:
        return self.report.header_row is not None

    def where(self, position: int) -> str:
        return self.place.format(self.numbers[position])

    def noting(self, *notes: str | None) -> Self:
        """With these sentences added to the reply's `note`."""
        note = " ".join(filter(None, [self.report.note, *notes]))
        return replace(self, report=replace(self.report, note=note or None))


def joined(parts: Iterable[str | None]) -> str:
    """One text from several, such as a title and an abstract."""
    return "\n\n".join(part.strip() for part in parts if part and not part.isspace())


def loose(name: str) -> str:
    """A name in the form in which it is compared: whatever its case, spacing and Unicode form."""
    return " ".join(nfkc(name).replace("\ufeff", "").split()).casefold()
