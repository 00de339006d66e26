"""A tool's export, once it is rows like any other file's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nextlabel.formats.sources import Source

Row = dict[str, Any]

# Added to `asked` if the caller names a column for each class, which a dialect then leaves alone.
CLASS_COLUMNS = {"label": "", "class_columns": ""}


@dataclass(frozen=True)
class Plain:
    source: Source
    asked: Mapping[str, str]
    settled: list[Row] | None = None  # for each row, fields that are not in its columns
    used: Mapping[str, str] = field(default_factory=dict)  # where those came from
    text_columns: Sequence[str] = ()  # to join, if the caller names none and none is `text`
    is_verbatim: bool = False
    teachers: list[Row] | None = None  # for each row, the answer of each teacher


def voted(
    source: Source, rows: list[Row], asked: Mapping[str, str], votes: list[Row], label: str | None
) -> Plain:
    """Rows whose labels are settled, unless the caller wants none."""
    plain = Plain(replace(source, rows=rows), {**asked, "label": ""})
    if label and asked.get("label") != "":
        return replace(plain, settled=votes, used={"label": label})
    return plain
