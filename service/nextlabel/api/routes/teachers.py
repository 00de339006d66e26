from functools import partial
from typing import Any, ClassVar, get_args

from marshmallow import Schema, ValidationError, fields, post_load, validate

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas import files, rows
from nextlabel.api.schemas.fields import (
    Id,
    Many,
    Name,
    PageQuerySchema,
    count,
    doc,
    following,
    interval,
    items,
    version,
)
from nextlabel.api.schemas.teachers import AnswerSchema, NewAnswerSchema, new_answer
from nextlabel.formats import answers
from nextlabel.loop.access import ANNOTATOR
from nextlabel.loop.corpus import teachers
from nextlabel.loop.corpus.teachers import DocumentAnswer
from nextlabel.loop.reports import teachers as figures

blueprint = Blueprint("teachers", "What models and rules have said of the documents.")


class NewDocumentAnswerSchema(NewAnswerSchema):
    id = Id(required=True, metadata=doc("The document.", "r1"))

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> DocumentAnswer:
        return DocumentAnswer(data.pop("id"), new_answer(data))


class AnswerRowSchema(NewAnswerSchema):
    """Of a file, which can name a document by its text."""

    id = Id(allow_none=True)
    text = fields.String(allow_none=True)

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> DocumentAnswer:
        id_, text = data.pop("id", None), data.pop("text", None) or None
        if id_ is None and text is None:
            raise ValidationError("It has neither an id nor a text.")
        return DocumentAnswer(id_, new_answer(data), text)


class NewAnswersSchema(Schema):
    answers = Many(fields.Nested(NewDocumentAnswerSchema), required=True)


class AnswersQuerySchema(files.ReadingQuerySchema):
    confidence_column = files.column("how sure the teacher is of its label, if not `confidence`")
    probability_column = fields.List(
        fields.String(),
        metadata=doc("Repeated: a column of one class's probabilities, named after that class."),
    )
    unknown_classes = fields.String(
        validate=validate.OneOf(get_args(teachers.UnknownClasses)),
        metadata=doc(
            "For an answer that names no class of the corpus: `refuse` the request, `add` the "
            "class, or `skip` the answer. By default `refuse`, but a corpus with no classes takes "
            "them from answers that all have probabilities for the same ones."
        ),
    )


class AnswersTakenSchema(files.ReadSchema):
    accepted = count("Answers that are now stored.", 2)
    skipped = count("Rows with no answer, and those that `unknown_classes=skip` left out.", 0)
    added_classes = fields.List(
        fields.String(), required=True, metadata=doc("Classes that the answers made.", [])
    )
    version = version()


class DocumentAnswerSchema(AnswerSchema):
    id = fields.String(required=True, metadata=doc("The document.", "r1"))


class AnswerPageSchema(Schema):
    items = items(DocumentAnswerSchema)
    next = following()


class ConversionSchema(Schema):
    EXAMPLE: ClassVar[Any] = {"annotator": "gpt"}

    annotator = Name(
        required=True,
        allow_none=True,
        metadata=doc("Whose labels were a model's: null for those that name no annotator."),
    )


class ConvertedSchema(Schema):
    moved = count("Labels that are now answers.", 2000)
    skips = count("The annotator's skips, which were retracted.", 0)
    decisions = count("Final decisions under that name, which stay.", 0)
    version = version()


def _class(description: str, example: str) -> fields.String:
    return fields.String(required=True, allow_none=True, metadata=doc(description, example))


class ConfusionSchema(Schema):
    label = _class("People's class. Null if a multi-label teacher wrongly adds one.", "negative")
    answer = _class("What the teacher says instead. Null if it just misses the class.", "positive")
    count = count("The held-out labels on which it did so.", 9)
    out_of = fields.Integer(required=True, metadata=doc("Those on which it could have.", 48))
    share = interval("How often it does so.")


