"""Which reader a file needs."""

import re
from dataclasses import replace

from nextlabel.errors import Invalid, Malformed
from nextlabel.formats import json_files, sizes
from nextlabel.formats.readers import BINARY, TEXTUAL, delimited, encodings
from nextlabel.formats.sources import FileReport, Hints, Source, Target

_DECLARED = {
    "csv": r"\.csv$|/csv$",
    "tsv": r"\.tsv$|/tab-separated-values$",
    "text": r"\.txt$|^text/plain$",
    "json": r"json$|jsonl$",
}
# JSON below a comment or a code fence is broken JSON, and not plain text.
_JSON = re.compile(r'\s*+(\{|\[(?!\w)|(#|//|```)(.*\s|.*+\s++)[\[{]\s*+["{])')


def read(data: bytes, hints: Hints, target: Target) -> Source:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Malformed("The file is an old .xls, or has a password. Save it as xlsx or CSV.")
    for name, of_bytes in BINARY.items():
        if hints.format == name or of_bytes.recognises(data):
            return of_bytes.read(data, hints, target)
    text, encoding = encodings.decode(data, hints.encoding)
    if hints.encoding:  # it may spell commas and brackets with other bytes than were counted
        sizes.check_text(text, target.most_bytes, target.most_rows)
    if not text or text.isspace():
        raise Malformed("The file is empty. With curl, send it as --data-binary @FILE.")
    if "\0" in text[:20]:
        raise Malformed(
            "The file is not text, or else is UTF-16 with no mark: name its `encoding`."
        )

    for name, of_text in TEXTUAL.items():
        if hints.format == name or (not hints.format and of_text.recognises(text)):
            source = of_text.read(text, hints, target)
            return replace(source, report=replace(source.report, encoding=encoding))

    form = hints.format or _declared(hints)
    if hints.format == "text":
        return delimited.plain(text, encoding, target)
    if form in ("json", "jsonl") or (not hints.format and _JSON.match(text)):
        return _json(text, encoding, hints, target)
    if not (form or re.search(r"[\r\n]", text)):
        raise Malformed(
            "The body is one line, and not JSON. With curl, send a file as --data-binary @FILE, "
            "since -d drops its line breaks. If it is one text, set `format` to text."
        )
    return delimited.read(text, encoding, hints, target, form)


def _declared(hints: Hints) -> str | None:
    for declared in hints.declared:
        for form, pattern in _DECLARED.items():
            if re.search(pattern, declared.lower().removesuffix(".gz")):
                return form
    return None


def _json(text: str, encoding: str, hints: Hints, target: Target) -> Source:
    """The API's own shape, such as `{"documents": [...]}`, an array, or JSON Lines."""
    values = dict(json_files.values(text, target.most_rows))
    kind = target.kind
    whole = FileReport("json", encoding)
    match list(values.values()):
        case [dict(only)] if kind in only and only.keys().isdisjoint(target.keys(hints)):
            if len(only) > 1 or not isinstance(only[kind], list):
                raise Invalid(f'Send an object whose "{kind}" holds a list, and nothing else.')
            return Source(only[kind], range(len(only[kind])), f"{kind}[{{}}]", whole)
        case [list(rows)]:
            sizes.check_rows(rows, target.most_rows)
            if all(isinstance(row, str) for row in rows):
                rows = [{"text": row} for row in rows]
            return Source(rows, range(1, len(rows) + 1), "item {}", whole)
    return Source(list(values.values()), list(values), "line {}", FileReport("jsonl", encoding))
