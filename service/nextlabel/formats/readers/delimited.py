"""CSV and its kin, and plain text, which is what is left when a file is no table."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from nextlabel.errors import Invalid, Malformed
from nextlabel.formats import lines, sizes
from nextlabel.formats.readers import foreign, quoting, tables
from nextlabel.formats.readers.tables import Cells
from nextlabel.formats.sources import FileReport, Hints, Source, Target

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\uffff"  # for a table of one column, whose commas are text
_NAME = re.compile(r"\s*(\S+\s+){0,2}\S*(?<![.!?])")
_BARE_QUOTE = re.compile(r'(?<!\\)"')
_SPACED_QUOTE = re.compile(r'^ +"(.*)"$')

csv.field_size_limit(2**31 - 1)  # NEXTLABEL_MAX_TEXT_LENGTH is the limit, and says so


def read(text: str, encoding: str, hints: Hints, target: Target, form: str | None) -> Source:
    """`form` is what the file is said to be, if anything."""
    if hints.backslashes is not None or hints.delimiter == "\\" or "\\" not in text:
        return _read(text, encoding, hints, target, form)
    # A backslash before a quote may be text, as in JSON within a cell. If so, all else fits.
    escaping = replace(hints, backslashes=True)
    are_all_escapes = hints.quotes and quoting.has_only_escapes(text)
    has_escaped_quote = hints.quotes and '\\"' in text

    def with_escapes() -> Source | None:
        with suppress(Invalid, Malformed):
            source = _read(text, encoding, escaping, target, form)
            return source.noting("A backslash was taken to escape the sign after it.")
        return None

    try:
        source = _read(text, encoding, hints, target, form)
    except (Invalid, Malformed):
        if (are_all_escapes or has_escaped_quote) and (other := with_escapes()):
            return other
        raise
    if not source.is_table:
        return source
    is_likely = are_all_escapes and _has_short_rows(source)  # as if at an escaped line break
    if is_likely and (other := with_escapes()) and not _has_short_rows(other):
        return other
    delimiter = source.report.delimiter or _NO_DELIMITER
    may_escape = are_all_escapes and _is_well_quoted(text, delimiter, escaping)
    if may_escape or (has_escaped_quote and not _BARE_QUOTE.search(text)):
        return source.noting("If the backslashes here are escapes, add `backslashes=true`.")
    return source


def _has_short_rows(source: Source) -> bool:
    return tables.SHORT_ROWS in (source.report.note or "")


def _is_well_quoted(text: str, delimiter: str, hints: Hints) -> bool:
    with suppress(csv.Error):
        deque(_reader(text, delimiter, hints, strict=True), maxlen=0)
        return True
    return False


def _read(text: str, encoding: str, hints: Hints, target: Target, form: str | None) -> Source:
    if hints.backslashes:
        text = quoting.with_only_escapes(text)
    choices = hints.delimiter or ("\t" if hints.format == "tsv" else _DELIMITERS)
    heads = {each: _head(text, each, hints) for each in choices}
    headers = {d: tables.find_header(head, hints, target) for d, head in heads.items()}
    is_table = form in ("csv", "tsv") or bool(hints.columns or hints.delimiter)
    is_table |= hints.header_row is not None
    found = [(row, -len(heads[d][row]), d) for d, row in headers.items() if row is not None]
    if found:  # the highest header, and then the one with most cells
        header_at, _, delimiter = min(found)
    else:
        if not (hints.format or hints.columns or hints.header_row is not None):
            foreign.check_text(text)
        delimiter = max(heads, key=lambda each: (_evenness(heads[each]), each == "\t"))
        if not (is_table or _evenness(heads[delimiter])[0]) and target.kind == "documents":
            foreign.check_lines(text)
            return plain(text, encoding, target)
        header_at = tables.likely_header(heads[delimiter], hints)

    head = heads[delimiter]
    header = next(filter(None, head[max(0, header_at) :]), [])
    if len(header) == 1 and not hints.delimiter:
        if not is_table and any(map(tables.width, head[: max(0, header_at)])):
            raise Invalid(
                f"Row {header_at + 1} could be a header or a text. Set `format` to csv or text."
            )
        delimiter = _NO_DELIMITER
    is_spaced = any(cell.startswith(" ") and cell.strip() for cell in header[1:])
    form = "tsv" if delimiter == "\t" else "csv"
    report = FileReport(form, encoding, None if delimiter == _NO_DELIMITER else delimiter)
    if text.count(delimiter) > target.most_bytes // sizes.BYTES_A_VALUE:
        raise sizes.too_many("cells", target.most_bytes)
    is_from_r = hints.quotes and hints.missing is None and quoting.is_from_r(text, delimiter)
    if is_from_r:
        text = quoting.without_bare_na(text, delimiter)
    rows = partial(_rows, text, delimiter, hints, is_spaced)
    if lines.may_pass(text, target.most_rows):
        _, body, _ = tables.split(rows(), header_at)
        sizes.check_rows(body, target.most_rows)
    source = tables.read(rows(), header_at, report, hints, target)
    return replace(source, marks_missing=is_from_r)


def plain(text: str, encoding: str, target: Target) -> Source:
    found = {number: line.strip() for number, line in lines.filled(text, target.most_rows)}
    rows = [{"text": line} for line in found.values()]
    return Source(rows, list(found), "line {}", FileReport("text", encoding))


def _head(text: str, delimiter: str, hints: Hints) -> list[Cells]:
    """Read leniently, since the delimiter may be wrong."""
    reader = _reader(text[:2_000_000], delimiter, hints)
    head: list[Cells] = []
    with suppress(csv.Error):
        for cells in islice(reader, max(tables.HEAD, hints.header_row or 0)):
            head.append(
                [_SPACED_QUOTE.sub(r" \1", cell) if '"' in cell else cell for cell in cells]
            )
    return head


def _evenness(head: list[Cells]) -> tuple[bool, int]:
    """Whether these rows look like a table's, and how many of them are equally long."""
    filled = [cells for cells in head if tables.width(cells)]
    counts = Counter(map(len, filled))
    count, size = max(((count, size) for size, count in counts.items()), default=(0, 0))
    if _is_under_titles(filled):
        return True, count
    if size < 2:
        return False, 0
    first = next(cells for cells in filled if len(cells) == size)
    is_prose = first[1].startswith(" ") and not all(map(_NAME.fullmatch, first))
    return count > 1 and count >= 0.7 * len(filled) and not is_prose, count


