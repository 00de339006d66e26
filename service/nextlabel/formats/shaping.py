"""Columns that a file does not have as such: a field within JSON, a joined text, or 0s and 1s.

Each is added to the rows under a name of its own, and is then read like any other column.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from nextlabel.errors import Invalid, listed, quoted
from nextlabel.formats import spellings
from nextlabel.formats.columns import find
from nextlabel.formats.dialects.plain import Plain, Row
from nextlabel.formats.sources import Hints, Source, Target, joined, loose, suggestion

_ABSENT = object()
_YES = {"1", "true", "yes", "y", "x", "✓", "✔"}
_NO = {"0", "-1", "false", "no", "n"}
_WRAPPER = re.compile(r"^(data|fields)\.")
_SAMPLE = 50  # rows
_DEEPEST = 4
_LONGEST_PREFIX = 100  # an object's dotted name, which the name of each field within it repeats


def shaped(plain: Plain, hints: Hints, target: Target) -> Plain:
    """Its rows are changed in place."""
    source, asked = plain.source, dict(plain.asked)
    several = dict(hints.several)
    if "text" not in asked and plain.text_columns and "text" not in map(loose, source.names()):
        several["text"] = plain.text_columns
    paths = _lift(
        source, [*asked.values(), *(name for names in several.values() for name in names)]
    )
    if "text" in several:
        columns = _found(source, "text", several["text"])
        source = _without_missing(source, columns)
        asked["text"] = _join(source, columns)
    if "label" in several:
        columns = _found(source, "label", several["label"])
        classes = {name: name.rpartition(".")[2] if name in paths else name for name in columns}
        asked["label"] = _gather(source, classes, target)
    if hints.header_row == 0 and source.is_table and not asked.keys() & {"text", "id", "vector"}:
        source, asked = _by_content(source, asked)
    return replace(plain, source=source, asked=asked)


def leaves(rows: Sequence[Row]) -> dict[str, list[Any]]:
    """The first few values of each column, and of each field within one under its dotted name."""
    found: dict[str, list[Any]] = {}
    for row in rows[:_SAMPLE]:
        for name, value in _leaves(row, "", _DEEPEST):
            found.setdefault(name, []).append(value)
    return found


def longest(columns: dict[str, list[Any]]) -> str | None:
    """The one with the most words, and then characters."""

    def size(name: str) -> tuple[int, int]:
        texts = [value for value in columns[name] if isinstance(value, str)]
        return sum(text.strip().count(" ") for text in texts), sum(map(len, map(str.encode, texts)))

    return max((name for name in columns if any(size(name))), key=size, default=None)


def _leaves(row: Row, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict) and value and depth and len(prefix + key) <= _LONGEST_PREFIX:
            yield from _leaves(value, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key, value


def _found(source: Source, field: str, wanted: Sequence[str]) -> list[str]:
    names = source.names()
    if source.report.tool:  # its dialect has already lifted what was within `data` or `fields`
        wanted = [name if name in names else _WRAPPER.sub("", name) for name in wanted]
    return list(dict.fromkeys(find(names, field, each) for each in wanted))


def _lift(source: Source, wanted: Sequence[str]) -> list[str]:
    """Move the values of dotted names up into columns. A column that has that very name wins."""
    paths = [name for name in dict.fromkeys(wanted) if "." in name]
    if paths:
        columns = set(map(loose, source.names()))
        paths = [path for path in paths if loose(path) not in columns]
    for path in paths:
        for row in source.rows:
            if (value := _take(row, path)) is not _ABSENT:
                row[path] = value
    return paths


def _take(holder: Any, path: str) -> Any:
    """A number in a path is a position in a list. An object that is left empty goes too."""
    key, _, rest = path.partition(".")
    if isinstance(holder, list):
        is_position = key.isascii() and key.isdecimal() and len(key) < 8 and int(key) < len(holder)
        if not is_position:
            return _ABSENT
        return _take(holder[int(key)], rest) if rest else holder[int(key)]
    if not isinstance(holder, dict):
        return _ABSENT
    if path in holder:
        return holder.pop(path)
    inner = holder.get(key)
    if isinstance(inner, str):  # a table's cell can hold JSON
        inner = spellings.structure(inner)
    if (value := _take(inner, rest)) is not _ABSENT:
        holder[key] = inner
        if not inner:
            del holder[key]
    return value


def _without_missing(source: Source, columns: list[str]) -> Source:
    """So that no text ends in the NA of a missing abstract."""
    n_missing = 0
    for row in source.rows if source.is_table and not source.marks_missing else ():
        for column in columns:
            if isinstance(cell := row.get(column), str) and cell in spellings.MISSING:
                row[column] = None
                n_missing += 1
    note = f"Parts of texts that say only NA, NaN or the like, and were left out: {n_missing:,}."
    return source.noting(note if n_missing else None)


def _join(source: Source, columns: list[str]) -> str:
    name = " + ".join(columns)
    for position, row in enumerate(source.rows):
        parts = [row.pop(column, None) for column in columns]
        for column, part in zip(columns, parts, strict=True):
            if isinstance(part, list | dict):
                where = source.where(position)
                raise Invalid(f"{where}: {quoted(column)} holds a list or an object, not a text.")
        row[name] = joined(None if part is None else str(part) for part in parts)
    return name


def _gather(source: Source, classes: dict[str, str], target: Target) -> str:
    """`classes` has each column's. A row whose cells are all empty has no label."""
    name = " + ".join(classes)
    for position, row in enumerate(source.rows):
        try:
            marks = {each: _mark(column, row.pop(column, None)) for column, each in classes.items()}
        except Invalid as problem:
            raise problem.at(source.where(position)) from None
        chosen = [each for each, mark in marks.items() if mark]
        if len(chosen) > 1 and target.multi_label is False:
            raise Invalid(
                f"{source.where(position)}: It has the classes {listed(chosen)}, and this corpus "
                "takes one. Register one with `multi_label`."
            )
        row[name] = chosen if any(mark is not None for mark in marks.values()) else None
    return name


def _mark(column: str, cell: Any) -> bool | None:
    text = "" if cell is None else str(cell).strip()
    if not text or text in spellings.MISSING or text in spellings.MAYBE_MISSING:
        return None
    if (word := spellings.whole(text).casefold()) in _YES or word in _NO:
        return word in _YES
    raise Invalid(
        f"{quoted(column)} is {quoted(text)}. When `label_column` is repeated, each column is a "
        "class, and holds 0 or 1. If one column holds the names of classes, give only that one."
    )


def _by_content(source: Source, asked: dict[str, str]) -> tuple[Source, dict[str, str]]:
    """With no header, the longest column is the text, and the only other may be the labels."""
    columns = {k: v for k, v in leaves(source.rows).items() if k not in asked.values()}
    text = longest(columns) or "1"
    guessed = {"text": text}
    others = [name for name in columns if name != text]
    if "label" not in asked and len(others) == 1:
        cells = [row[others[0]] for row in source.rows if row.get(others[0])]
        if len(set(cells)) < len(cells):  # ids would not repeat
            guessed["label"] = others[0]
    said = " and ".join(f"column {name} for the {field}" for field, name in guessed.items())
    spelt_out = suggestion(*((f"{field}_column", name) for field, name in guessed.items()))
    return source.noting(
        f"With no header, {said} were assumed, as with {spelt_out}."
    ), asked | guessed
