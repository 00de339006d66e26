"""An uploaded file as a list of documents, each in the shape that the JSON API takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from nextlabel.errors import Invalid, Malformed
from nextlabel.formats import json_files
from nextlabel.formats.columns import Columns


@dataclass(frozen=True)
class Upload:
    documents: list[Any]
    lines: list[int] | None = None  # where each document stood, if each had a line of its own
    columns: Columns | None = None

    def place(self, position: int) -> str:
        return f"line {self.lines[position]}" if self.lines else f"documents[{position}]"


def read(data: bytes, asked: Mapping[str, str], encoding: str | None = None) -> Upload:
    """Read `{"documents": [...]}`, a JSON array or JSON Lines. `asked` is as in `Columns.match`."""
    values = dict(json_files.values(json_files.decode(data, encoding)))
    match list(values.values()):
        case []:
            raise Malformed("The body is empty. With curl, send a file as --data-binary @FILE.")
        case [{"documents": list(documents), **rest}] if not rest and not asked:
            return Upload(documents)
        case [{"documents": list(rows), **rest}] if not rest:
            upload = Upload(rows)
        case [list(rows)]:
            upload = Upload(rows)
        case rows:
            upload = Upload(rows, list(values))

    for position, row in enumerate(upload.documents):
        if not isinstance(row, dict):
            raise Invalid(f'{upload.place(position)}: Expected an object, such as {{"text": "…"}}.')
    if not upload.documents:
        return upload
    columns = Columns.match(chain.from_iterable(upload.documents), asked)
    return Upload([columns.document(row) for row in upload.documents], upload.lines, columns)
