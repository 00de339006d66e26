"""What a request must pass before its view runs: origin, capacity, key, role, corpus and rate."""

import ipaddress
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, current_app, g, request

from nextlabel.api.context import service
from nextlabel.api.slots import Lane
from nextlabel.errors import Forbidden, UnknownKey
from nextlabel.loop import access

PUBLIC = "health", "label-studio-signals", "api-docs"  # blueprints that need no key
_ALLOWED_HEADERS = "Authorization, Content-Encoding, Content-Type, X-Request-ID"
_EXPOSED_HEADERS = "Content-Disposition, Location, Retry-After, X-Request-ID"
_PROXY_HEADERS = "forwarded", "x-forwarded-", "x-real-ip", "via"
_HELD = "nextlabel.held"  # in the WSGI environment: what to let go of when the reply has been sent


def install(app: Flask) -> None:
    for_labels = Lane()
    for_the_rest = Lane()

    @app.before_request
    def admit() -> None:
        if request.blueprint in PUBLIC:
            return
        _check_origin()
        if request.method == "OPTIONS":  # a browser's preflight carries no key, and gets no data
            return
        # Slots go by the secret as it was sent, since looking it up can wait for Redis.
        secret = _secret()
        is_labelling = request.blueprint == "labels" and request.method == "POST"
        lane = for_labels if is_labelling else for_the_rest
        request.environ[_HELD].enter_context(lane.enter(secret, service().settings.busy_wait))
        _authorise(secret)

    app.after_request(_allow_origin)
    app.wsgi_app = _holding(app.wsgi_app)  # type: ignore[method-assign]


def _holding(application: Any) -> Any:
    """Flask's teardown comes before the reply is sent, which for an export is most of the work."""

    def respond(environ: dict[str, Any], start_response: Any) -> Iterator[bytes]:
        with ExitStack() as held:
            environ[_HELD] = held
            reply = application(environ, start_response)
            if hasattr(reply, "close"):
                held.callback(reply.close)
            yield from reply

    return respond


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _authorise(secret: str | None) -> None:
    g.caller = caller = access.identify(service(), secret)
    if caller is access.LOCAL:
        _check_local()
    access.throttle(service(), caller)
    view = current_app.view_functions.get(request.endpoint or "")
    caller.require_role(getattr(view, "role", access.READER))
    if request.view_args and "name" in request.view_args:
        caller.require_corpus(request.view_args["name"])


def _secret() -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip()  # Werkzeug would take a token with "=" in it for parameters
    if not token.isascii():
        raise UnknownKey("The Authorization header has characters that no API key has.")
    basic = request.authorization
    return (basic.password or basic.username) if basic else None


def _check_local() -> None:
    """The Host header is what gives away a web page that has pointed its own name at 127.0.0.1."""
    is_proxied = any(name.lower().startswith(_PROXY_HEADERS) for name, _ in request.headers)
    host = urlsplit(f"//{request.host}").hostname
    if is_proxied or not (is_loopback(request.remote_addr) and is_loopback(host)):
        raise Forbidden(
            "With no API key set up, nextlabel answers only direct requests to localhost. "
            "Set NEXTLABEL_ADMIN_KEY, or run `nextlabel keys create`."
        )


def _check_origin() -> None:
    """This holds with keys too: a browser adds a remembered Basic password to any page's form."""
    origin = request.origin
    if origin is None or origin in service().settings.origins:
        return
    is_same = request.headers.get("Sec-Fetch-Site") == "same-origin"  # true behind any proxy
    if not is_same and origin.partition("://")[2] != request.host:
        raise Forbidden("A web page of this origin may not call. Add it to NEXTLABEL_CORS_ORIGINS.")


def _allow_origin(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    if origins := service().settings.origins:
        response.vary.add("Origin")
    if request.origin in origins:
        response.access_control_allow_origin = request.origin
        response.headers.update(
            {
                "Access-Control-Allow-Methods": "GET, POST, PATCH, DELETE",
                "Access-Control-Allow-Headers": _ALLOWED_HEADERS,
                "Access-Control-Expose-Headers": _EXPOSED_HEADERS,
                "Access-Control-Max-Age": "600",
            }
        )
    return response