class TeacherSchema(Schema):
    name = fields.String(required=True, metadata=doc("The teacher.", "gpt-4o-mini"))
    answers = count("The documents that it has answered.", 2000)
    held_out = count("Those of them that have a label of the audit or the test set.", 100)
    accuracy = interval("On those held-out documents. Null if it is too soon to tell.")
    reason = fields.String(
        required=True, allow_none=True, metadata=doc("Why there is no accuracy, if so.", None)
    )
    confusions = items(ConfusionSchema)


class TeacherListSchema(Schema):
    items = items(TeacherSchema)
    version = version()


_EXAMPLE = {
    "answers": [
        {"id": "r1", "label": "positive", "confidence": 0.9},
        {"id": "r2", "probabilities": {"positive": 0.2, "negative": 0.8}},
    ]
}
_TEACHER = "/corpora/<name>/teachers/<path:teacher>"


@blueprint.operation(
    "POST",
    f"{_TEACHER}/answers",
    query=AnswersQuerySchema,
    reply=AnswersTakenSchema,
    role=ANNOTATOR,
    requestBody=files.body(NewAnswersSchema, _EXAMPLE),
)
def add_answers(query: dict[str, Any], name: str, teacher: str) -> dict[str, Any]:
    """Store a teacher's answers

    Send `{"answers": [...]}`, or a file with a column of ids or texts and either one of labels or
    one of probabilities for each class. The first call makes the teacher, and a later answer
    replaces an earlier one. An answer is never a label: its document stays on offer.
    """
    policy, dry_run = query.pop("unknown_classes", None), query.pop("dry_run", False)
    class_columns = query.pop("probability_column", ())
    reader = partial(answers.read, teacher=teacher, class_columns=class_columns)
    upload = files.read("answers", name, query, reader)
    if is_file := bool(upload.columns):
        schema = AnswerRowSchema()
        loaded = rows.load(upload, lambda row: row and schema.load(row))
    else:
        loaded = rows.load(upload, NewDocumentAnswerSchema().load)
    filled = [position for position, each in enumerate(loaded) if each]

    def place(position: int) -> str:
        return upload.source.where(filled[position])

    given = [loaded[position] for position in filled]
    corpus, receipt = teachers.post(
        service(),
        name,
        teacher,
        given,
        place,
        is_file=is_file,
        unknown_classes=policy,
        dry_run=dry_run,
    )
    counts = {"skipped": len(loaded) - receipt.accepted, "version": corpus.version}
    return vars(receipt) | counts | files.account(upload, is_dry_run=dry_run)


@blueprint.operation("GET", f"{_TEACHER}/answers", query=PageQuerySchema, reply=AnswerPageSchema)
def list_answers(query: dict[str, Any], name: str, teacher: str) -> dict[str, Any]:
    """List a teacher's answers, by document"""
    page = teachers.page(service(), name, teacher, **query)
    return {"items": [{"id": id_, **vars(view)} for id_, view in page.items], "next": page.next}


@blueprint.operation(
    "POST", f"{_TEACHER}/from-annotator", body=ConversionSchema, reply=ConvertedSchema
)
def convert_annotator(body: dict[str, Any], name: str, teacher: str) -> dict[str, Any]:
    """Turn an annotator who was really a model into a teacher

    In one step, the annotator's labels become this teacher's answers and are retracted. Documents
    that are left with no label are on offer again.
    """
    corpus, moved = teachers.convert(service(), name, teacher, body["annotator"] or "")
    return vars(moved) | {"version": corpus.version}


@blueprint.operation("GET", "/corpora/<name>/teachers", reply=TeacherListSchema)
def list_teachers(name: str) -> figures.Teachers:
    """List the teachers, with their accuracy and commonest confusions

    The figures come from people's held-out labels: those of the audit and the test set.
    """
    return figures.report(service(), service().truth.corpus(name))


@blueprint.operation("DELETE", _TEACHER, reply=None, status=204)
def delete_teacher(name: str, teacher: str) -> None:
    """Forget a teacher and its answers"""
    teachers.delete(service(), name, teacher)
