"""Problem details as a page, for a person with a browser."""

from flask import Response, request

from nextlabel import logs
from nextlabel.api import problems
from nextlabel.api.status import rendering
from nextlabel.api.status.views import blueprint


def for_browsers(response: Response) -> Response:
    """The status and the headers stay, so a 401 still makes the browser ask for a key."""
    if response.mimetype != problems.MEDIA_TYPE or not _wants_page(response):
        return response
    page = rendering.page(
        "sign_in.html" if response.status_code == 401 else "error.html",
        problem=response.get_json(),
        has_key="Authorization" in request.headers,
        request_id=logs.request_id.get(),
    )
    response.set_data(page.get_data())
    response.headers.update(page.headers)
    return response


def _wants_page(response: Response) -> bool:
    """On a page's route unless JSON is preferred, and on no route at all only if HTML is."""
    accepted = request.accept_mimetypes
    html = accepted["text/html"]
    json = max(accepted["application/json"], accepted[problems.MEDIA_TYPE])
    if request.blueprint == blueprint.name:
        return html >= json
    is_unknown_route = request.url_rule is None and response.status_code == 404
    return is_unknown_route and html > json
