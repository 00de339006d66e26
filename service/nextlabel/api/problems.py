"""Every error as RFC 9457 problem details."""

import logging
from collections.abc import Iterator
from http import HTTPStatus
from itertools import islice
from typing import Any

from flask import Flask, Response, jsonify, request
from flask_smorest import Api
from gunicorn.http.errors import ParseException
from marshmallow import Schema, fields
from werkzeug import exceptions

from nextlabel import errors
from nextlabel.api import bodies
from nextlabel.api.schemas.fields import doc
from nextlabel.errors import Invalid, Malformed, Problem
from nextlabel.store import connection

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

# RFC 9110's names, which Python has only from 3.13 on.
_RENAMED = {413: "Content Too Large", 422: "Unprocessable Content"}

# For the OpenAPI file: what each status means here, and an example.
_MEANINGS = {
    "The request cannot be read.": Malformed(
        "Line 3 is not valid JSON: invalid character (byte 9)."
    ),
    "The API key is missing or unknown.": errors.UnknownKey(
        "This API key is unknown, or has been revoked."
    ),
    "The key or the origin may not do this.": errors.CorpusForbidden(
        "Your key is limited to 'tickets'."
    ),
    "There is no such corpus.": errors.UnknownCorpus("There is no corpus 'reviwes'."),
    "The request is at odds with what is stored.": errors.IdTaken(
        "documents[0]: The id 'r1' already belongs to another text."
    ),
    "A limit would be passed.": errors.TooLarge(
        "2,000,001 documents would pass NEXTLABEL_MAX_DOCUMENTS."
    ),
    "A field or parameter is wrong.": Invalid("n: Must be from 1 to 50,000."),
    "Too many requests.": errors.TooMany("This key has passed NEXTLABEL_RATE_LIMIT, 600 a minute."),
    "Redis is down, the replica is busy or the corpus is not yet built.": errors.RedisDown(
        "Redis is not serving requests."
    ),
    "Redis's memory or disk is full.": errors.Full(
        "Redis is out of memory, and nothing was written."
    ),
}

_RETRY_AFTER = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}


class FieldErrorSchema(Schema):
    field = fields.String(required=True, metadata=doc("Where it is.", "labels[2].id"))
    message = fields.String(required=True, metadata=doc("What is wrong there.", "Missing."))


class ProblemSchema(Schema):
    type = fields.String(
        required=True,
        metadata=doc(
            "The kind of problem, for a program to test. Later releases can add more.",
            "urn:nextlabel:unknown-corpus",
        ),
    )
    title = fields.String(required=True, metadata=doc("The name of the status.", "Not Found"))
    status = fields.Integer(required=True, metadata=doc("The HTTP status.", 404))
    detail = fields.String(required=True, metadata=doc("The cause, and what to do about it."))
    errors = fields.List(fields.Nested(FieldErrorSchema), metadata=doc("The first ten at most."))


def details(problem: Problem) -> dict[str, Any]:
    body: dict[str, Any] = {
        "type": f"urn:nextlabel:{problem.kind}",
        "title": _RENAMED.get(problem.status) or HTTPStatus(problem.status).phrase,
        "status": problem.status,
        "detail": str(problem),
    }
    if problem.fields:
        body["errors"] = [{"field": field, "message": why} for field, why in problem.fields]
    return body


def of_status(status: int, detail: str) -> Problem:
    """For a request that the web server or the framework refuses by itself."""
    problem = Problem(detail) if status == Problem.status else Malformed(detail)
    problem.status = status
    return problem


def install(app: Flask, api: Api) -> None:
    app.register_error_handler(Problem, _reply)
    app.register_error_handler(connection.Failure, _from_redis)
    app.register_error_handler(Exception, _from_bug)
    app.register_error_handler(exceptions.HTTPException, _from_werkzeug)
    # gunicorn parses a chunked body only as the view reads it.
    app.register_error_handler(ParseException, lambda _: _reply(Malformed("Broken chunked body.")))
    too_long = of_status(414, "Request Line is too large (16384 > 8190)")
    for meaning, example in (_MEANINGS | {"The URL is too long.": too_long}).items():
        content = {MEDIA_TYPE: {"schema": ProblemSchema, "example": details(example)}}
        described: dict[str, Any] = {"description": meaning, "content": content}
        if example.status in (429, 503, 507):
            described["headers"] = {"Retry-After": _RETRY_AFTER}
        api.spec.components.response(f"Problem{example.status}", described)


def invalid(messages: Any, place: str = "") -> Invalid:
    """marshmallow's nested messages as one sentence and a flat list."""
    found = list(islice(_flatten(messages, place), 10))
    return Invalid(" ".join(f"{field}: {message}" for field, message in found[:3]), found)


def _flatten(messages: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(messages, dict):
        for key, inner in messages.items():
            step = f"[{key}]" if isinstance(key, int) else f".{key[:60]}"
            yield from _flatten(inner, path if key == "_schema" else path + step)
    else:
        yield from ((path.removeprefix(".") or "body", message) for message in messages)


def _reply(problem: Problem) -> Response:
    response = jsonify(details(problem))
    response.status_code = problem.status
    response.mimetype = MEDIA_TYPE
    if problem.retry_after:
        response.headers["Retry-After"] = str(problem.retry_after)
    if problem.status == 401:
        response.headers["WWW-Authenticate"] = 'Basic realm="nextlabel", Bearer realm="nextlabel"'
    return response


def _from_redis(failure: connection.Failure) -> Response:
    problem = connection.explain(failure)
    log.warning(problem)
    return _reply(problem)


def _from_bug(error: Exception) -> Response:
    log.error("A request failed.", exc_info=error)
    return _reply(Problem("This is a fault in nextlabel. Its log has this reply's X-Request-ID."))


def _from_werkzeug(error: exceptions.HTTPException) -> Response:
    path = errors.quoted(request.path)
    match error:
        case exceptions.RequestEntityTooLarge():
            return _reply(bodies.too_large())
        case exceptions.ClientDisconnected():
            return _reply(bodies.cut_short())
        case exceptions.NotFound():
            return _reply(
                errors.NotFound(f"There is no route {path}. /docs lists those there are.")
            )
        case exceptions.MethodNotAllowed():
            allowed = ", ".join(sorted(error.valid_methods or ()))
            response = _reply(errors.WrongMethod(f"{path} takes {allowed}, not {request.method}."))
            response.headers["Allow"] = allowed
            return response
        case _:
            return _reply(of_status(error.code or 500, error.description or error.name))
