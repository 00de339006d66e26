"""Parquet. Its values become what JSON would hold, and what pandas or Hugging Face meant."""

import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from typing import Any

import msgspec

from nextlabel.errors import Invalid, Malformed, TooLarge, listed
from nextlabel.formats import sizes
from nextlabel.formats.readers import parquet_process
from nextlabel.formats.sources import FileReport, Hints, Source, Target

_DAMAGED = "The file is not Parquet, or is damaged, encrypted or cut short. Save it again."
_TOO_LARGE = "Written out, the Parquet file's values pass NEXTLABEL_MAX_BODY_MB. Send it in parts."
_SLOWEST = 2_000_000  # bytes a second
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


class _About(msgspec.Struct):
    columns: list[str]
    kept: list[int]  # the positions of those that JSON can hold
    metadata: dict[str, str]

    def noted(self, writer: str) -> Any:
        """What this library noted in the file, as JSON."""
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(self.metadata.get(writer, ""))
        return None


class _RangeIndex(msgspec.Struct):
    name: str
    start: int
    stop: int
    step: int


def recognises(data: bytes) -> bool:
    """A text can start with PAR1 too, but has no control character after it or before the last."""
    ends_as_one = len(data) >= 12 and data.endswith(b"PAR1") and data[-5] < ord("\t")
    return data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and ends_as_one)


def read(data: bytes, hints: Hints, target: Target) -> Source:
    about, rows = _converted(data, target)
    if repeated := [name for name, count in Counter(about.columns).items() if count > 1]:
        raise Invalid(f"Several columns are called {listed(repeated)}. Rename them.")
    kept = {about.columns[position] for position in about.kept}
    left_out = [name for name in about.columns if name not in kept]
    if not rows:
        cause = f"only bytes, in {listed(left_out)}" if left_out and not kept else "no rows"
        raise Invalid(f"The Parquet file has {cause}.")
    source = Source(rows, range(1, len(rows) + 1), "row {}", FileReport("parquet"))
    if left_out:
        source = source.noting(
            f"Columns of bytes, or of maps whose keys are not text, were left out: "
            f"{listed(left_out)}."
        )
    _name_classes(source, about, target)
    _restore_range_index(rows, about, target)
    return _without_unnamed_index(source, hints)


def _converted(data: bytes, target: Target) -> tuple[_About, list[dict[str, Any]]]:
    limits = str(target.most_rows), str(target.most_bytes)
    try:
        done = subprocess.run(
            [sys.executable, "-P", parquet_process.__file__, *limits],
            input=data,
            capture_output=True,
            timeout=30 + target.most_bytes / _SLOWEST,
        )
    except subprocess.TimeoutExpired:
        raise Malformed(_DAMAGED) from None
    if done.returncode == parquet_process.TOO_MANY_ROWS:
        raise TooLarge(f"The rows are more than NEXTLABEL_MAX_DOCUMENTS, {target.most_rows:,}.")
    if done.returncode == parquet_process.TOO_MANY_BYTES:
        raise TooLarge(_TOO_LARGE)
    if done.returncode and re.search(rb"memory allocation of|MemoryError", done.stderr):
        raise TooLarge(
            "A few of the Parquet file's rows expand to far more than its size. Unless it is "
            "damaged, send them as JSON Lines."
        )
    if done.returncode and b"ModuleNotFoundError" in done.stderr:  # no fault of the file's
        raise RuntimeError(done.stderr.decode(errors="replace"))
    if done.returncode:
        raise Malformed(_DAMAGED)
    first, _, rest = sizes.unzip(done.stdout, target.most_bytes, target.most_rows).partition(b"\n")
    try:
        return msgspec.json.decode(first, type=_About), msgspec.json.Decoder().decode_lines(rest)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Malformed(_DAMAGED) from None


def _name_classes(source: Source, about: _About, target: Target) -> None:
    """Hugging Face stores a `ClassLabel` as its position among the names, and none as -1."""
    match about.noted("huggingface"):
        case {"info": {"features": dict(features)}} if (
            "ClassLabel" in about.metadata["huggingface"]
        ):
            pass
        case _:
            return
    left = target.most_bytes

    def named(value: Any, feature: Any) -> Any:
        nonlocal left
        match value, feature:
            case int(), {"_type": "ClassLabel", "names": list(names)}:
                if value < 0:
                    return None
                if value >= len(names) or not isinstance(names[value], str):
                    raise Invalid(f"The file's metadata has no name for class {value}.")
                if (left := left - len(names[value])) < 0:
                    raise TooLarge(_TOO_LARGE)
                return names[value]
            case (list(), [inner] | {"feature": inner}) if _can_hold_classes(inner):
                found = [named(each, inner) for each in value]
                if not any(type(each) is int for each in value):
                    return found
                return [each for each in found if each is not None] or None
            case dict(), {"_type": "Sequence", "feature": dict(inner)}:  # stored as lists by field
                return {key: named(each, [inner.get(key)]) for key, each in value.items()}
            case dict(), dict():
                return {key: named(each, feature.get(key)) for key, each in value.items()}
        return value

    for position, row in enumerate(source.rows):
        try:
            source.rows[position] = named(row, features)
        except Invalid as problem:
            raise problem.at(source.where(position)) from None
        except RecursionError:
            raise Malformed(_DAMAGED) from None


def _can_hold_classes(feature: Any) -> bool:
    """So that a vector is not gone through number by number."""
    return isinstance(feature, list) or (
        isinstance(feature, dict) and feature.get("_type") != "Value"
    )


def _restore_range_index(rows: list[dict[str, Any]], about: _About, target: Target) -> None:
    """pandas stores an index of evenly spaced numbers, such as ids, in its metadata alone."""
    match about.noted("pandas"):
        case {"index_columns": [dict(described)]}:
            try:
                index = msgspec.convert(described, _RangeIndex)
                numbers = range(index.start, index.stop, index.step)
                # Another program may have kept the metadata, and only some of the rows.
                if len(numbers) != len(rows) or index.name in about.columns:
                    return
            except (ValueError, OverflowError, msgspec.ValidationError):  # as when it has no name
                return
            if len(rows) * len(f"{index.name}{index.start}{index.stop}") > target.most_bytes:
                raise TooLarge(_TOO_LARGE)
            for row, number in zip(rows, numbers, strict=True):
                row[index.name] = number


def _without_unnamed_index(source: Source, hints: Hints) -> Source:
    """It is what is left of the rows' numbers once a frame is filtered or shuffled."""
    asked = hints.columns.values()
    names = [n for n in source.rows[0] if _UNNAMED_INDEX.fullmatch(n) and n not in asked]
    if not names:
        return source
    for row in source.rows:
        for name in names:
            del row[name]
    return source.noting(
        f"pandas' index, {listed(names)}, was left out. If it holds the ids, set "
        f"`id_column={names[0]}`."
    )
