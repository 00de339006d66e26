"""Arranges the OpenAPI description for someone who tries each operation, from the top down."""

import copy

from nextlabel.api.routes.docs.generators import Node

_FORM, _JSON = "multipart/form-data", "application/json"
_HOW_TO_TRY = """
On this page the role is beside each path, and **Authorize** takes the key. The examples work from
the top down: the first registers a corpus, `kettles`, and the last deletes it.
"""
_LAST_SECTION = {"name": "clean-up", "description": "Last, since the examples need their corpus."}


def arranged(spec: Node) -> Node:
    """A copy, since generated clients depend on the tags and on the order of media types."""
    spec = copy.deepcopy(spec)
    spec["info"]["description"] += _HOW_TO_TRY
    spec["tags"].append(_LAST_SECTION)
    spec["paths"]["/corpora/{name}"]["delete"]["tags"] = [_LAST_SECTION["name"]]
    for item in spec["paths"].values():
        in_path = item.pop("parameters", [])  # Swagger UI would put them after the query's
        for operation in item.values():
            operation["parameters"] = in_path + operation.get("parameters", [])
            _offer_empty_values(operation["parameters"])
            _put_the_file_first(operation.get("requestBody", {}))
    return spec


def _offer_empty_values(parameters: list[Node]) -> None:
    """Swagger UI leaves out an empty box, unless it has a tick box that says to send it."""
    for parameter in parameters:
        if "Empty for " in parameter.get("description", ""):
            parameter["allowEmptyValue"] = True


def _put_the_file_first(body: Node) -> None:
    if form := body.get("content", {}).get(_FORM):
        body["content"] = {_FORM: form, _JSON: body["content"][_JSON]}
        body["description"] = "After **Try it out**, choose a file, or switch to JSON."
