"""What a request must pass before its view runs: origin, capacity, key, role, corpus and rate."""

import ipaddress
import threading
from urllib.parse import urlsplit

from flask import Flask, Response, current_app, g, request

from nextlabel.api.context import service
from nextlabel.errors import Forbidden, Unavailable
from nextlabel.loop import access

MAX_REQUESTS = 32  # that one process works on at a time, apart from the health checks
PUBLIC = "health", "label-studio-signals", "swagger_ui", "api-docs"  # blueprints that need no key
_ALLOWED_HEADERS = "Authorization, Content-Encoding, Content-Type, X-Request-ID"
_EXPOSED_HEADERS = "Content-Disposition, Location, Retry-After, X-Request-ID"
_PROXY_HEADERS = "forwarded", "x-forwarded-", "x-real-ip", "via"


def install(app: Flask) -> None:
    slots = threading.BoundedSemaphore(MAX_REQUESTS)

    @app.before_request
    def admit() -> None:
        if request.blueprint in PUBLIC:
            return
        _check_origin()
        if request.method == "OPTIONS":  # a browser's preflight carries no key, and gets no data
            return
        if not slots.acquire(timeout=service().settings.busy_wait):
            raise Unavailable("This replica is busy with other requests.")
        g.has_slot = True
        _authorise()

    @app.teardown_request
    def leave(error: BaseException | None) -> None:
        if g.pop("has_slot", False):
            slots.release()

    app.after_request(_allow_origin)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _authorise() -> None:
    g.caller = caller = access.identify(service(), _secret())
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
