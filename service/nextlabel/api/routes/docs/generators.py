"""Adjusts the OpenAPI description so that clients generated from it work, and read well."""

import copy
from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_STRING_OR_INTEGER = {
    "type": ["string", "integer"],
    "description": "A string. An integer is taken as its decimal string.",
}
_FILE = {"schema": {"type": "string", "format": "binary"}}
_WIDE_FORMATS = {"number": "double", "integer": "int64"}


def adjusted(spec: Node) -> Node:
    spec = copy.deepcopy(spec)
    _let_replies_grow(spec)
    _name_the_union(spec)
    for node in _nodes(spec):
        _widen_number(node)
        if node.get("additionalProperties") == {}:
            node["additionalProperties"] = True  # the same, but Go gets a map without pointers
    for operation in operations(spec):
        _download_bytes(operation)
    return spec


def operations(spec: Node) -> Iterator[Node]:
    for item in spec["paths"].values():
        yield from (each for verb, each in item.items() if verb != "parameters")


def _let_replies_grow(spec: Node) -> None:
    """A client that refused unknown fields would break when a later version adds one."""
    replies = [spec["components"]["responses"], *(each["responses"] for each in operations(spec))]
    while replies:
        for node in _nodes(replies.pop()):
            if node.get("$ref", "").startswith(_SCHEMAS):
                schema = spec["components"]["schemas"][node["$ref"].removeprefix(_SCHEMAS)]
                if schema.get("additionalProperties") is False:
                    del schema["additionalProperties"]
                    replies.append(schema)


def _name_the_union(spec: Node) -> None:
    """Otherwise Go, Java and C# get a wrapper type for every id and every class in a request."""
    schemas = spec["components"]["schemas"]
    for node in list(_nodes(schemas)):
        reference = {"$ref": f"{_SCHEMAS}StringOrInteger"}
        if node.get("type") == ["string", "integer"]:
            del node["type"]
            node.update(reference)
        elif node.get("type") == ["string", "integer", "null"]:
            del node["type"]
            node["anyOf"] = [reference, {"type": "null"}]
    schemas["StringOrInteger"] = dict(_STRING_OR_INTEGER)


def _widen_number(node: Node) -> None:
    """With no format, Go gets 32 bits."""
    for kind, wide in _WIDE_FORMATS.items():
        if node.get("type") in (kind, [kind, "null"]):
            node.setdefault("format", wide)


def _download_bytes(operation: Node) -> None:
    """openapi-python-client reads the first media type that it knows, and `text/csv` as a string.

    It then fails to make a file of that. With this type first, it keeps the bytes.
    """
    for response in operation["responses"].values():
        if _FILE in response.get("content", {}).values():
            response["content"] = {"application/octet-stream": _FILE} | response["content"]


def _nodes(value: Any) -> Iterator[Node]:
    """Every object of the description, but for those in examples."""
    if isinstance(value, dict):
        yield value
        value = [each for key, each in value.items() if key not in ("example", "examples")]
    if isinstance(value, list):
        for each in value:
            yield from _nodes(each)
