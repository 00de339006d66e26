"""What every page has: its headers, and links that work behind any proxy."""

from typing import Any
from urllib.parse import urlencode

from flask import Response, render_template, request

# Should escaping ever fail, a text still could not run or fetch anything.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
_HEADERS = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-store"}


def page(template: str, **values: Any) -> Response:
    return Response(render_template(template, link=link, **values), headers=_HEADERS)


def link(path: str = "", **query: object) -> str:
    """Relative to this page, since a proxy may put the service under any prefix."""
    root = "../" * (request.path.count("/") - 1) or "./"
    return root + with_query(path, query)


def with_query(path: str, query: dict[str, object]) -> str:
    """Empty values are left out, and a list repeats its parameter."""
    encoded = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"{path}?{encoded}" if encoded else path
