from typing import Any

from flask import Response, stream_with_context
from marshmallow import Schema, fields, validate

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas.fields import (
    PropagateQuerySchema,
    between,
    count,
    doc,
    figure,
    interval,
    items,
    version,
)
from nextlabel.api.schemas.goals import GoalFiguresSchema
from nextlabel.formats.exports import WRITERS
from nextlabel.learning.goals.base import MIN_GAIN, MIN_RECALL
from nextlabel.loop.reports import exporting, progress
from nextlabel.loop.reports.relies_on import FEWEST_ANSWERS

blueprint = Blueprint("results", "How good the model is, and how to take it away.")


class ProgressQuerySchema(PropagateQuerySchema):
    min_gain = fields.Float(
        load_default=MIN_GAIN,
        validate=between(0, 1),
        metadata=doc(
            "`stop` needs the last half of the labels, and the last quarter, to gain less."
        ),
    )
    min_recall = fields.Float(
        load_default=MIN_RECALL,
        validate=between(0, 1),
        metadata=doc("For `classify`, `stop` needs the model to find this share of every class."),
    )


class ClassFiguresSchema(Schema):
    name = fields.String(required=True, metadata=doc("The class.", "positive"))
    labels = count("That the model learnt from.", 410)
    held_out = count("Of the audit and the test set.", 47)
    share = interval("Of the corpus, that truly has the class. If null, `share_reason` says why.")
    predicted_share = fields.Float(
        required=True,
        metadata=doc("Of the corpus, that the model gives it. That can be far from `share`.", 0.52),
    )
    precision = interval("On new texts. Null until the model gives it to a held-out document.")
    recall = interval("On new texts. Null until a held-out label has it.")
    words = fields.List(
        fields.String(), required=True, metadata=doc("That speak most for it.", ["love", "great"])
    )


class PointSchema(Schema):
    labels = count("The first so many.", 450)
    accuracy = interval("Of their model, on today's held-out labels.")
    changed = fields.Float(
        required=True, metadata=doc("The share of its predictions that have changed since.", 0.08)
    )


class StoppingSchema(Schema):
    advice = fields.String(
        required=True, validate=validate.OneOf(["too_early", "continue", "stop"])
    )
    reason = fields.String(required=True, metadata=doc("The evidence, in words."))
    recent_labels = fields.Integer(
        required=True, allow_none=True, metadata=doc("The last quarter of the labels.", 225)
    )
    changed = figure("The share of predictions that those changed.", 0.04)
    gain = figure("The accuracy that they added, by the model's own probabilities.", 0.008)


class ViewShareSchema(Schema):
    view = fields.String(
        required=True,
        metadata=doc("words, characters, topics, clusters, vectors or anchors.", "vectors"),
    )
    encoder = fields.String(
        required=True,
        allow_none=True,
        metadata=doc("That made the view's vectors, if one did.", "intfloat/e5-small-v2"),
    )
    share = fields.Float(required=True, metadata=doc("Its weight. The shares sum to 1.", 0.66))
    usual_share = fields.Float(required=True, metadata=doc("Its weight before any label.", 0.52))


class TeacherShareSchema(Schema):
    name = fields.String(required=True, metadata=doc("The teacher.", "gpt-4o-mini"))
    share = fields.Float(
        required=True, metadata=doc("Its part, from 0 to 1, in how documents' scores differ.", 0.8)
    )
    trust = fields.Dict(
        keys=fields.String(),
        values=fields.Float(),
        required=True,
        metadata=doc(
            "For each class, the weight of that answer: 1 is a label's, and 0 is none. A class is "
            f"left out until the teacher's probabilities for it add up to {FEWEST_ANSWERS}.",
            {"positive": 0.9, "negative": 0.7},
        ),
    )


class WithAnswersSchema(Schema):
    """How the model does on documents that a teacher has answered."""

    documents = count("That have an answer.", 5000)
    held_out = count("Those of them with a held-out label.", 100)
    accuracy = interval("On those. Null if it is too soon to tell.")
    reason = fields.String(
        required=True, allow_none=True, metadata=doc("Why there is no accuracy, if so.", None)
    )


