"""Commands that a reader can paste into a shell. Users' text is quoted, and so stays text."""

import json
import shlex
from collections.abc import Mapping, Sequence

from flask import request
from werkzeug.http import parse_options_header

from nextlabel.api.context import caller
from nextlabel.api.status.rendering import with_query
from nextlabel.loop import access

KEY_VARIABLE = "NEXTLABEL_KEY"


def needs_key() -> bool:
    return caller() is not access.LOCAL


def curl(path: str, *options: str, body: object = None, **query: object) -> str:
    lines = [shlex.join(["curl", *options, _address() + with_query(path, query)])]
    if needs_key():
        lines.append(f'-H "Authorization: Bearer ${KEY_VARIABLE}"')
    if body is not None:
        lines.append(shlex.join(["-d", _json(body)]))
    return " \\\n  ".join(lines)


def patch(corpus: str, **changes: object) -> str:
    return curl(f"corpora/{corpus}", "-X", "PATCH", body=changes)


def label(
    corpus: str, id_: str, answer: Mapping[str, str | Sequence[str] | None], **more: object
) -> str:
    return curl(f"corpora/{corpus}/labels", body={"labels": [{"id": id_, **answer, **more}]})


def _json(body: object) -> str:
    """Letters of any script stay readable. What cannot be seen or copied is escaped."""
    text = json.dumps(body, ensure_ascii=False)
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)


def _address() -> str:
    """As the browser has it. A proxy's headers are trusted only to word this one reply."""
    _, forwarded = parse_options_header(f"proxy;{_first('Forwarded')}")
    scheme = forwarded.get("proto") or _first("X-Forwarded-Proto") or request.scheme
    host = forwarded.get("host") or _first("X-Forwarded-Host") or request.host
    prefix = _first("X-Forwarded-Prefix") or request.script_root
    scheme = "https" if scheme.lower() == "https" else "http"
    return f"{scheme}://{host}{prefix.rstrip('/')}/"


def _first(header: str) -> str:
    """Each proxy appends its own value, so the first is nearest to the browser."""
    return request.headers.get(header, "").partition(",")[0].strip()
