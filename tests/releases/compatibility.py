"""Compares two OpenAPI descriptions, and names each change that would break a client."""

import math

from tests.support.openapi import operations

ROLES = [None, "read-only", "annotator", "admin"]
LOWER_BOUNDS = "minimum", "exclusiveMinimum", "minLength", "minItems"
UPPER_BOUNDS = "maximum", "exclusiveMaximum", "maxLength", "maxItems"


def breaks(old, new):
    # Generated clients name their types after the schemas.
    for name in old["components"]["schemas"].keys() - new["components"]["schemas"].keys():
        yield f"the schema {name} is gone"
    todays = {(path, verb): each for path, verb, each in operations(resolved(new, new))}
    for path, verb, operation in operations(resolved(old, old)):
        where = f"{verb.upper()} {path}"
        if (path, verb) in todays:
            yield from operation_breaks(operation, todays[path, verb], where)
        else:
            yield f"{where} is gone"


def resolved(node, spec):
    """With each `$ref` replaced by what it refers to."""
    if isinstance(node, list):
        return [resolved(each, spec) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        beside = {key: value for key, value in node.items() if key != "$ref"}
        return resolved(spec["components"][section][name] | beside, spec)
    return {key: resolved(value, spec) for key, value in node.items()}


def operation_breaks(old, new, where):
    for key in "operationId", "tags":
        if old[key] != new[key]:
            yield f"{where}: its {key} changed"
    if ROLES.index(new.get("x-role")) > ROLES.index(old.get("x-role")):
        yield f"{where}: it needs a higher role"
    query, todays = query_schema(old), query_schema(new)
    for name, schema in todays["properties"].items():
        # A parameter that can now be repeated still takes one value, written as before.
        if "items" in schema and "items" not in query["properties"].get(name, schema):
            todays["properties"][name] = schema["items"]
    yield from schema_breaks(query, todays, f"{where} query")
    yield from content_breaks(old.get("requestBody", {}), new.get("requestBody", {}), where)
    for status, reply in old["responses"].items():
        todays = new["responses"].get(status, {})
        yield from content_breaks(reply, todays, f"{where} {status}", is_reply=True)


def query_schema(operation):
    parameters = operation.get("parameters", [])
    return {
        "properties": {each["name"]: each["schema"] for each in parameters},
        "required": [each["name"] for each in parameters if each.get("required")],
    }


def content_breaks(old, new, where, is_reply=False):
    for media_type, content in old.get("content", {}).items():
        if todays := new.get("content", {}).get(media_type):
            yield from schema_breaks(content["schema"], todays["schema"], where, is_reply)
        else:
            yield f"{where}: {media_type} is gone"


def schema_breaks(old, new, where, is_reply=False):
    """A request must accept all that it did, and a reply must still give all that it did."""
    old, new = flattened(old), flattened(new)
    narrow, wide = (new, old) if is_reply else (old, new)
    if not narrow["types"] <= wide["types"]:
        yield f"{where}: its type changed"
    if not set(wide.get("required", [])) <= set(narrow.get("required", [])):
        yield f"{where}: its required fields changed"
    if not is_reply:
        yield from narrowings(old, new, where)

    for name, field in old.get("properties", {}).items():
        if name in new.get("properties", {}):
            yield from schema_breaks(field, new["properties"][name], f"{where}.{name}", is_reply)
        else:
            yield f"{where}.{name} is gone"
    for key in "items", "additionalProperties":
        if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
            yield from schema_breaks(old[key], new[key], f"{where}[]", is_reply)


def narrowings(old, new, where):
    if "enum" in new and not ("enum" in old and set(old["enum"]) <= set(new["enum"])):
        yield f"{where}: it takes fewer values"
    for key in LOWER_BOUNDS:
        if new.get(key, -math.inf) > old.get(key, -math.inf):
            yield f"{where}: its {key} is tighter"
    for key in UPPER_BOUNDS:
        if new.get(key, math.inf) < old.get(key, math.inf):
            yield f"{where}: its {key} is tighter"
    if new.get("pattern") not in (None, old.get("pattern")):
        yield f"{where}: its pattern changed"
    if "default" in old and old["default"] != new.get("default"):
        yield f"{where}: its default changed"


def flattened(schema):
    """One schema in place of alternatives, with the set of all their `types`."""
    merged = {}
    types = set()
    for part in [schema, *schema.get("anyOf", []), *schema.get("allOf", [])]:
        merged |= part
        own = part.get("type", [])
        types |= {own} if isinstance(own, str) else set(own)
    return merged | {"types": types}
