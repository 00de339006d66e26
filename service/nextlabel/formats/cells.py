"""A row's cells, as people fill them in, into a document in the shape that the JSON API takes."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from nextlabel.formats import spellings
from nextlabel.formats.columns import VOTE_FIELDS, Columns
from nextlabel.formats.sources import Target, loose

MOST_PROBABILITY = 1.001  # rounding can take a sum of them past 1
SEPARATOR = re.compile(r"[;|\n]|(?<=\w)#(?=\w)")  # between classes. The last is doccano's

_NO_VALUE = spellings.MISSING | spellings.MAYBE_MISSING
_NEVER_NAMES = "seconds", "skip", "final", "selectable", "vector", "meta", "confidence"


class Tidier:
    """A table has only text, and an empty cell has no value."""

    def __init__(self, columns: Columns, missing: Mapping[str, Collection[str]]) -> None:
        """`missing` has, by field, the names that stand for no value."""
        self._text = columns.fields.get("text")
        missing = {**dict.fromkeys(_NEVER_NAMES, _NO_VALUE), **missing}
        readers = {"meta": spellings.structure, "vector": spellings.vector, "seconds": _with_point}
        self._special = [
            (name, missing.get(field, ()), readers.get(field, str))
            for field, name in columns.fields.items()
            if missing.get(field)
        ]

    def tidied(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        row = {}
        for name, cell in cells.items():
            if type(cell) is not str:  # such as what a dotted name has found in a cell of JSON
                if cell is not None:
                    row[name] = cell
            elif name == self._text or (cell := cell.strip()):
                row[name] = cell.replace("\r\n", "\n").replace("\r", "\n") if "\r" in cell else cell
        for name, missing, read in self._special:
            if type(cell := row.get(name)) is str:
                if cell in missing:
                    del row[name]
                else:
                    row[name] = read(cell)
        return row


def _with_point(number: str) -> str:
    return number.replace(",", ".")


def answer(value: Any, target: Target) -> dict[str, Any]:
    """`label`, `labels` or neither, from a class, a list of classes, or a cell that has them."""
    if isinstance(value, str):
        value = _classes(value.strip(), target)
    if isinstance(value, dict) and "choices" in value:
        value = value["choices"]
    if isinstance(value, list) and target.multi_label is False and len(value) < 2:
        value = value[0] if value else None
    if value is None or value == "":
        return {}
    return {"labels" if isinstance(value, list) else "label": value}


def _classes(cell: str, target: Target) -> Any:
    """The name of a class is never taken apart."""
    if not cell or loose(cell) in target.spellings:
        return cell
    if not isinstance(found := spellings.structure(cell), str):
        return found
    if (items := spellings.sure_list(cell)) is not None:
        return items
    inside = spellings.unbracketed(cell)
    if target.multi_label:
        return _split(cell if inside is None else inside, target)
    if inside and cell[0] == "[" and ("," in inside or loose(inside) in target.spellings):
        return _split(inside, target)
    return spellings.whole(cell)


def _split(cell: str, target: Target) -> list[str]:
    spellings.check_items(cell, ",;|#\n")
    names = []
    for part in SEPARATOR.split(cell):
        for name in [part] if loose(part) in target.spellings else part.split(","):
            if name := name.strip():
                names.append(name if loose(name) in target.spellings else spellings.whole(name))
    return names


class Documents:
    """Makes a document of each row of one file."""

    def __init__(self, columns: Columns, target: Target) -> None:
        self._columns = columns
        self._target = target
        self._field_of = {name: field for field, name in columns.fields.items()}
        self._vote_fields = [each for each in (*VOTE_FIELDS, "comment") if each in columns.fields]
        self._answers: dict[str, dict[str, Any]] = {}  # most cells of a label repeat

    def of(self, row: Mapping[str, Any]) -> dict[str, Any]:
        found, extra = {}, {}
        for name, value in row.items():
            if field := self._field_of.get(name):
                found[field] = value
            else:
                extra[name] = value
        if found.get("text", "") is None and not found.get("vector"):  # as a table's empty cell
            found["text"] = ""
        given = self._answer(found.pop("label")) if "label" in found else {}
        if self._vote_fields:
            vote = {field: found.pop(field) for field in self._vote_fields if field in found}
            is_skip = str(vote.get("skip")).lower() not in ("none", "false", "0", "no")
            if vote and (given or is_skip):
                given = {"votes": [given | vote]}
            else:  # an annotator with no label is whom the row is meant for
                extra |= {self._columns.fields[field]: value for field, value in vote.items()}
        if len(extra) > 1:
            extra = dict(sorted(extra.items()))
        if (meta := found.get("meta")) is not None:
            found["meta"] = extra | (meta if isinstance(meta, dict) else {"meta": meta})
        elif extra:
            found["meta"] = extra
        return found | given if given else found

    def _answer(self, cell: Any) -> dict[str, Any]:
        if type(cell) is not str:
            return answer(cell, self._target)
        if cell not in self._answers:
            self._answers[cell] = answer(cell, self._target)
        return self._answers[cell]
