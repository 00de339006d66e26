"""What a reader is told about a file, and what it finds there."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self
from urllib.parse import quote

from nextlabel.errors import Invalid
from nextlabel.unicode import nfkc

MAX_HEADER_ROW = 1000
_SPELT = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class Hints:
    """What the caller says of a file. Each is needed only where the file is ambiguous."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by field; empty for none
    several: Mapping[str, Sequence[str]] = field(default_factory=dict)  # if it names more than one
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool = True
    backslashes: bool | None = None
    sheet: str | None = None
    member: str | None = None
    header_row: int | None = None  # 0 if there is none
    missing: Sequence[str] | None = None
    annotator: str | None = None
    declared: Sequence[str] = ()  # its name and media type, which are often wrong

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """From those of a query. Each column's is a name, or a list of names."""
        columns, several, rest = {}, {}, {}
        for parameter, value in parameters.items():
            if not parameter.endswith("_column"):
                rest[parameter] = value
                continue
            names = [value] if isinstance(value, str) else list(dict.fromkeys(value))
            own_field = parameter.removesuffix("_column")
            if len(names) > 1:
                if "" in names:
                    raise Invalid(f"{parameter}: An empty name cannot go with others.")
                several[own_field] = names
            if names:
                columns[own_field] = names[0]
        return cls(columns, several, **rest)

    def __post_init__(self) -> None:
        if self.delimiter is not None:
            delimiter = _SPELT.get(self.delimiter, self.delimiter)
            object.__setattr__(self, "delimiter", delimiter)
            if (
                len(delimiter) != 1
                or delimiter in '"\r\n\0 '
                or (delimiter == "\\" and self.backslashes)
            ):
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
    annotators: Callable[[], Iterable[str]] = tuple  # gives those who have labels in the corpus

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
    members: int | None = None  # of an archive, that were read
    tool: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class Source:
    rows: list[Any]
    numbers: Sequence[int | str]  # of each row, as its place is written
    place: str  # such as "line {}"
    report: FileReport
    marks_missing: bool = False  # whether its missing values are known, so that NA is a text

    def names(self) -> dict[str, None]:
        """Of all the columns."""
        return dict.fromkeys(chain.from_iterable(self.rows))

    @property
    def is_table(self) -> bool:
        return self.report.header_row is not None

    def where(self, position: int) -> str:
        return self.place.format(self.numbers[position])

    def reporting(self, **fields: Any) -> Self:
        """With these fields of its report changed."""
        return replace(self, report=replace(self.report, **fields))

    def noting(self, *notes: str | None) -> Self:
        """With these sentences added to the reply's `note`."""
        note = " ".join(filter(None, [self.report.note, *notes]))
        return self.reporting(note=note or None)


def joined(parts: Iterable[str | None]) -> str:
    """One text from several, such as a title and an abstract."""
    return "\n\n".join(part.strip() for part in parts if part and not part.isspace())


def suggestion(*parameters: tuple[str, str]) -> str:
    """For a message: as it would be added to a URL."""

    def encoded(value: str) -> str:
        return "".join(c if c.isalnum() else quote(c, safe="") for c in value)

    return "`" + "&".join(f"{name}={encoded(value)}" for name, value in parameters) + "`"


def loose(name: str) -> str:
    """A name in the form in which it is compared: whatever its case, spacing and Unicode form."""
    return " ".join(nfkc(name).replace("\ufeff", "").split()).casefold()
