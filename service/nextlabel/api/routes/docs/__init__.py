"""The OpenAPI description, and /docs, which shows it in Swagger UI with no outside asset."""

from functools import cache
from importlib import resources

from apispec import APISpec
from flask import Blueprint, Response, jsonify, render_template, send_from_directory

from nextlabel.api.routes.docs import generators, page

_SWAGGER_UI = str(resources.files("flask_swagger_ui") / "dist")


def blueprint(spec: APISpec) -> Blueprint:
    routes = Blueprint("api-docs", __name__, template_folder="templates")

    @cache
    def description() -> generators.Node:
        return generators.adjusted(spec.to_dict())

    @routes.get("/openapi.json")
    def describe() -> Response:
        return jsonify(description())

    @routes.get("/docs/")
    @routes.get("/docs/<path:path>")
    def show(path: str = "index.html") -> Response | str:
        if path != "index.html":
            return send_from_directory(_SWAGGER_UI, path)
        return render_template("docs/page.html", spec=page.arranged(description()))

    return routes
