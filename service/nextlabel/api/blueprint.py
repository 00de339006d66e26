"""One decorator that routes a view, checks its input, shapes its reply and documents all three."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NoReturn, TypeVar

import flask_smorest
from marshmallow import RAISE, Schema, ValidationError
from webargs.flaskparser import FlaskParser

from nextlabel.api import bodies, guard, problems
from nextlabel.errors import Invalid, Malformed, RepeatedParameter, listed
from nextlabel.formats import json_files
from nextlabel.loop import access
from nextlabel.loop.teachers import roster
from nextlabel.store.records import NAME

View = TypeVar("View", bound=Callable[..., Any])

_NAME = {
    "name": "name",
    "in": "path",
    "description": "The name of the corpus.",
    "example": "kettles",
    "schema": {"type": "string", "pattern": NAME},
}
_TEACHER = {
    "name": "teacher",
    "in": "path",
    "description": "The name of the teacher.",
    "example": "gpt-4o-mini",
    "schema": {"type": "string", "pattern": roster.NAME, "maxLength": roster.MAX_NAME_LENGTH},
}


class _Parser(FlaskParser):
    def load_json(self, req: Any, schema: Schema) -> Any:
        if not (text := json_files.decode(bodies.raw())):
            raise Malformed("The body is empty, and this route takes a JSON object.")
        return json_files.parse(text)

    def load_querystring(self, req: Any, schema: Schema) -> Any:
        query = super().load_querystring(req, schema)
        for name, values in req.args.lists():
            if len(values) > 1 and name in schema.fields and name not in query.multiple_keys:
                message = f"Give it once. There are {len(values):,}: {listed(values, 5)}."
                raise RepeatedParameter(f"{name}: {message}", [(name, message)])
        return query

    def handle_error(self, error: ValidationError, *args: Any, **kwargs: Any) -> NoReturn:
        (messages,) = error.messages_dict.values()  # under their location, such as "json"
        raise problems.invalid(messages)


def _bodiless(view: Callable[..., Any]) -> Callable[..., Any]:
    """Options that were sent as JSON must not pass unnoticed. Some clients always send `{}`."""

    @wraps(view)
    def checked(*args: Any, **kwargs: Any) -> Any:
        if bodies.raw().strip() not in (b"", b"{}", b"null"):
            raise Invalid("This route takes no body. Any parameters go in the query, after `?`.")
        return view(*args, **kwargs)

    return checked


class Blueprint(flask_smorest.Blueprint):  # type: ignore[misc]
    ARGUMENTS_PARSER = _Parser(unknown=RAISE)  # a misspelt parameter must not pass unnoticed

    def __init__(self, tag: str, description: str) -> None:
        super().__init__(tag, __name__, description=description)

    def operation(
        self,
        method: str,
        path: str,
        *,
        reply: type[Schema] | None,
        query: type[Schema] | None = None,
        body: type[Schema] | None = None,
        status: int = 200,
        errors: Sequence[int] = (404, 409),
        role: str | None = None,
        ignores_body: bool = False,
        **doc: Any,
    ) -> Callable[[View], View]:
        """The view gets `query`, then `body`, then the path's values. Its name is its id.

        `role` is the least that a caller needs: by default read-only to GET, and otherwise admin.
        """
        role = role or (access.READER if method == "GET" else access.ADMIN)
        statuses = {*errors}
        if is_public := self.name in guard.PUBLIC:
            doc["security"] = []
        else:
            statuses |= {401, 403, 422, 429, 503}
            doc["x-role"] = role
        refuses_body = method == "POST" and not (body or "requestBody" in doc or ignores_body)
        if body or "requestBody" in doc or refuses_body:
            statuses |= {400, 413}
        if query:
            statuses |= {414}
        if method != "GET":
            statuses |= {507}
        responses = {code: f"Problem{code}" for code in sorted(statuses)}
        responses |= doc.pop("responses", {})

        def decorate(view: View) -> View:
            wrapped = self.response(status, reply)(_bodiless(view) if refuses_body else view)
            if body:
                example = getattr(body, "EXAMPLE", None)
                unknown = body().unknown
                wrapped = self.arguments(body(), example=example, unknown=unknown)(wrapped)
            if query:
                wrapped = self.arguments(query(), location="query")(wrapped)
            elif not is_public:
                wrapped = self.ARGUMENTS_PARSER.use_kwargs({}, location="query")(wrapped)
            wrapped = self.doc(operationId=view.__name__, responses=responses, **doc)(wrapped)
            wrapped.role = role
            parameters = [dict(each) for each in (_NAME, _TEACHER) if f"{each['name']}>" in path]
            self.route(path, methods=[method], parameters=parameters or None)(wrapped)
            return view

        return decorate
