"""A request whose body is a user's file: its parameters, and the reply's account of it."""

from functools import partial
from itertools import islice
from typing import Any

from flask import request
from marshmallow import Schema, fields, validate

from nextlabel.api import bodies
from nextlabel.api.context import service
from nextlabel.api.schemas import rows
from nextlabel.api.schemas.fields import Name, between, doc
from nextlabel.formats import files, uploads
from nextlabel.formats.files import FORMATS, Reader
from nextlabel.formats.sources import MAX_HEADER_ROW, Hints, Target
from nextlabel.formats.uploads import Upload
from nextlabel.loop.corpus import labels
from nextlabel.settings import MB

_PREVIEW = 10  # rows
_FILE = {"type": "string", "format": "binary"}


def column(content: str) -> fields.String:
    return fields.String(metadata=doc(f"The column that holds {content}. Empty for none."))


class ReadingQuerySchema(Schema):
    """For a file of any kind."""

    dry_run = fields.Boolean(
        metadata=doc(
            "True makes every check, shows the first rows in `preview`, and stores nothing."
        )
    )
    text_column = fields.List(
        fields.String(),
        validate=validate.Length(max=20),
        metadata=doc(
            "The column that holds the text, if not `text`. Several are joined, in order."
        ),
    )
    id_column = column("the id, if not `id`")
    label_column = fields.List(
        fields.String(),
        metadata=doc(
            "The column that holds the class, if not `label` or `labels`. Empty for none. Several "
            "are a class each, and hold 0 or 1."
        ),
    )
    format = fields.String(validate=validate.OneOf(FORMATS), metadata=doc("If it is not evident."))
    encoding = fields.String(metadata=doc("If the one that was detected is wrong."))
    delimiter = fields.String(metadata=doc("If not a comma, semicolon, tab or bar."))
    quotes = fields.Boolean(metadata=doc("False if a quote in a table is just a character."))
    backslashes = fields.Boolean(
        metadata=doc("Whether one escapes a quote, if that is not evident.")
    )
    sheet = fields.String(metadata=doc("Of a workbook, if several have the right columns."))
    member = fields.String(metadata=doc("Of a zip archive, to read only that one."))
    header_row = fields.Integer(
        validate=between(0, MAX_HEADER_ROW),
        metadata=doc(
            "Counted from 1, if it is not evident. 0 if there is none: columns are then 1, 2, …"
        ),
    )
    missing = fields.List(
        fields.String(),
        metadata=doc(
            "What stands for no label, if not `NA`, `NaN` and the like. Empty if nothing does."
        ),
    )


class FileQuerySchema(ReadingQuerySchema):
    annotator = Name(
        metadata=doc("Whose labels these are, if the file does not say.", type="string")
    )
    vector_column = column("the document's own vector, if not `vector`")
    selectable_column = column("whether it may be offered, if not `selectable`")
    annotator_column = column("who gave the label, if not `annotator`")
    seconds_column = column("how long the label took, if not `seconds`")
    skip_column = column("whether it is a skip, if not `skip`")
    final_column = column("whether it is a lead's decision, if not `final`")
    comment_column = column("a comment on the label. In a file of labels, by default `comment`")
    restore = fields.Boolean(metadata=doc("True also takes labels that have been retracted since."))


class ColumnsSchema(Schema):
    used = fields.Dict(
        keys=fields.String(),
        values=fields.String(),
        attribute="fields",
        required=True,
        metadata=doc("The column that each field was read from.", {"text": "Review"}),
    )
    meta = fields.List(
        fields.String(),
        attribute="others",
        required=True,
        metadata=doc("The other columns. Those of documents were kept in `meta`.", ["stars"]),
    )


def _finding(description: str, example: str | None) -> fields.String:
    return fields.String(required=True, allow_none=True, metadata=doc(description, example))


class FileSchema(Schema):
    format = fields.String(required=True, validate=validate.OneOf(FORMATS))
    tool = _finding("The one that made the file, such as `label-studio`, if that shows.", None)
    encoding = _finding("Of a text file.", "utf-8")
    delimiter = _finding("Between a table's cells.", ";")
    sheet = _finding("Of a workbook.", None)
    header_row = fields.Integer(
        required=True, allow_none=True, metadata=doc("Rows above it were skipped.", 1)
    )
    ignored_columns = fields.List(
        fields.Integer(), required=True, metadata=doc("Those with no header, counted from 1.", [])
    )
    members = fields.Integer(
        required=True,
        allow_none=True,
        metadata=doc(
            "Those read, of a zip archive. The format and the like are of the first.", None
        ),
    )
    rows = fields.Integer(required=True, metadata=doc("That were read.", 2))
    note = _finding("Anything else that is worth a look.", None)


class ReadSchema(Schema):
    file = fields.Nested(
        FileSchema, required=True, allow_none=True, metadata=doc("How a file was read.")
    )
    columns = fields.Nested(ColumnsSchema, required=True, allow_none=True)
    preview = fields.List(
        fields.Dict(),
        required=True,
        allow_none=True,
        metadata=doc(f"In a dry run, the first {_PREVIEW} rows in the shape that JSON has.", None),
    )


def body(schema: type[Schema], example: object) -> dict[str, Any]:
    """For the OpenAPI file: JSON in this shape, or a file."""
    form = {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
    content = {
        "application/json": {"schema": schema, "example": example},
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {"schema": form},
    }
    return {"required": True, "content": content}


def read(kind: str, name: str, query: dict[str, Any], reader: Reader = uploads.read) -> Upload:
    corpus = service().truth.corpus(name)
    limits = service().settings
    data = bodies.raw()
    part = request.files.get("file") if request.mimetype == "multipart/form-data" else None
    declared = [part.filename or "", part.mimetype] if part else [request.mimetype]
    target = Target(
        kind,
        most_rows=limits.max_documents,
        most_bytes=limits.max_body_mb * MB,
        multi_label=corpus.multi_label,
        classes=list(corpus.classes.values()),
        former_names=list(corpus.aliases),
        annotators=partial(labels.annotators, service(), corpus),
    )
    with rows.without_collecting():
        return files.read(data, Hints.of(query | {"declared": declared}), target, reader)


def account(upload: Upload, *, is_dry_run: bool) -> dict[str, Any]:
    file = vars(upload.source.report) | {"rows": len(upload.documents)}
    preview = list(islice(filter(None, upload.documents), _PREVIEW)) if is_dry_run else None
    return {"file": upload.columns and file, "columns": upload.columns, "preview": preview}
