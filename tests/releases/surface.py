"""Prints, as JSON, all that the installed nextlabel offers to programs.

Each release's own Python runs this, so it imports nothing from the tests.
"""

import dataclasses
import inspect
import json

import click
import msgspec

from nextlabel import learning, offline
from nextlabel.api import create_app
from nextlabel.cli import main
from nextlabel.settings import Settings


def commands(command, path="nextlabel"):
    """For each command, what it accepts under each flag or position."""
    parameters = {}
    for position, parameter in enumerate(command.params):
        is_option = isinstance(parameter, click.Option)
        names = parameter.opts + parameter.secondary_opts if is_option else [f"#{position}"]
        variables = parameter.envvar or []
        for name in names:
            parameters[name] = {
                "required": parameter.required,
                "is_flag": is_option and parameter.is_flag,
                "repeatable": parameter.multiple or parameter.nargs == -1,
                "values": values(parameter),
                "variables": [variables] if isinstance(variables, str) else variables,
            }
    found = {path: parameters}
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            found |= commands(command.get_command(None, name), f"{path} {name}")
    return found


def values(parameter):
    """What a flag accepts, in JSON Schema's terms."""
    info = parameter.to_info_dict()
    schema = {
        "enum": info["type"].get("choices"),
        "minimum": info["type"].get("min"),
        "maximum": info["type"].get("max"),
        "default": info["default"],
    }
    return {key: value for key, value in schema.items() if value is not None}


def python_names():
    """Each public name, and each public member of a class, with its parameters if it has any."""
    public = {f"learning.{name}": getattr(learning, name) for name in learning.__all__}
    public["api.create_app"] = create_app
    public["offline.FORMAT"] = offline.FORMAT
    for name, value in vars(offline).items():
        is_own = getattr(value, "__module__", "").startswith(offline.__name__)
        if is_own and not name.startswith("_"):
            public[f"offline.{name}"] = value

    for path, value in list(public.items()):
        if inspect.isclass(value):
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else []
            public |= {f"{path}.{field.name}": None for field in fields}
            public |= {f"{path}.{name}": getattr(value, name) for name in dir(value)}
    return {path: signature(value) for path, value in public.items() if "._" not in path}


def signature(value):
    if not (inspect.isroutine(value) or inspect.isclass(value)):
        return []
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError:  # it is Python's own, as a warning's constructor is
        return []
    if any(each.name.startswith("_") for each in parameters):
        return []  # only nextlabel itself can call this
    return [
        {"name": each.name, "kind": each.kind.name, "required": each.default is each.empty}
        for each in parameters
    ]


app = create_app(Settings(redis_url="unix:///never-used"))
surface = {
    "openapi": app.test_client().get("/openapi.json").json,
    "routes": [f"{verb} {rule}" for rule in app.url_map.iter_rules() for verb in rule.methods],
    "commands": commands(main),
    "settings": msgspec.json.schema(Settings)["$defs"]["Settings"],
    "python": python_names(),
}
print(json.dumps(surface))
