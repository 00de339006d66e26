"""The rows of totals that people add below a table."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nextlabel.formats.sources import Source, loose

_TOTAL = re.compile(
    r"((grand|sub) ?)?totals?|sum|count|average|mean|summe|gesamt|totale?|totaal|somme|suma"
    r"|итого|всего|合计|总计|合計|총계"
)
_NUMBER = re.compile(r"[-+]?\d[\d\s.,:]*(%|[eE][-+]?\d+)?")


def without(source: Source, text_column: str) -> Source:
    end = len(source.rows)
    while end > 1 and _is_total(source.rows, end - 1, loose(text_column)):
        end -= 1
    if end == len(source.rows):
        return source
    places = ", ".join(source.where(at) for at in range(end, len(source.rows)))
    kept = replace(source, rows=source.rows[:end], numbers=source.numbers[:end])
    return kept.noting(f"Totals were left out: {places}.")


def _is_total(rows: list[dict[str, Any]], position: int, text_column: str) -> bool:
    """It has a word such as Total, and then only numbers."""
    filled = [
        (name, cell.strip()) for name, cell in rows[position].items() if cell and cell.strip()
    ]
    if len(filled) < 2 or len(rows) - position > 5:
        return False
    (column, word), *numbers = filled
    if not (
        _TOTAL.fullmatch(loose(word).rstrip(": ")) and all(_NUMBER.fullmatch(n) for _, n in numbers)
    ):
        return False
    if loose(column) != text_column:
        return True
    # A text can be that word, and its label a number. So the numbers must be totals, and no labels.
    above: defaultdict[str, list[str | None]] = defaultdict(list)
    for row in rows[:position]:
        for name, cell in row.items():
            above[name].append(cell)
    return all(_sums_up(above[name], number) for name, number in numbers)


def _sums_up(cells: list[str | None], total: str) -> bool:
    """Whether it is their count or their sum, and not one of them."""
    filled = [cell.strip() for cell in cells if cell and cell.strip()]
    if total in filled:
        return False
    with suppress(ValueError):
        *numbers, wanted = (float(each.replace(",", ".")) for each in [*filled, total])
        return math.isclose(sum(numbers), wanted) or wanted == len(filled)
    return total == str(len(filled))
