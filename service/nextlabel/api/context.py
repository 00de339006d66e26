"""What a view can reach during a request."""

from flask import current_app

from nextlabel.loop.service import Service


def service() -> Service:
    found: Service = current_app.extensions["nextlabel"]
    return found
