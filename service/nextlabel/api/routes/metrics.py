from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST

from nextlabel.api import telemetry
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import caller, service
from nextlabel.errors import CorpusForbidden

blueprint = Blueprint("metrics", "For Prometheus.")

_TEXT = {"description": "OK", "content": {"text/plain": {"schema": {"type": "string"}}}}


@blueprint.operation("GET", "/metrics", reply=None, errors=(409,), responses={200: _TEXT})
def get_metrics() -> Response:
    """Report requests, corpora and jobs in Prometheus's text format"""
    if caller().corpora is not None:
        raise CorpusForbidden(
            "The metrics name every corpus, so they need a key that sees them all."
        )
    return Response(telemetry.exposition(service()), content_type=CONTENT_TYPE_LATEST)
