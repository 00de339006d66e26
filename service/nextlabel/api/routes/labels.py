from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, post_load, validates_schema

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import caller, service
from nextlabel.api.schemas import files, rows, votes
from nextlabel.api.schemas.documents import NewDocumentSchema
from nextlabel.api.schemas.fields import (
    AcceptedSchema,
    DeletedSchema,
    Id,
    Many,
    Name,
    PageQuerySchema,
    count,
    doc,
    following,
    items,
)
from nextlabel.formats.uploads import Upload
from nextlabel.loop.access import ADMIN, ANNOTATOR
from nextlabel.loop.corpus import labels
from nextlabel.loop.corpus.labels import NewLabel

blueprint = Blueprint("labels", "What people have said of the documents.")


class NewLabelSchema(votes.NewVoteSchema):
    id = Id(required=True, metadata=doc("The document.", "r1"))

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> NewLabel:
        return NewLabel(data.pop("id"), votes.new_vote(data))


class NewLabelsSchema(Schema):
    labels = Many(fields.Nested(NewLabelSchema), required=True)


class LabelsTakenSchema(AcceptedSchema, files.ReadSchema):
    outdated = votes.outdated()


class LabelSchema(votes.VoteSchema):
    id = fields.String(required=True, metadata=doc("The document.", "r1"))


class LabelPageSchema(Schema):
    items = items(LabelSchema)
    next = following()


class LabelQuerySchema(PageQuerySchema):
    annotator = Name(
        allow_none=True,
        metadata=doc("Only theirs. Empty for the labels that name no annotator.", type="string"),
    )


class RetractionSchema(Schema):
    """With `ids`, `annotator` or both."""

    EXAMPLE: ClassVar[Any] = {"ids": ["r2"]}

    ids = Many(Id(), metadata=doc("The documents. If left out, all of the annotator's."))
    annotator = Name(
        allow_none=True,
        metadata=doc("Whose labels go: null for those with none. If left out, everyone's."),
    )
    final = fields.Boolean(
        metadata=doc("Whether final decisions go too. By default only with `ids`. For admins.")
    )
    unnamed = fields.Boolean(
        metadata=doc("With no `ids`, true retracts every label that names no annotator.")
    )

    @validates_schema
    def _check(self, data: dict[str, Any], **kwargs: Any) -> None:
        """An unset variable in a script must not retract every label that a file has brought."""
        is_specific = "ids" in data or data.get("annotator")
        if is_specific and data.get("unnamed"):
            raise ValidationError("It goes with neither `ids` nor an annotator's name.", "unnamed")
        if not (is_specific or data.get("unnamed")):
            raise ValidationError(
                'Give "ids", the name of an "annotator", or both. '
                'To retract every label that names no annotator, send "unnamed": true.'
            )


class RetractedSchema(DeletedSchema):
    decisions = count("Final decisions that the request covered, and that stay.", 0)


_EXAMPLE = {"labels": [{"id": "r1", "label": "positive"}, {"id": "r2", "label": "negative"}]}


@blueprint.operation(
    "POST",
    "/corpora/<name>/labels",
    query=files.FileQuerySchema,
    reply=LabelsTakenSchema,
    role=ANNOTATOR,
    requestBody=files.body(NewLabelsSchema, _EXAMPLE),
)
def add_labels(query: dict[str, Any], name: str) -> dict[str, Any]:
    """Label or skip documents

    Send `{"labels": [...]}`, or a file with a column of labels and one of ids or texts. An
    annotator's latest label of a document stands, by its `time` if it has one. Labels that name no
    annotator count as those of one person.
    """
    restore, dry_run = query.pop("restore", False), query.pop("dry_run", False)
    upload = files.read("labels", name, query)
    placed = [(number, label) for number, row in enumerate(_load(upload)) for label in row]
    if any(label.vote.final for _, label in placed):
        caller().require_role(ADMIN)
    given = [label for _, label in placed]

    def place(position: int) -> str:
        return upload.source.where(placed[position][0])

    is_file = bool(upload.columns)
    corpus, outcome = labels.post(
        service(), name, given, place, is_file=is_file, restore=restore, dry_run=dry_run
    )
    counts = {"accepted": len(given), "outdated": outcome.outdated}
    return counts | {"version": corpus.version} | files.account(upload, is_dry_run=dry_run)


def _load(upload: Upload) -> list[list[NewLabel]]:
    """The labels of each row: a file's can have none, or several."""
    if not upload.columns:
        schema = NewLabelSchema()
        return rows.load(upload, lambda row: [schema.load(row)])
    as_document = NewDocumentSchema()

    def load(row: dict[str, Any]) -> list[NewLabel]:
        document = as_document.load({**row, "text": row.get("text") or "", "meta": None})
        if document.votes and document.id is None and not document.text:
            raise ValidationError("It has neither an id nor a text.")
        return [NewLabel(document.id, vote, document.text or None) for vote in document.votes]

    return rows.load(upload, load)


@blueprint.operation("GET", "/corpora/<name>/labels", query=LabelQuerySchema, reply=LabelPageSchema)
def list_labels(query: dict[str, Any], name: str) -> dict[str, Any]:
    """List the labels and skips of every annotator, or of one, by document"""
    page = labels.page(service(), name, **query)
    return {"items": [{"id": each.id, **vars(each.vote)} for each in page.items], "next": page.next}


@blueprint.operation(
    "POST",
    "/corpora/<name>/labels/delete",
    body=RetractionSchema,
    reply=RetractedSchema,
    role=ANNOTATOR,
)
def delete_labels(body: dict[str, Any], name: str) -> dict[str, int]:
    """Retract labels and skips

    A document that is left with no label is on offer again. Final decisions go only if the key
    is an admin's.

    With an `annotator` and no `ids`, all of that annotator's work is retracted. That takes an
    admin's key, and leaves final decisions unless `final` is true.
    """
    annotator = body.get("annotator") or ""
    if "ids" in body:
        whose = annotator if "annotator" in body else None
        even_final = caller().role == ADMIN and body.get("final", True)
        corpus, outcome = labels.retract(service(), name, body["ids"], whose, even_final=even_final)
    else:
        caller().require_role(ADMIN)  # a key is not tied to one annotator
        even_final = body.get("final", False)
        corpus, outcome = labels.retract_all(service(), name, annotator, even_final=even_final)
    return vars(outcome) | {"version": corpus.version}
