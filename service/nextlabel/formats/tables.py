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
    for at, cells in enumerate(head):
        names = set(map(loose, cells))
        # Otherwise it is data: a row of a table in which some cell happens to say "text".
        follows_titles = not at or width(head[at - 1]) < width(cells) or len(names & known) > 1
        if names & keys and (at + 1 == hints.header_row if hints.header_row else follows_titles):
            return at
    return None


def likely_header(head: Sequence[Cells], hints: Hints) -> int:
    """Where no row names a key column, the one to list in the message that says so."""
    if hints.header_row:
        return hints.header_row - 1
    return max(range(len(head)), key=lambda at: width(head[at]), default=0)


def read(rows: Iterable[Cells], at: int, report: FileReport, target: Target) -> Source:
    """The rows below the header, which is at position `at`."""
    numbered = islice(enumerate(rows, 1), at, None)
    _, header = next(numbered, (0, []))
    names, numbers, ignored = _names(header), [], set()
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
            ignored |= {at + 1 for at, cell in enumerate(cells) if at not in names and cell.strip()}
        named.append({name: cells[at] for at, name in names.items() if at < len(cells)})
        numbers.append(number)
    if not named:
        raise Invalid(f"There are no rows below the header, which was taken to be row {at + 1}.")
    # So that every column is known, even one that no row reaches.
    named[0] = dict.fromkeys(names.values()) | named[0]
    ignored |= {at + 1 for at in range(len(header)) if at not in names}
    found = replace(report, header_row=at + 1, ignored_columns=sorted(ignored))
    if report.delimiter and (
        short := sum(n for size, n in sizes.items() if size <= max(names, default=0))
    ):
        note = f"Rows with fewer cells than the header: {short:,}. Is a text broken?"
        found = replace(found, note=note)
    return Source(named, numbers, "row {}", found)


def _names(header: Cells) -> dict[int, str]:
    names: dict[str, int] = {}
    for at, name in enumerate(map(str.strip, header)):
        if name in names and loose(name) in FIELDS:
            raise Invalid(
                f"Columns {names[name] + 1} and {at + 1} are both {quoted(name)}. Rename one."
            )
        if name:
            names[f"{name} ({at + 1})" if name in names else name] = at
    return {at: name for name, at in names.items()}