def _is_under_titles(rows: list[Cells]) -> bool:
    """Whether a row of several names heads the rest. Titles can outnumber a short table."""
    header_at = max(range(len(rows)), key=lambda row: len(rows[row]), default=0)
    if header_at >= len(rows) - 1 or len(header := rows[header_at]) < 3:
        return False
    are_names = all(_NAME.fullmatch(cell) and not cell.startswith(" ") for cell in header)
    return are_names and all(len(cells) >= 3 for cells in rows[header_at + 1 :])


def _reader(text: str, delimiter: str, hints: Hints, **options: Any) -> Iterator[Cells]:
    options["quoting"] = csv.QUOTE_MINIMAL if hints.quotes else csv.QUOTE_NONE
    options["escapechar"] = "\\" if hints.backslashes else None
    return csv.reader(lines.split(text), delimiter=delimiter, **options)


def _rows(text: str, delimiter: str, hints: Hints, is_spaced: bool) -> Iterator[Cells]:
    reader = _reader(text, delimiter, hints, skipinitialspace=is_spaced, strict=True)
    number = 1
    try:
        for cells in reader:
            yield cells
            number += 1
    except csv.Error:
        raise Malformed(
            f"row {number}: A cell starts with a quote, and does not end with one. Within quotes, "
            'write a quote as "". If quotes are just text in this file, set `quotes` to false.'
        ) from None
