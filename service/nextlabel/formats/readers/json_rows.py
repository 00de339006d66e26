"""The rows of a JSON or JSON Lines file, whichever way it holds them."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from nextlabel.errors import Invalid, listed
from nextlabel.formats import json_files, sizes
from nextlabel.formats.sources import FileReport, Hints, Source, Target

# Python writes a missing value as NaN, which is not JSON.
_STRING_OR_NAN = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|\bNaN\b')


def plain_request(data: bytes, hints: Hints, target: Target) -> Source | None:
    """Of a body such as `{"documents": [...]}` in UTF-8, which needs no detection."""
    is_said_to_be_a_file = hints.columns or hints.encoding or hints.format
    if is_said_to_be_a_file or not re.match(rb'\s*+\{\s*+"%b"' % target.kind.encode(), data):
        return None
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):  # `read` says what is wrong
        body = msgspec.json.decode(data)
        if len(body) == 1 and isinstance(body[target.kind], list):
            return _request(body[target.kind], target, "utf-8")
    return None


def read(text: str, encoding: str, hints: Hints, target: Target) -> Source:
    if "NaN" in text:
        text = _STRING_OR_NAN.sub(lambda found: found[1] or "null", text)
    values = dict(json_files.values(text, target.most_rows))
    kind = target.kind
    match list(values.values()):
        case [dict(only)] if kind in only and only.keys().isdisjoint(target.keys(hints)):
            if len(only) > 1 or not isinstance(only[kind], list):
                raise Invalid(f'Send an object whose "{kind}" holds a list, and nothing else.')
            return _request(only[kind], target, encoding)
        case [dict(only)] if source := _table_in(only, encoding, hints, target):
            return source
        case [list(rows)]:
            return _items(rows, encoding, target)
    return Source(list(values.values()), list(values), "line {}", FileReport("jsonl", encoding))


def _request(rows: list[Any], target: Target, encoding: str) -> Source:
    sizes.check_count(len(rows), target.most_rows)
    return Source(rows, range(len(rows)), f"{target.kind}[{{}}]", FileReport("json", encoding))


def _items(rows: list[Any], encoding: str, target: Target) -> Source:
    sizes.check_count(len(rows), target.most_rows)
    if all(isinstance(row, str) for row in rows):
        rows = [{"text": row} for row in rows]
    return Source(rows, range(1, len(rows) + 1), "item {}", FileReport("json", encoding))


def _table_in(whole: dict[str, Any], encoding: str, hints: Hints, target: Target) -> Source | None:
    """One object can be a single row, or a whole table in one of the ways that pandas saves it."""
    keys = set(target.keys(hints))
    if any(isinstance(whole.get(key), str) for key in keys):
        return None
    rows = _from_split(whole, target) or _from_columns(whole, keys, target)
    if rows := rows or _from_index(whole, keys):
        return _items(rows, encoding, target)
    lists = [name for name, value in whole.items() if _are_rows(value, keys)]
    if len(lists) > 1:
        raise Invalid(f"Each of {listed(lists)} holds rows. Send each list as a file of its own.")
    if not lists:
        return None
    source = _items(whole[lists[0]], encoding, target)
    others = [name for name in whole if name != lists[0]]
    return source.noting(
        (others and f"Only {listed(lists)} was read, and not {listed(others)}.") or None
    )


def _from_split(whole: dict[str, Any], target: Target) -> list[Any] | None:
    match whole:
        case {"columns": list(names), "data": list(rows)}:
            sizes.check_count(len(rows), target.most_rows)
            if all(isinstance(row, list) and len(row) == len(names) for row in rows):
                names = list(map(str, names))
                if len(rows) * sum(map(len, names)) > target.most_bytes:
                    raise sizes.long_names()
                return [dict(zip(names, row, strict=True)) for row in rows]
    return None


def _from_columns(whole: dict[str, Any], keys: set[str], target: Target) -> list[Any] | None:
    """Each column is a list, or an object by the rows' index."""
    if keys.isdisjoint(whole) or not all(isinstance(each, list | dict) for each in whole.values()):
        return None
    if len({len(each) for each in whole.values()}) > 1:
        return None
    if sum(len(name) * len(column) for name, column in whole.items()) > target.most_bytes:
        raise sizes.long_names()
    rows: dict[Any, dict[str, Any]] = {}
    for name, column in whole.items():
        for index, value in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(index, {})[name] = value
    return list(rows.values())


def _from_index(whole: dict[str, Any], keys: set[str]) -> list[Any] | None:
    """Each row is under its index, which may be its id."""
    is_index = len(whole) > 1 or "0" in whole
    if not is_index or not all(_are_rows([row], keys) for row in whole.values()):
        return None
    return [{"index": index} | row for index, row in whole.items()]


def _are_rows(value: Any, keys: set[str]) -> bool:
    """Whether it lists objects with a key column. `id` is no sign: a row's own parts have one."""
    first = value[0] if isinstance(value, list) and value else None
    telling = keys - {"id"} or keys
    return isinstance(first, dict) and any(isinstance(first.get(key), str | int) for key in telling)
