from typing import Any

from flask import Response, stream_with_context
from marshmallow import fields, validate

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas.fields import (
    PropagateQuerySchema,
    doc,
)
from nextlabel.api.schemas.filters import FilterQuerySchema, with_filter
from nextlabel.api.schemas.progress import ProgressQuerySchema, ProgressSchema
from nextlabel.errors import Invalid
from nextlabel.formats.writers.exports import MEDIA_TYPES
from nextlabel.loop.reports import exporting, progress, references

blueprint = Blueprint("results", "How good the model is, and how to take it away.")


class ExportQuerySchema(FilterQuerySchema, PropagateQuerySchema):
    format = fields.String(
        load_default="csv",
        validate=validate.OneOf(MEDIA_TYPES),
        metadata=doc(
            "JSON Lines also has the probabilities. RIS has people's decisions, for a review's "
            "tools, and no predictions."
        ),
    )
    relevant = fields.List(
        fields.String(),
        metadata=doc(
            "For RIS, the classes that mean relevant. By default the goal's class, or else one "
            "with a name such as `included`."
        ),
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
    labelled documents that are not selectable. With a filter, the figures and the advice are about
    the documents that pass it.
    """
    return progress.report(service(), service().truth.corpus(name), **with_filter(query))


@blueprint.operation(
    "GET",
    "/corpora/<name>/export",
    query=ExportQuerySchema,
    reply=None,
    responses=_download(*MEDIA_TYPES.values()),
)
def export_documents(query: dict[str, Any], name: str) -> Response:
    """Download every document, with its human label and the model's prediction"""
    corpus = service().truth.corpus(name)
    form, where = query["format"], with_filter(query)["where"]
    if form == "ris":
        parts = references.export(service(), corpus, where, query.get("relevant", []))
    elif "relevant" in query:
        raise Invalid("relevant: It is only for `format=ris`.")
    else:
        parts = exporting.documents(service(), corpus, form, where, propagate=query["propagate"])
    response = Response(stream_with_context(parts), mimetype=MEDIA_TYPES[form])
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
