"""An uploaded file as a list of documents, each in the shape that the JSON API takes."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from nextlabel.errors import Invalid
from nextlabel.formats import cells, comments, dialects, sizes
from nextlabel.formats.columns import FIELDS, VOTE_FIELDS, Columns
from nextlabel.formats.dialects.plain import Plain
from nextlabel.formats.readers import choosing
from nextlabel.formats.sources import Hints, Source, Target, loose

_NO_TEXT = "There is no `text` column, so only vectors were read. `text_column` can name one."


@dataclass(frozen=True)
class Upload:
    documents: list[Any]
    source: Source
    columns: Columns | None = None  # None for the API's own shape, which is taken as it is
    teachers: list[dict[str, Any]] | None = None  # of an export: each document's answers


def read(data: bytes, hints: Hints, target: Target) -> Upload:
    source = read_rows(data, hints, target)
    if is_api_shape(source, hints, target):
        return Upload(source.rows, source)

    plain = dialects.translate(source, _names(source), hints.columns, target)
    source = plain.source
    names = _names(plain.source)
    columns = Columns.match(names, plain.asked, _fields(names, plain, target))
    columns, note = comments.match(plain, columns, target)
    source = _with_note(source, note)
    rows = source.rows
    if source.is_table and not plain.is_verbatim:
        rows = [cells.tidied(row, columns) for row in rows]
    documents = [cells.document(row, columns, target) for row in rows]
    if plain.settled:
        documents = [own | more for own, more in zip(documents, plain.settled, strict=True)]

    columns = replace(columns, fields={**columns.fields, **plain.used})
    if target.kind == "labels":
        columns.require("id", "text")
        columns.require("label", "skip")
    else:
        columns.require("text", "vector")
        if "text" not in columns.fields:
            source = _with_note(source, _NO_TEXT)
    return Upload(documents, source, columns, plain.teachers)


def read_rows(data: bytes, hints: Hints, target: Target) -> Source:
    """Of a file in any format. Unless they are in the API's own shape, all are objects."""
    source = choosing.read(data, hints, target)
    sizes.check_rows(source.rows, target.most_rows)
    if not is_api_shape(source, hints, target):
        for position, row in enumerate(source.rows):
            if not isinstance(row, dict):
                where = source.where(position)
                raise Invalid(f'{where}: Expected an object, such as {{"text": "…"}}.')
    return source


def is_api_shape(source: Source, hints: Hints, target: Target) -> bool:
    return not source.rows or (source.place.startswith(target.kind) and not hints.columns)


def _with_note(source: Source, note: str | None) -> Source:
    notes = " ".join(filter(None, [source.report.note, note]))
    return replace(source, report=replace(source.report, note=notes or None))


def _names(source: Source) -> dict[str, None]:
    return dict.fromkeys(chain.from_iterable(source.rows))


def _fields(names: dict[str, None], plain: Plain, target: Target) -> tuple[str, ...]:
    """Among documents, a column such as `seconds` is about a label only if there is one."""
    if target.kind == "labels":
        return "id", "text", "label", *VOTE_FIELDS
    spelt = set(map(loose, names))
    if not plain.asked.get("label", {"label", "labels"} & spelt):
        return FIELDS
    if plain.asked.get("annotator", "annotator" in spelt):
        return *FIELDS, *VOTE_FIELDS
    return *FIELDS, "annotator", "seconds"
