"""An uploaded file as a list of documents, each in the shape that the JSON API takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from nextlabel.errors import Invalid, Malformed, TooLarge
from nextlabel.formats import json_files
from nextlabel.formats.columns import Columns


@dataclass(frozen=True)
class Upload:
    documents: list[Any]
    lines: list[int] | None = None  # where each document stood, if each had a line of its own
    columns: Columns | None = None

    def place(self, position: int) -> str:
        return f"line {self.lines[position]}" if self.lines else f"documents[{position}]"


def read(data: bytes, asked: Mapping[str, str], encoding: str | None, most: int) -> Upload:
    """Read `{"documents": [...]}`, a JSON array or JSON Lines. `asked` is as in `Columns.match`."""
    values = dict(islice(json_files.values(json_files.decode(data, encoding)), most + 1))
    is_enveloped = False
    match list(values.values()):
        case []:
            raise Malformed("The body is empty. With curl, send a file as --data-binary @FILE.")
        case [{"documents": list(rows), **rest}] if not rest:
            upload, is_enveloped = Upload(rows), True
        case [{"documents": list() | dict(), **rest}] if "text" not in rest and not asked:
            raise Invalid('Send an object whose "documents" holds a list, and nothing else.')
        case [list(rows)]:
            upload = Upload(rows)
        case rows:
            upload = Upload(rows, list(values))

    if len(upload.documents) > most:
        raise TooLarge(f"The rows are more than NEXTLABEL_MAX_DOCUMENTS, {most:,}.")
    if not upload.documents or (is_enveloped and not asked):  # the API's own shape is strict
        return upload
    for position, row in enumerate(upload.documents):
        if not isinstance(row, dict):
            raise Invalid(f'{upload.place(position)}: Expected an object, such as {{"text": "…"}}.')
    columns = Columns.match(chain.from_iterable(upload.documents), asked)
    return Upload([columns.document(row) for row in upload.documents], upload.lines, columns)
