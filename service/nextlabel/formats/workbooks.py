"""Excel's xlsx. Cells become the text that Excel would save in a CSV file."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from nextlabel.errors import Invalid, Malformed, Problem, TooLarge, listed, quoted
from nextlabel.formats import tables
from nextlabel.formats.sources import FileReport, Hints, Source, Target, loose
from nextlabel.formats.tables import Cells

_MOST_ROWS, _MOST_COLUMNS = 2**20, 1000  # the first is Excel's own

warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions that it skips


def read(data: bytes, hints: Hints, target: Target) -> Source:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > target.most_bytes:
                raise TooLarge("Unzipped, the workbook passes NEXTLABEL_MAX_BODY_MB.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheet, header_at = _choose(book.worksheets, hints, target)
        return tables.read(_rows(sheet), header_at, FileReport("xlsx", sheet=sheet.title), target)
    except Problem:
        raise
    except Exception:  # openpyxl lets through whatever its zip, XML and number parsers raise
        raise Malformed("The file is not an xlsx workbook, or is damaged. Save it again.") from None


def _choose(sheets: list[Any], hints: Hints, target: Target) -> tuple[Any, int]:
    """The one sheet that has the right header, and where that is."""
    asked = [s for s in sheets if hints.sheet and loose(s.title) == loose(hints.sheet)]
    if hints.sheet and not asked:
        titles = listed(sheet.title for sheet in sheets)
        raise Invalid(f"sheet: There is no {quoted(hints.sheet)}; the sheets are {titles}.")
    shown = asked or [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    heads = {s: list(islice(_rows(s), max(tables.HEAD, hints.header_row or 0))) for s in shown}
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


def _rows(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some programs record them wrongly
    for cells in islice(sheet.iter_rows(), _MOST_ROWS):
        if any(cell.value is not None for cell in cells[_MOST_COLUMNS:]):
            raise TooLarge(f"The sheet has more than the limit of {_MOST_COLUMNS:,} columns.")
        yield list(map(_text, cells[:_MOST_COLUMNS]))


def _text(cell: Any) -> str:
    match cell.value:
        case _ if cell.value is None or cell.data_type == "e":  # such as #N/A
            return ""
        case bool(value):
            return str(value).upper()
        case int(number) | float(number) if number % 1 == 0:
            zeros = re.fullmatch("0+", cell.number_format or "")  # as 7 is shown as 007
            return f"{int(number):0{len(zeros[0]) if zeros else 1}}"
        case datetime() as moment:
            return str(moment.date() if moment.time() == time() else moment)
        case value:
            return str(unescape(str(value)))
