"""Which reader a file needs."""

import re
from dataclasses import replace

from nextlabel.errors import Invalid, Malformed
from nextlabel.formats import sizes
from nextlabel.formats.readers import (
    BINARY,
    FORMATS,
    TEXTUAL,
    delimited,
    encodings,
    foreign,
    json_rows,
    markdown,
)
from nextlabel.formats.sources import Hints, Source, Target

_DECLARED = {
    "csv": r"\.csv$|/csv$",
    "tsv": r"\.tsv$|/tab-separated-values$",
    "text": r"\.txt$|^text/plain$",
    "json": r"json$|jsonl$",
}
# JSON below a comment or a code fence is broken JSON, and not plain text.
_JSON = re.compile(r'\s*+(\{(?!\\rtf)|\[(?!\w)|(#|//|```)(.*\s|.*+\s++)[\[{]\s*+["{])')


def read(data: bytes, hints: Hints, target: Target) -> Source:
    if hints.format and hints.format not in FORMATS:
        raise Invalid(f"format: {hints.format} is for a zip archive, and this file is none.")
    for name, of_bytes in BINARY.items():
        if hints.format == name or of_bytes.recognises(data):
            return of_bytes.read(data, hints, target)
    if hints.format != "text":
        foreign.check_bytes(data)
    text, encoding = encodings.decode(data, hints.encoding)
    if hints.encoding:  # it may spell commas and brackets with other bytes than were counted
        sizes.check_text(text, target.most_bytes, target.most_rows)
    if not text or text.isspace():
        raise Malformed("The file is empty. With curl, send it as --data-binary @FILE.")
    if "\0" in text[:20]:
        raise Malformed(
            "The file is not text, or else is UTF-16 with no mark: name its `encoding`."
        )
    if hints.format == "text":
        return delimited.plain(text, encoding, target)
    text, note = markdown.unfenced(text)
    return _of_text(text, encoding, hints, target).noting(note)


def is_marked(data: bytes, hints: Hints) -> bool:
    """Whether a text file is in one of the formats that have a sure mark."""
    text, _ = encodings.decode(data, hints.encoding)
    return any(each.recognises(text) for each in TEXTUAL.values())


def _of_text(text: str, encoding: str, hints: Hints, target: Target) -> Source:
    for name, of_text in TEXTUAL.items():
        if hints.format == name or (not hints.format and of_text.recognises(text)):
            return of_text.read(text, hints, target).reporting(encoding=encoding)

    form = hints.format or _declared(hints)
    if form in ("json", "jsonl") or (not hints.format and _JSON.match(text)):
        return json_rows.read(text, encoding, hints, target)
    if table := markdown.as_tab_separated(text):
        return delimited.read(
            table, encoding, replace(hints, delimiter="\t", quotes=False), target, "tsv"
        )
    if not (form or re.search(r"[\r\n]", text)):
        foreign.check_text(text)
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
