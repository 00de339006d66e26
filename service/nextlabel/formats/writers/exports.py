"""A corpus's labels and predictions as CSV or JSON Lines. `dialects` reads them back."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

Row = Mapping[str, Any]

NOT_DATA = {
    *("label", "labels", "predicted_label", "predicted_labels", "confidence", "source"),
    *("audit", "probabilities", "votes", "as_exported", "exported_at"),
}

# A spreadsheet would run such a cell as a formula. Any apostrophes before it count too, so that
# adding one can always be undone.
_FORMULA = re.compile(r"'*([\t\r]|\s*[=+\-@＝＋－＠])")


def json_lines(columns: list[str], pages: Iterable[list[Row]]) -> Iterator[bytes]:
    return map(msgspec.json.Encoder().encode_lines, pages)


def table(columns: list[str], pages: Iterable[list[Row]]) -> Iterator[bytes]:
    columns = [column for column in columns if column != "probabilities"]
    yield ",".join(columns).encode("utf-8-sig") + b"\r\n"  # without the mark, Excel guesses wrong
    for rows in pages:
        text = io.StringIO()
        csv.writer(text).writerows([_cell(row[column]) for column in columns] for row in rows)
        yield text.getvalue().encode()


WRITERS = {"csv": table, "jsonl": json_lines}
MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/x-ndjson",
    "ris": "application/x-research-info-systems",
}


def unguarded(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value is None or value == {} else msgspec.json.encode(value).decode()
