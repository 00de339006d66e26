"""Excel's xlsx. Cells become the text that Excel would save in a CSV file."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from functools import partial
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape

from nextlabel.errors import Invalid, Malformed, Problem, TooLarge, listed, quoted
from nextlabel.formats.readers import tables
from nextlabel.formats.readers.tables import Cells
from nextlabel.formats.sources import FileReport, Hints, Source, Target, loose

_MOST_ROWS, _MOST_COLUMNS = 2**20, 1000  # the first is Excel's own
_MOST_PASSES = 10  # over the file. Three are needed: for a sheet's size, its header and its rows
# As pandas and openpyxl write one, even for a text that starts with "=".
_UNCALCULATED = re.compile(rb'<c r="(\w{1,10})"(?: s="\d++")?><f>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')

warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions that it skips


class _File(io.BytesIO):
    """Stops a workbook in which thousands of sheets are one part, that would be read for each."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._left = _MOST_PASSES * len(data)

    def read(self, size: int | None = -1, /) -> bytes:
        piece = super().read(size)
        self._left -= len(piece)
        if self._left < 0:
            raise Malformed("The workbook uses the same part again and again. Save it again.")
        return piece


class _Reader:
    """Reads sheets, and counts their characters: any number of cells can share one string."""

    def __init__(self, most_characters: int) -> None:
        self._left = most_characters

    def rows(self, sheet: Any) -> Iterator[Cells]:
        sheet.reset_dimensions()  # some programs record them wrongly
        # openpyxl would pad a row out to its last cell, even an empty one in column 16,384. It has
        # no hook for this: see tests/test_private_parts.py.
        sheet._get_row = partial(_filled_cells, sheet)
        return map(self._texts, islice(sheet.iter_rows(), _MOST_ROWS))

    def _texts(self, cells: list[ReadOnlyCell]) -> Cells:
        width = max((cell.column for cell in cells), default=0)
        if width > _MOST_COLUMNS:
            raise TooLarge(f"The sheet has more than the limit of {_MOST_COLUMNS:,} columns.")
        texts = [""] * width
        for cell in cells:
            texts[cell.column - 1] = text = _text(cell)
            self._left -= len(text)
            if self._left < 0:
                raise TooLarge(
                    f"row {cell.row}: Written out, the workbook's cells pass NEXTLABEL_MAX_BODY_MB."
                )
        return texts


def read(data: bytes, hints: Hints, target: Target) -> Source:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > target.most_bytes:
                raise TooLarge("Unzipped, the workbook passes NEXTLABEL_MAX_BODY_MB.")
            note = _about_formulas(archive)
        book = openpyxl.load_workbook(_File(data), read_only=True, data_only=True, keep_links=False)
        sheet, header_at = _choose(book.worksheets, hints, target)
        rows = _Reader(target.most_bytes).rows(sheet)
        report = FileReport("xlsx", sheet=sheet.title)
        return tables.read(rows, header_at, report, hints, target).noting(note)
    except Problem:
        raise
    except Exception:  # openpyxl lets through whatever its zip, XML and number parsers raise
        raise Malformed("The file is not an xlsx workbook, or is damaged. Save it again.") from None


def _about_formulas(archive: zipfile.ZipFile) -> str | None:
    """Read for its values, openpyxl shows no sign of a formula that has none."""
    for member in archive.infolist():
        if member.filename.startswith("xl/worksheets/"):
            with archive.open(member) as file:
                found = _UNCALCULATED.search(file.read(member.file_size))
            if found:
                return (
                    f"Formulas with no saved value, as in {found[1].decode()}, count as empty "
                    "cells. Open the workbook and save it again or, if they are texts that start "
                    "with =, save them as CSV."
                )
    return None


def _choose(sheets: list[Any], hints: Hints, target: Target) -> tuple[Any, int]:
    """The one sheet that has the right header, and where that is."""
    asked = [s for s in sheets if hints.sheet and loose(s.title) == loose(hints.sheet)]
    if hints.sheet and not asked:
        titles = listed(sheet.title for sheet in sheets)
        raise Invalid(f"sheet: There is no {quoted(hints.sheet)}; the sheets are {titles}.")
    shown = asked or [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    reader = _Reader(target.most_bytes)
    depth = max(tables.HEAD, hints.header_row or 0)
    heads = {sheet: list(islice(reader.rows(sheet), depth)) for sheet in shown}
    headers = {sheet: tables.find_header(head, hints, target) for sheet, head in heads.items()}
    match [(sheet, header_at) for sheet, header_at in headers.items() if header_at is not None]:
        case [only]:
            return only
        case []:
            fullest = max(heads, key=lambda sheet: sum(map(tables.width, heads[sheet])))
            return fullest, tables.likely_header(heads[fullest], hints)
        case several:
            titles = listed(sheet.title for sheet, _ in several)
            raise Invalid(f"Each of the sheets {titles} could be the one. Name it with `sheet`.")


def _filled_cells(sheet: Any, parsed: list[dict[str, Any]], *bounds: Any) -> list[ReadOnlyCell]:
    return [ReadOnlyCell(sheet, **cell) for cell in parsed if cell["value"] is not None]


def _text(cell: Any) -> str:
    match cell.value:
        case _ if cell.data_type == "e":  # such as #N/A
            return ""
        case bool(value):
            return str(value).upper()
        case int(number) | float(number) if number % 1 == 0:
            zeros = re.fullmatch("0+", cell.number_format or "")  # as 7 is shown as 007
            return f"{int(number):0{len(zeros[0]) if zeros else 1}}"
        case datetime() as moment:
            return str(moment.date() if moment.time() == time() else moment)
        case value:
            return _unescaped(str(value))


def _unescaped(text: str) -> str:
    """An escape such as `_x000D_` is a unit of UTF-16, so an emoji takes two."""
    if "_x" not in text:
        return text
    return str(unescape(text)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
