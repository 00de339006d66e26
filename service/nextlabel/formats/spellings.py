"""Lists, numbers and missing values, as pandas, NumPy, R, databases and spreadsheets write them."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from nextlabel.errors import TooLarge, quoted
from nextlabel.formats.sizes import MAX_ITEMS

# No project is likely to have a class or an annotator of these names, but one can.
MISSING = frozenset(["NA", "NaN", "nan", "<NA>", "#N/A", "NULL", "\\N"])
# These are as often a name. They are missing only where a number or a yes or no belongs.
MAYBE_MISSING = frozenset(["N/A", "n/a", "None", "null", "-", "–", "—", "?"])

_LONGEST_LITERAL = 100_000
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ITEM = re.compile(rf"\s*+(?:np\.\w++\()?({_QUOTED}|[+-]?[\d.]++)L?\)?\s*+,?", re.S)
_BRACKETED = re.compile(r"(?:(?:array|list)\()?\[(.*)\](?:, *dtype=[^()\]]*+)?\)?", re.S)
_CALLED = re.compile(r"(?:c|list|set)\((.*)\)|character\(0\)()", re.S)
_ENCLOSED = re.compile(r"\((.*)\)|\{(.*)\}", re.S)
_PRINTED_OBJECT = re.compile(r"\[?\{'[^']*+':")
_NUMPY_SCALAR = re.compile(r"np\.(?:u?int|float)\d*\(([^()]*)\)")
_WHOLE = re.compile(r"-?\d{1,20}(?:[.,]0|(?:\.\d{1,20})?e[+-]\d\d)", re.ASCII)


def whole(cell: str) -> str:
    """An integer in its usual form, where pandas writes 1.0 and R 1e+05. Or else the cell."""
    if found := _NUMPY_SCALAR.fullmatch(cell):
        cell = found[1]
    if _WHOLE.fullmatch(cell):
        number = Decimal(cell.replace(",", "."))
        if number == number.to_integral_value():
            return str(int(number))
    return cell


def structure(cell: str) -> Any:
    """The list or object that a cell spells, in JSON or as Python prints it; or else the cell."""
    if not cell.startswith(("[", "{")):
        return cell
    check_items(cell, ",")
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(cell)
    if _PRINTED_OBJECT.match(cell) and isinstance(found := _literal(cell), dict | list):
        return found
    in_brackets = _BRACKETED.fullmatch(cell)
    items = _literals(in_brackets[1]) if in_brackets else None
    return cell if items is None else items


def sure_list(cell: str) -> list[str] | None:
    """The items of one that can be nothing else, such as `c("a", "b")` or `['a' 'b']`."""
    if found := _BRACKETED.fullmatch(cell) or _CALLED.fullmatch(cell):
        return _literals(found[found.lastindex or 0])
    found = _ENCLOSED.fullmatch(cell)
    inside = found[found.lastindex or 0] if found else ""
    return _literals(inside) if inside.startswith(("'", '"')) else None


def unbracketed(cell: str) -> str | None:
    """What is inside a list whose items have no quotes, such as `[a, b]` or `{a,b}`."""
    found = _BRACKETED.fullmatch(cell) or _CALLED.fullmatch(cell) or _ENCLOSED.fullmatch(cell)
    if not found:
        return None
    inside = found[found.lastindex or 0]
    closing = cell[-1] if cell[0] in "({" else "]"
    is_a_remark = cell[-1] == ")" and "[" not in cell and inside and "," not in inside
    return None if is_a_remark or closing in inside else inside


def vector(cell: str) -> Any:
    """A list of numbers, or else the cell."""
    found = structure(cell)
    if isinstance(found, list) and not any(isinstance(each, str) for each in found[:1]):
        return found
    if (inside := unbracketed(cell)) is None:
        return cell
    check_items(inside, ", \t\n")
    with suppress(ValueError):
        # With no space after it, a comma among spaces is a decimal comma, and is refused.
        numbers = inside.split(", ") if "," in inside else inside.split()
        return [float(_NUMPY_SCALAR.sub(r"\1", each)) for each in numbers]
    return cell


def missing_names(found: Collection[str]) -> set[str]:
    """Those of a column's names that stand for no value. NA is a name among EU and APAC."""
    others = [name for name in found if name and name not in MISSING]
    are_codes = bool(others) and all(name.isupper() and len(name) <= 5 for name in others)
    return {
        name for name in MISSING.intersection(found) if not (are_codes and name in ("NA", "NULL"))
    }


def check_items(cell: str, separators: str) -> None:
    if len(cell) >= MAX_ITEMS and sum(map(cell.count, separators)) >= MAX_ITEMS:
        raise TooLarge(f"The cell {quoted(cell)} has more than the limit of {MAX_ITEMS:,} items.")


def _literals(inside: str) -> list[str] | None:
    """Quoted texts and numbers, with commas or spaces between. None if there is anything else."""
    if len(inside) > _LONGEST_LITERAL:
        return None
    items = []
    inside = inside.strip()
    position = 0
    while position < len(inside):
        if not (found := _ITEM.match(inside, position)):
            return None
        item = _literal(found[1]) if found[1][0] in "'\"" else whole(found[1].removesuffix("."))
        if item is None:
            return None
        items.append(item)
        position = found.end()
    return items


def _literal(source: str) -> Any:
    """As JSON would hold it. None if it cannot, as with half of a surrogate pair."""
    if len(source) > _LONGEST_LITERAL:
        return None
    if source[0] in "'\"" and "\\" not in source:
        return source[1:-1]
    failures = ValueError, SyntaxError, TypeError, OverflowError, RecursionError, MemoryError
    with suppress(*failures):
        return msgspec.json.decode(msgspec.json.encode(ast.literal_eval(source)))
    return None
