"""An uploaded file as a list of documents, each in the shape that the JSON API takes."""

import re
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from nextlabel.errors import Invalid, Malformed
from nextlabel.formats import cells, comments, delimited, dialects, encodings, json_files, sizes
from nextlabel.formats.columns import FIELDS, VOTE_FIELDS, Columns
from nextlabel.formats.dialects.plain import Plain
from nextlabel.formats.sources import FileReport, Hints, Source, Target, loose

_DECLARED = {
    "csv": r"\.csv$|/csv$",
    "tsv": r"\.tsv$|/tab-separated-values$",
    "text": r"\.txt$|^text/plain$",
    "json": r"json$|jsonl$",
}
# JSON below a comment or a code fence is broken JSON, and not plain text.
_JSON = re.compile(r'\s*+(\{|\[(?!\w)|(#|//|```)(.*\s|.*+\s++)[\[{]\s*+["{])')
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
    source = _source(data, hints, target)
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


def _source(data: bytes, hints: Hints, target: Target) -> Source:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Malformed("The file is an old .xls, or has a password. Save it as xlsx or CSV.")
    if data.startswith(b"PK\x03\x04") or hints.format == "xlsx":
        from nextlabel.formats import workbooks  # openpyxl is slow to import

        return workbooks.read(data, hints, target)
    text, encoding = encodings.decode(data, hints.encoding)
    if hints.encoding:  # it may spell commas and brackets with other bytes than were counted
        sizes.check_text(text, target.most_bytes, target.most_rows)
    if not text or text.isspace():
        raise Malformed("The file is empty. With curl, send it as --data-binary @FILE.")
    if "\0" in text[:20]:
        raise Malformed(
            "The file is not text, or else is UTF-16 with no mark: name its `encoding`."
        )

    form = hints.format or _declared(hints)
    if hints.format == "text":
        return delimited.plain(text, encoding, target)
    if form in ("json", "jsonl") or (not hints.format and _JSON.match(text)):
        return _json(text, encoding, hints, target)
    if not (form or re.search(r"[\r\n]", text)):
        raise Malformed(
            "The body is one line, and not JSON. With curl, send a file as --data-binary @FILE, "
            "since -d drops its line breaks. If it is one text, set `format` to text."
        )
    return delimited.read(text, encoding, hints, target, form)


def _declared(hints: Hints) -> str | None:
    for declared in hints.declared:
        for form, pattern in _DECLARED.items():
            if re.search(pattern, declared.lower().removesuffix(".gz")):
                return form
    return None


def _json(text: str, encoding: str, hints: Hints, target: Target) -> Source:
    """The API's own shape, such as `{"documents": [...]}`, an array, or JSON Lines."""
    values = dict(json_files.values(text, target.most_rows))
    kind = target.kind
    whole = FileReport("json", encoding)
    match list(values.values()):
        case [dict(only)] if kind in only and only.keys().isdisjoint(target.keys(hints)):
            if len(only) > 1 or not isinstance(only[kind], list):
                raise Invalid(f'Send an object whose "{kind}" holds a list, and nothing else.')
            return Source(only[kind], range(len(only[kind])), f"{kind}[{{}}]", whole)
        case [list(rows)]:
            sizes.check_rows(rows, target.most_rows)
            if all(isinstance(row, str) for row in rows):
                rows = [{"text": row} for row in rows]
            return Source(rows, range(1, len(rows) + 1), "item {}", whole)
    return Source(list(values.values()), list(values), "line {}", FileReport("jsonl", encoding))
