"""The Flask application."""

from typing import Any

import msgspec
from flask import Flask, Response
from flask.json.provider import JSONProvider
from flask_smorest import Api

from nextlabel import __version__
from nextlabel.api import guard, problems, status, telemetry
from nextlabel.api.routes import (
    corpora,
    docs,
    documents,
    health,
    label_studio,
    labels,
    metrics,
    predict,
    results,
    select,
    strategies,
    stream,
    teachers,
    team,
    word_queries,
    words,
)
from nextlabel.loop.service import Service
from nextlabel.settings import MB, Settings

_DESCRIPTION = """\
Tells a labelling tool which texts people should label next. Register a corpus, then repeat:
`GET /select` or, for a team, `POST /select`, and post the labels. `/predict`
answers at any time.

Writes are all or nothing and safe to repeat. Errors are RFC 9457 problem details.

Once any API key exists, send one as a Bearer token or a Basic password. Each operation names, in
`x-role`, the least role that it needs: `read-only`, `annotator` or `admin`.
"""


class _Json(JSONProvider):
    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return msgspec.json.encode(obj).decode()

    def response(self, *args: Any, **kwargs: Any) -> Response:
        (value,) = args  # Flask and flask-smorest pass nothing else
        return Response(msgspec.json.encode(value) + b"\n", mimetype="application/json")

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        return msgspec.json.decode(s)


def create_app(settings: Settings | None = None) -> Flask:
    """It connects to Redis at the first request, so a server may fork after this."""
    settings = settings or Settings.read()
    app = Flask("nextlabel", static_folder=None)
    app.json = _Json(app)
    app.url_map.strict_slashes = False
    app.extensions["nextlabel"] = Service.connect(settings)
    app.config.update(
        MAX_CONTENT_LENGTH=settings.max_body_mb * MB + 1,  # see `bodies`
        API_TITLE="nextlabel",
        API_VERSION=__version__,
        API_SPEC_OPTIONS={
            "info": {"description": _DESCRIPTION, "license": {"name": "MIT", "identifier": "MIT"}},
            "security": [{"bearer": []}, {"basic": []}],
        },
        OPENAPI_VERSION="3.1.0",
    )

    api = Api(app)
    api.DEFAULT_ERROR_RESPONSE_NAME = None
    api.spec.components.security_scheme("bearer", {"type": "http", "scheme": "bearer"})
    api.spec.components.security_scheme("basic", {"type": "http", "scheme": "basic"})
    problems.install(app, api)
    telemetry.install(app)
    guard.install(app)
    groups = corpora, documents, labels, words, select, word_queries, stream, strategies, predict
    for routes in *groups, teachers, team, results, label_studio, health, metrics:
        api.register_blueprint(routes.blueprint)
    api.register_blueprint(label_studio.signals)

    app.register_blueprint(docs.blueprint(api.spec))
    app.register_blueprint(status.blueprint)
    return app
