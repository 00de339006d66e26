"""The targets that take a file.

An input is a line like a URL's query, and then the file. Beside a route's own parameters, the line
can say what the file is sent to: `kind`, `multi_label` and `classes`.
"""

import io
import re
import zipfile
from contextlib import suppress
from functools import partial
from urllib.parse import parse_qs

import msgspec
from marshmallow import EXCLUDE, ValidationError, fields

from nextlabel.api import problems
from nextlabel.api.routes.labels import _load as load_labels
from nextlabel.api.routes.teachers import (
    AnswerRowSchema,
    AnswersQuerySchema,
    NewDocumentAnswerSchema,
)
from nextlabel.api.schemas import rows
from nextlabel.api.schemas.files import FileQuerySchema, ReadSchema, account
from nextlabel.errors import Problem
from nextlabel.formats import answers, files, sizes, uploads
from nextlabel.formats.sources import Hints, Target
from nextlabel.formats.writers import ris_export

MOST_ROWS, MOST_BYTES = 60, 100_000
MEMBER = b"\n==> "  # in an archive's input, before each member's name

_QUERIES = {
    "documents": FileQuerySchema(unknown=EXCLUDE),
    "labels": FileQuerySchema(unknown=EXCLUDE),
    "answers": AnswersQuerySchema(unknown=EXCLUDE),
}
_REPLY, _ANSWER_ROW, _ANSWER = ReadSchema(), AnswerRowSchema(), NewDocumentAnswerSchema()


def upload(data):
    """As a route does, up to the store. It returns the documents, if that is what they are."""
    line, _, body = data.partition(b"\n")
    given = parse_qs(line.decode(errors="replace"), keep_blank_values=True)
    kind = next((each for each in given.get("kind", ()) if each in _QUERIES), "documents")
    try:
        query = _query(_QUERIES[kind], given)
    except ValidationError:
        return []
    multi_label = {"true": True, "false": False}.get(given.get("multi_label", [""])[0])
    target = Target(kind, MOST_ROWS, MOST_BYTES, multi_label, given.get("classes", ()))
    try:
        loaded = _read(body, query | {"declared": given.get("declared", ())}, target)
    except Problem as problem:
        _check_refusal(problem)
        return []
    assert len(loaded) <= MOST_ROWS
    return loaded if kind == "documents" else []


def _check_refusal(problem):
    assert 400 <= problem.status < 500
    assert len(msgspec.json.encode(problems.details(problem))) < MOST_BYTES


def _query(schema, given):
    query = schema.load(
        {
            name: values if isinstance(schema.fields.get(name), fields.List) else values[0]
            for name, values in given.items()
        }
    )
    return {k: v for k, v in query.items() if k not in ("dry_run", "restore", "unknown_classes")}


def _read(body, query, target):
    reader = uploads.read
    if target.kind == "answers":
        class_columns = query.pop("probability_column", ())
        reader = partial(answers.read, teacher="gpt", class_columns=class_columns)
    body = sizes.unzip(body, target.most_bytes, target.most_rows)
    found = files.read(body, Hints.of(query), target, reader)
    if target.kind == "documents":
        loaded = rows.documents(found)
    elif target.kind == "labels":
        loaded = load_labels(found)
    elif found.columns:
        loaded = rows.load(found, lambda row: row and _ANSWER_ROW.load(row))
    else:
        loaded = rows.load(found, _ANSWER.load)
    for position in range(len(loaded)):
        found.source.where(position)
    msgspec.json.encode(_REPLY.dump(account(found, is_dry_run=True)))
    assert len(msgspec.json.encode(loaded)) < 20 * MOST_BYTES
    return loaded


def json(data):
    upload(data)
    body = data.partition(b"\n")[2]
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        msgspec.json.decode(body)
        cut = data[0] * len(body) // 256
        whole, in_pieces = sizes.Lists(), sizes.Lists()
        in_pieces.longest_after(body[:cut])
        assert in_pieces.longest_after(body[cut:]) == whole.longest_after(body)


def references(data):
    """Whatever is read can be exported as RIS, and comes back as one record with its id."""
    for document in upload(data)[:3]:
        decision = ris_export.Decision(len(data) % 2 == 0, [document.text[:20]])
        record = ris_export.record(document.id or "1", document.text, document.meta or {}, decision)
        target = Target("documents", MOST_ROWS, 100 * MOST_BYTES)
        [back] = files.read(record, Hints(encoding="utf-8"), target).documents
        assert back["id"] == (document.id or "1")


def archive(data):
    """Members are packed here, since a change to a packed one only breaks its checksum."""
    line, _, body = data.partition(b"\n")
    if not body.startswith(b"PK"):
        members = re.split(MEMBER, b"\n" + body)[1:]
        parts = (member.partition(b"\n") for member in members)
        named = {name.decode(errors="replace"): content for name, _, content in parts}
        with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
            for name, content in named.items():
                packed.writestr(zipfile.ZipInfo(name), content)
        body = file.getvalue()
    upload(line + b"\n" + body)
