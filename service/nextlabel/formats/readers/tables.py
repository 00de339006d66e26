"""Rows of cells, from a delimited file or a workbook, into rows of named values."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, count, islice

from nextlabel.errors import Invalid, TooLarge, quoted
from nextlabel.formats import sizes
from nextlabel.formats.columns import FIELDS
from nextlabel.formats.readers import totals
from nextlabel.formats.sources import FileReport, Hints, Source, Target, loose
from nextlabel.formats.writers import exports

Cells = list[str]

HEAD = 50  # rows, among which the header is
MAX_COLUMNS = 100_000
SHORT_ROWS = "Rows with fewer cells than the header"
_LONGEST_KEY = 10_000  # no parameter can name a longer column
_MOST_MEANINGFUL = 50  # columns. Each costs every row, and one name has endless spellings


def width(cells: Cells) -> int:
    return len(_filled(cells))


def _filled(cells: Cells) -> list[int]:
    """The positions of those that are not blank."""
    return [column for column in compress(count(), cells) if not cells[column].isspace()]


def find_header(head: Sequence[Cells], hints: Hints, target: Target) -> int | None:
    """The position of the first row that names a key column, with only titles above it."""
    if hints.header_row == 0:
        return None
    keys = set(map(loose, target.keys(hints))) - {""}
    known = keys | {*FIELDS, "labels", *map(loose, hints.columns.values())} - {""}
    for row, cells in enumerate(head):
        names = {loose(cell) for cell in set(cells) if len(cell) <= _LONGEST_KEY}
        # Otherwise it is data: a row of a table in which some cell happens to say "text".
        follows_titles = not row or width(head[row - 1]) < width(cells) or len(names & known) > 1
        has_key = names & keys or (target.kind == "documents" and _heads_vectors(head, row, hints))
        if has_key and (row + 1 == hints.header_row if hints.header_row else follows_titles):
            return row
    return None


def _heads_vectors(head: Sequence[Cells], row: int, hints: Hints) -> bool:
    """Documents that are only vectors have no key column. The word alone could be a text."""
    wanted = loose(hints.columns.get("vector", "vector"))
    below = head[row + 1] if row + 1 < len(head) else []
    return bool(wanted) and any(
        cell.lstrip().startswith("[") and len(name) <= _LONGEST_KEY and loose(name) == wanted
        for name, cell in zip(head[row], below, strict=False)
    )


def likely_header(head: Sequence[Cells], hints: Hints) -> int:
    """Where no row names a key column, the one to list in the message that says so.

    It is −1 if the caller says that there is none.
    """
    if hints.header_row is not None:
        return hints.header_row - 1
    return max(range(len(head)), key=lambda row: width(head[row]), default=0)


def split(
    rows: Iterable[Cells], header_at: int, *, is_ragged: bool = False
) -> tuple[Cells, Iterator[tuple[int, Cells]], list[int]]:
    """The header, the numbered rows of data below it, and the numbers of its repeats so far.

    With no header, the columns are numbered. A workbook's rows differ in length: it `is_ragged`.
    """
    numbered: Iterator[tuple[int, Cells]] = islice(enumerate(rows, 1), max(0, header_at), None)
    if header_at < 0:
        head = list(islice(numbered, HEAD))
        numbered = chain(head, numbered)
        widths = Counter(len(cells) for _, cells in head if any(cells))
        n_columns = (
            max(widths, default=0) if is_ragged else max(widths, key=widths.__getitem__, default=0)
        )
        header, repeat = [str(n + 1) for n in range(min(n_columns, MAX_COLUMNS + 1))], None
    else:
        _, header = next(numbered, (0, []))
        repeat = header
    if len(header) > MAX_COLUMNS:
        raise TooLarge(f"The table has more than the limit of {MAX_COLUMNS:,} columns.")
    repeats: list[int] = []

    def body() -> Iterator[tuple[int, Cells]]:
        for number, cells in numbered:
            if cells == repeat:
                repeats.append(number)
            elif any(map(str.strip, cells)):
                yield number, cells

    return header, body(), repeats


def read(
    rows: Iterable[Cells], header_at: int, report: FileReport, hints: Hints, target: Target
) -> Source:
    """The rows below the header, which is at position `header_at`.

    A row costs only as much as the cells that it fills, however wide the header is.
    """
    header, body, repeats = split(rows, header_at, is_ragged=not report.delimiter)
    names = _names(header)
    even_if_empty = _meaningful(names, hints)
    in_order = list(names.values())
    repeated_in_full = sum(len(name) for at, name in names.items() if at not in even_if_empty)
    numbers = []
    ignored = set()
    named: list[dict[str, str | None]] = []
    lengths: Counter[int] = Counter()
    repeated = 0  # characters in the names of columns, which each document's `meta` repeats
    for number, cells in islice(body, target.most_rows + 1):
        lengths[len(cells)] += 1
        if len(cells) == len(header) == len(names) and all(cells):  # as most rows are
            named.append(dict(zip(in_order, cells, strict=True)))
            numbers.append(number)
            repeated += repeated_in_full
            _check_repeated(repeated, number, target)
            continue
        is_odd = len(cells) > len(header) and lengths[len(cells)] <= len(named)
        # Some programs end every row with a delimiter. If only one row has it, a cell has split.
        if report.delimiter and (is_odd or width(cells[len(header) :])):
            raise Invalid(
                f"row {number}: It has {len(cells)} cells, and the header has {len(header)}. "
                f"Put quotes around any text that holds {quoted(report.delimiter)}."
            )
        row: dict[str, str | None] = {}
        for column, name in even_if_empty.items():
            # A workbook does not store a row's last empty cells.
            if column < len(cells) or not report.delimiter:
                row[name] = ""
        for column in compress(count(), cells):
            if column in names:
                row[names[column]] = cells[column]
                repeated += 0 if column in even_if_empty else len(names[column])
            elif not cells[column].isspace():
                ignored.add(column + 1)
        _check_repeated(repeated, number, target)
        named.append(row)
        numbers.append(number)
    if not named:
        raise Invalid(
            f"There are no rows below the header, which was taken to be row {header_at + 1}."
        )
    # So that every column is known, even one that no row reaches.
    named[0] = dict.fromkeys(names.values()) | named[0]
    ignored |= {i + 1 for i in range(len(header)) if i not in names}
    found = replace(report, header_row=header_at + 1, ignored_columns=sorted(ignored))
    last_named = max(names, default=0)
    short = sum(n for size, n in lengths.items() if size <= last_named)
    if report.delimiter and short:
        found = replace(found, note=f"{SHORT_ROWS}: {short:,}. Is a text broken?")
    source = Source(named, numbers, "row {}", found)
    if repeats and len(header) == 1:  # with more cells, it can be nothing else
        source = source.noting(
            f"Rows that are only {quoted(header[0])} were taken to repeat the header, and left "
            f"out: {len(repeats):,}. If they are texts, rename the header and give `text_column`."
        )
    return totals.without(source, target.keys(hints)[0])


def _check_repeated(characters: int, number: int, target: Target) -> None:
    if characters > target.most_bytes:
        raise sizes.long_names().at(f"row {number}")


def _meaningful(names: dict[int, str], hints: Hints) -> dict[int, str]:
    """The columns in which an empty cell can say something, such as that a text is blank."""
    known = {*FIELDS, *exports.NOT_DATA, *map(loose, hints.columns.values())}
    found = ((column, name) for column, name in names.items() if loose(name) in known)
    return dict(islice(found, _MOST_MEANINGFUL))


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
