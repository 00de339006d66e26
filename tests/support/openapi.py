"""The OpenAPI description. Run as a program, as `make openapi` does, this prints it."""

import sys

import yaml

from nextlabel.api import create_app
from nextlabel.settings import Settings


def operations(spec):
    for path, item in spec["paths"].items():
        yield from ((path, verb, each) for verb, each in item.items() if verb != "parameters")


if __name__ == "__main__":
    app = create_app(Settings(redis_url="unix:///never-used"))
    spec = app.test_client().get("/openapi.json").json
    print("# Generated from the code by `make openapi`.")
    yaml.safe_dump(spec, sys.stdout, sort_keys=False, allow_unicode=True, width=100)
