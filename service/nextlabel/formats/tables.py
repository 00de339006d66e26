"""Rows of cells, from a delimited file or a workbook, into rows of named values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from nextlabel.errors import Invalid, quoted
from nextlabel.formats.columns import FIELDS
from nextlabel.formats.sources import FileReport, Hints, Source, Target, loose

Cells = list[str]

HEAD = 50  # rows, among which the header is


def width(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_header(head: Sequence[Cells], hints: Hints, target: Target) -> int | None:
    """The position of the first row that names a key column, with only titles above it."""
    keys = set(map(loose, target.keys(hints))) - {""}
    known = keys | {*FIELDS, "labels", *map(loose, hints.columns.values())} - {""}
    for row, cells in enumerate(head):
        names = set(map(loose, cells))
        # Otherwise it is data: a row of a table in which some cell happens to say "text".
        follows_titles = not row or width(head[row - 1]) < width(cells) or len(names & known) > 1
        if names & keys and (row + 1 == hints.header_row if hints.header_row else follows_titles):
            return row
    return None


def likely_header(head: Sequence[Cells], hints: Hints) -> int:
    """Where no row names a key column, the one to list in the message that says so."""
    if hints.header_row:
        return hints.header_row - 1
    return max(range(len(head)), key=lambda row: width(head[row]), default=0)


def read(rows: Iterable[Cells], header_at: int, report: FileReport, target: Target) -> Source:
    """The rows below the header, which is at position `header_at`."""
    numbered = islice(enumerate(rows, 1), header_at, None)
    _, header = next(numbered, (0, []))
    names = _names(header)
    numbers = []
    ignored = set()
    named: list[dict[str, str | None]] = []
    filled = ((n, cells) for n, cells in numbered if cells != header and "".join(cells).strip())
    sizes: Counter[int] = Counter()
    for number, cells in islice(filled, target.most_rows + 1):
        sizes[len(cells)] += 1
        is_odd = len(cells) > len(header) and sizes[len(cells)] < sizes.total()
        # Some programs end every row with a delimiter. If only one row has it, a cell has split.
        if report.delimiter and (is_odd or width(cells[len(header) :])):
            raise Invalid(
                f"row {number}: It has {len(cells)} cells, and the header has {len(header)}. "
                f"Put quotes around any text that holds {quoted(report.delimiter)}."
            )
        if not report.delimiter:  # a workbook does not store a row's last empty cells
            cells += [""] * (len(header) - len(cells))
        if len(names) < len(cells):
            ignored |= {i + 1 for i, cell in enumerate(cells) if i not in names and cell.strip()}
        named.append({name: cells[i] for i, name in names.items() if i < len(cells)})
        numbers.append(number)
    if not named:
        raise Invalid(
            f"There are no rows below the header, which was taken to be row {header_at + 1}."
        )
    # So that every column is known, even one that no row reaches.
    named[0] = dict.fromkeys(names.values()) | named[0]
    ignored |= {i + 1 for i in range(len(header)) if i not in names}
    found = replace(report, header_row=header_at + 1, ignored_columns=sorted(ignored))
    short = sum(n for size, n in sizes.items() if size <= max(names, default=0))
    if report.delimiter and short:
        note = f"Rows with fewer cells than the header: {short:,}. Is a text broken?"
        found = replace(found, note=note)
    return Source(named, numbers, "row {}", found)


def _names(header: Cells) -> dict[int, str]:
    names: dict[str, int] = {}
    for column, name in enumerate(map(str.strip, header)):
        if name in names and loose(name) in FIELDS:
            raise Invalid(
                f"Columns {names[name] + 1} and {column + 1} are both {quoted(name)}. Rename one."
            )
        if name:
            names[f"{name} ({column + 1})" if name in names else name] = column
    return {column: name for name, column in names.items()}
