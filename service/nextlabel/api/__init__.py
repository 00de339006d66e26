"""The HTTP interface. A view checks its input against a schema and calls one use case."""

from nextlabel.api.app import create_app

__all__ = ["create_app"]
