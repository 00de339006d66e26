from typing import Any, ClassVar

from marshmallow import Schema, fields, post_load

from nextlabel.api import answers
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.fields import (
    AcceptedSchema,
    DeletedSchema,
    Id,
    Many,
    Name,
    PageQuerySchema,
    between,
    doc,
    following,
    items,
)
from nextlabel.api.routes.documents import IdsSchema
from nextlabel.loop import labels
from nextlabel.loop.access import ANNOTATOR
from nextlabel.loop.labels import LabelView, NewLabel
from nextlabel.loop.paging import Page

blueprint = Blueprint("labels", "What people have said of the documents.")


class NewLabelSchema(Schema):
    id = Id(required=True, metadata=doc("The document.", "r1"))
    label = Name(allow_none=True, metadata=doc("Its class.", "positive"))
    labels = answers.given_labels()
    skip = fields.Boolean(metadata=doc("True, in place of a label, for “I can't tell”.", False))
    annotator = Name(allow_none=True, metadata=doc("Who says so.", "annotator-1"))
    seconds = fields.Float(
        allow_none=True, validate=between(0, 10**9), metadata=doc("How long it took.", 4.5)
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> NewLabel:
        return NewLabel(**answers.merged_or_skipped(data))


class NewLabelsSchema(Schema):
    EXAMPLE: ClassVar[Any] = {
        "labels": [{"id": "r1", "label": "positive"}, {"id": "r2", "label": "negative"}]
    }

    labels = Many(fields.Nested(NewLabelSchema), required=True)


class LabelSchema(Schema):
    id = fields.String(required=True, metadata=doc("The document.", "r1"))
    label = answers.label("Null for a skip.")
    labels = answers.labels()
    skip = fields.Boolean(required=True, metadata=doc("Whether it is a skip.", False))
    annotator = fields.String(required=True, allow_none=True, metadata=doc("If named.", None))
    seconds = fields.Float(required=True, allow_none=True, metadata=doc("If given.", 4.5))
    time = fields.DateTime(required=True, metadata=doc("When it arrived."))


class LabelPageSchema(Schema):
    items = items(LabelSchema)
    next = following()


class RetractionSchema(IdsSchema):
    EXAMPLE: ClassVar[Any] = {"ids": ["r2"]}

    annotator = Name(
        allow_none=True,
        metadata=doc("Whose labels go: null for those with none. If left out, everyone's."),
    )


@blueprint.operation(
    "POST", "/corpora/<name>/labels", body=NewLabelsSchema, reply=AcceptedSchema, role=ANNOTATOR
)
def add_labels(body: dict[str, Any], name: str) -> dict[str, int]:
    """Label or skip documents

    An annotator's later label of a document replaces their earlier one. Labels that name no
    annotator count as those of one person.
    """
    corpus = labels.post(service(), name, body["labels"])
    return {"accepted": len(body["labels"]), "version": corpus.version}


@blueprint.operation("GET", "/corpora/<name>/labels", query=PageQuerySchema, reply=LabelPageSchema)
def list_labels(query: dict[str, Any], name: str) -> Page[LabelView]:
    """List every annotator's labels and skips, by document"""
    return labels.page(service(), name, **query)


@blueprint.operation(
    "POST",
    "/corpora/<name>/labels/delete",
    body=RetractionSchema,
    reply=DeletedSchema,
    role=ANNOTATOR,
)
def delete_labels(body: dict[str, Any], name: str) -> dict[str, int]:
    """Retract labels and skips

    A document that is left with no label is on offer again.
    """
    whose = (body["annotator"] or "") if "annotator" in body else None
    corpus, deleted = labels.retract(service(), name, body["ids"], whose)
    return {"deleted": deleted, "version": corpus.version}
