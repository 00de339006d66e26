"""What a view can reach during a request."""

from flask import current_app, g

from nextlabel.loop.access import Caller
from nextlabel.loop.corpus import corpora
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus


def service() -> Service:
    found: Service = current_app.extensions["nextlabel"]
    return found


def caller() -> Caller:
    found: Caller = g.caller
    return found


def corpus(name: str | None) -> Corpus:
    """The corpus that a `corpus` parameter means, if the caller may see it."""
    found = corpora.resolve(service(), caller(), name)
    g.corpus = found.name  # for the log
    return found
