from dataclasses import asdict
from typing import Any, ClassVar

from marshmallow import Schema, fields, validate

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas import answers, files, rows
from nextlabel.api.schemas.documents import (
    DocumentChangeSchema,
    IdsSchema,
    NewDocumentSchema,
    ReceiptSchema,
    warnings,
)
from nextlabel.api.schemas.fields import (
    DeletedSchema,
    Many,
    Name,
    PageQuerySchema,
    count,
    doc,
    following,
    items,
    status,
    version,
)
from nextlabel.api.schemas.filters import FilterQuerySchema, with_filter
from nextlabel.api.schemas.teachers import AnswerSchema
from nextlabel.loop.corpus import browsing, corpora, documents
from nextlabel.loop.corpus.browsing import DocumentView
from nextlabel.loop.paging import Page

blueprint = Blueprint("documents", "The texts of a corpus.")


class NewDocumentsSchema(Schema):
    documents = Many(fields.Nested(NewDocumentSchema), required=True)


class UploadedSchema(ReceiptSchema, files.ReadSchema):
    classes = fields.List(
        fields.String(), required=True, metadata=doc("The corpus's, now.", ["positive", "negative"])
    )
    status = status()
    version = version()


class DocumentChangesSchema(Schema):
    EXAMPLE: ClassVar[Any] = {"documents": [{"id": "r1", "meta": {"channel": "chat"}}]}

    documents = Many(fields.Nested(DocumentChangeSchema), required=True)


class UpdatedSchema(Schema):
    changed = count("Documents that are now different. For a repeat, 0.", 1)
    warnings = warnings()
    version = version()


class DocumentQuerySchema(FilterQuerySchema, PageQuerySchema):
    id = fields.List(fields.String(), metadata=doc("Only these documents."))
    label = Name(metadata=doc("Only those that people have given this class.", type="string"))
    state = fields.String(validate=validate.OneOf(browsing.STATES), metadata=doc("Only these."))


class DocumentSchema(Schema):
    id = fields.String(required=True, metadata=doc("Its id.", "r1"))
    text = fields.String(required=True, metadata=doc("Its text.", "Boils fast and looks lovely."))
    label = answers.label("The consensus of its votes. Null while there is none.")
    labels = answers.labels()
    state = fields.String(required=True, validate=validate.OneOf(browsing.STATES))
    selectable = fields.Boolean(required=True)
    audit = fields.Boolean(
        required=True, metadata=doc("Whether it was drawn to measure by.", False)
    )
    meta = fields.Dict(required=True)
    teachers = fields.Dict(
        keys=fields.String(),
        values=fields.Nested(AnswerSchema),
        required=True,
        metadata=doc("The answer of each teacher that has given one."),
    )


class DocumentPageSchema(Schema):
    items = items(DocumentSchema)
    next = following()


_EXAMPLE = {"documents": [{"id": "r3", "text": "Not as quiet as promised."}]}


@blueprint.operation(
    "POST",
    "/corpora/<name>/documents",
    query=files.FileQuerySchema,
    reply=UploadedSchema,
    requestBody=files.body(NewDocumentsSchema, _EXAMPLE),
)
def add_documents(query: dict[str, Any], name: str) -> dict[str, Any]:
    """Add documents

    Send `{"documents": [...]}` or a file, plain, gzipped or zipped: CSV, TSV, xlsx, Parquet, JSON,
    JSON Lines, RIS, a text on each line, or another labelling tool's export. A known id must come
    with the same text, and its other fields are then updated.
    """
    restore, dry_run = query.pop("restore", False), query.pop("dry_run", False)
    upload = files.read("documents", name, query)
    given, place = rows.documents(upload), upload.source.where
    account = files.account(upload, is_dry_run=dry_run)
    del upload  # so that its rows are freed before the documents are encoded
    corpus, receipt = documents.add(service(), name, given, place, restore=restore, dry_run=dry_run)
    stored = service().truth.corpus(name) if dry_run else corpus
    described = vars(corpora.describe(service(), stored)) | {"classes": [*corpus.classes.values()]}
    return described | asdict(receipt) | account


@blueprint.operation(
    "GET", "/corpora/<name>/documents", query=DocumentQuerySchema, reply=DocumentPageSchema
)
def list_documents(query: dict[str, Any], name: str) -> Page[DocumentView]:
    """List or search the documents, in the order they were added"""
    return browsing.page(service(), name, browsing.SearchQuery(**with_filter(query)))


@blueprint.operation(
    "PATCH", "/corpora/<name>/documents", body=DocumentChangesSchema, reply=UpdatedSchema
)
def update_documents(body: dict[str, Any], name: str) -> dict[str, Any]:
    """Change documents' meta, or whether they are selectable

    `meta` is a JSON Merge Patch (RFC 7396): its fields are added or replaced, null removes one,
    and the others stay. If any id is unknown, nothing changes.
    """
    corpus, update = documents.update(service(), name, body["documents"])
    return vars(update) | {"version": corpus.version}


@blueprint.operation(
    "POST", "/corpora/<name>/documents/delete", body=IdsSchema, reply=DeletedSchema
)
def delete_documents(body: dict[str, Any], name: str) -> dict[str, int]:
    """Remove documents, with their labels and answers"""
    corpus, deleted = documents.remove(service(), name, body["ids"])
    return {"deleted": deleted, "version": corpus.version}