class RelianceSchema(Schema):
    """What the labels have taught the model to trust."""

    views = items(ViewShareSchema)
    propagation = figure("The graph's weight, from 0 to `alpha`. Null without `propagate`.", 0.45)
    teachers = items(TeacherShareSchema)


class LabelNoiseSchema(Schema):
    """How far wrong labels hold down the measured accuracy."""

    ceiling = interval("The share of the held-out labels that are right: a perfect model's score.")
    reason = fields.String(
        required=True, allow_none=True, metadata=doc("Why there is no ceiling, if so.", None)
    )
    warning = fields.String(
        required=True, allow_none=True, metadata=doc("To show beside the accuracy, if any.", None)
    )


class ProgressSchema(Schema):
    corpus = fields.String(required=True, metadata=doc("The corpus.", "reviews"))
    version = version()
    labels = count("That the model learnt from, the audit's included.", 900)
    audit = count("Labels of the audit sample, each held out in turn.", 100)
    test = count("Held-out labels of documents that are not selectable.", 0)
    accuracy = interval("On new texts, with no teacher's answer. Null if it is too soon to tell.")
    reason = fields.String(
        required=True, allow_none=True, metadata=doc("Why there is no accuracy, if so.", None)
    )
    label_noise = fields.Nested(LabelNoiseSchema, required=True)
    baseline = figure("The accuracy of always answering the commonest class.", 0.52)
    goal = fields.Nested(GoalFiguresSchema, required=True)
    classes = items(ClassFiguresSchema)
    share_reason = fields.String(
        required=True, allow_none=True, metadata=doc("Why classes have no `share`, if so.", None)
    )
    curve = items(PointSchema)
    stopping = fields.Nested(StoppingSchema, required=True)
    relies_on = fields.Nested(RelianceSchema, required=True)
    with_answers = fields.Nested(
        WithAnswersSchema, required=True, allow_none=True, metadata=doc("If it has teachers.", None)
    )


class ExportQuerySchema(PropagateQuerySchema):
    format = fields.String(
        load_default="csv",
        validate=validate.OneOf(WRITERS),
        metadata=doc("JSON Lines also has the probabilities."),
    )


def _download(*media_types: str) -> dict[int, Any]:
    file = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"description": "The file.", "content": dict.fromkeys(media_types, file)}}


def _attached(response: Response, filename: str) -> Response:
    response.headers.set("Content-Disposition", "attachment", filename=filename)
    return response


@blueprint.operation(
    "GET", "/corpora/<name>/progress", query=ProgressQuerySchema, reply=ProgressSchema
)
def get_progress(query: dict[str, Any], name: str) -> progress.Progress:
    """Estimate the model's accuracy, and advise on stopping

    The estimate comes from the audit that `POST /select` mixes into its batches, and from any
    labelled documents that are not selectable.
    """
    return progress.report(service(), service().truth.corpus(name), **query)


@blueprint.operation(
    "GET",
    "/corpora/<name>/export",
    query=ExportQuerySchema,
    reply=None,
    responses=_download(*(media_type for _, media_type in WRITERS.values())),
)
def export_documents(query: dict[str, Any], name: str) -> Response:
    """Download every document, with its human label and the model's prediction"""
    corpus = service().truth.corpus(name)
    form = query["format"]
    parts = exporting.documents(service(), corpus, form, propagate=query["propagate"])
    response = Response(stream_with_context(parts), mimetype=WRITERS[form][1])
    return _attached(response, f"{name}.{form}")


@blueprint.operation(
    "GET",
    "/corpora/<name>/model",
    query=PropagateQuerySchema,
    reply=None,
    responses=_download("application/octet-stream"),
)
def export_model(query: dict[str, Any], name: str) -> Response:
    """Download the classifier, to predict with no service

    It is a NumPy archive with no pickle, which `nextlabel.offline.load` reads.
    """
    data = exporting.classifier(service(), service().truth.corpus(name), **query)
    return _attached(Response(data, mimetype="application/octet-stream"), f"{name}.npz")
