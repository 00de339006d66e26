"""A row's cells, as people fill them in, into a document in the shape that the JSON API takes."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from nextlabel.errors import TooLarge, quoted
from nextlabel.formats.columns import VOTE_FIELDS, Columns
from nextlabel.formats.sizes import MAX_ITEMS
from nextlabel.formats.sources import Target, loose

_SEPARATOR = re.compile(r"[,;|\n]|(?<=\w)#(?=\w)")  # the last is doccano's
_NUMPY_NUMBER = re.compile(r"^np\.float\d+\((.*)\)$")
_LONGEST_LIST = 100_000
MOST_PROBABILITY = 1.001  # rounding can take a sum of them past 1


def tidied(cells: Mapping[str, str | None], columns: Columns) -> dict[str, Any]:
    """A table has only text, and an empty cell has no value."""
    text = columns.fields.get("text")
    row = {}
    for name, cell in cells.items():
        if cell is not None and (name == text or (cell := cell.strip())):
            row[name] = cell.replace("\r\n", "\n").replace("\r", "\n")
    if (meta := columns.fields.get("meta")) in row:
        row[meta] = structure(row[meta])
    if (vector := columns.fields.get("vector")) in row:
        row[vector] = _vector(row[vector])
    if (seconds := columns.fields.get("seconds")) in row:
        row[seconds] = row[seconds].replace(",", ".")
    return row


def structure(cell: str) -> Any:
    """The list or object that a cell spells, in JSON or as Python prints it; or else the cell."""
    if cell.startswith(("[", "{")):
        _check_items(cell, ",")
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(cell)
        if re.fullmatch(r"\[(['\"].*['\"])\]", cell) and len(cell) < _LONGEST_LIST:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                # Encoding fails on half of a surrogate pair, which an escape can spell.
                return [str(each).encode().decode() for each in ast.literal_eval(cell)]
    return cell


def _vector(cell: str) -> Any:
    """As `structure`, or as pandas saves a NumPy array or a list of NumPy's numbers."""
    found = structure(cell)
    if not (isinstance(found, str) and cell.startswith("[") and cell.endswith("]")):
        return found
    _check_items(cell, " \t\n")
    with suppress(ValueError):
        if "," in cell:
            return [float(_NUMPY_NUMBER.sub(r"\1", each)) for each in cell[1:-1].split(", ")]
        return [float(each) for each in cell[1:-1].split()]
    return cell


def _check_items(cell: str, separators: str) -> None:
    if len(cell) >= MAX_ITEMS and sum(map(cell.count, separators)) >= MAX_ITEMS:
        raise TooLarge(f"The cell {quoted(cell)} has more than the limit of {MAX_ITEMS:,} items.")


def answer(value: Any, target: Target) -> dict[str, Any]:
    """`label`, `labels` or neither, from a class, a list of classes, or a cell that has them."""
    if isinstance(value, str) and loose(value) not in target.spellings:
        value = structure(re.sub(r"^(\d+)\.0$", r"\1", value.strip()))  # as pandas writes 1
    if isinstance(value, dict) and "choices" in value:
        value = value["choices"]
    may_be_a_list = target.multi_label and isinstance(value, str) and value
    if may_be_a_list and loose(value) not in target.spellings:
        _check_items(value, ",;|#\n")
        value = [part for part in _SEPARATOR.split(value) if part.strip()]
    if isinstance(value, list) and target.multi_label is False and len(value) < 2:
        value = value[0] if value else None
    if value is None or value == "":
        return {}
    return {"labels" if isinstance(value, list) else "label": value}


def document(row: Mapping[str, Any], columns: Columns, target: Target) -> dict[str, Any]:
    found = {field: row[name] for field, name in columns.fields.items() if name in row}
    if len(found) == len(row) and found.keys() <= {"id", "text"}:
        return found
    extra = {name: row[name] for name in row.keys() - columns.fields.values()}
    vote = {field: found.pop(field) for field in (*VOTE_FIELDS, "comment") if field in found}
    given = answer(found.pop("label", None), target)
    if vote and (given or str(vote.get("skip")).lower() not in ("none", "false", "0", "no")):
        found["votes"] = [given | vote]
    else:  # an annotator with no label is whom the row is meant for
        found |= given
        extra |= {columns.fields[field]: value for field, value in vote.items()}
    meta = found.get("meta")
    if extra or meta is not None:
        if not isinstance(meta, dict):
            meta = {} if meta is None else {"meta": meta}
        found["meta"] = dict(sorted(extra.items())) | meta
    return found
