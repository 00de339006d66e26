"""The one way in for an upload, whether of documents, labels or answers, or for `simulate`."""

from collections.abc import Callable

from nextlabel.formats import annotators, archives, doubts, readers, uploads
from nextlabel.formats.readers import json_rows
from nextlabel.formats.sources import Hints, Target
from nextlabel.formats.uploads import Upload

FORMATS = *readers.FORMATS, archives.TEXT_FILES

Reader = Callable[[bytes, Hints, Target], Upload]


def read(data: bytes, hints: Hints, target: Target, reader: Reader = uploads.read) -> Upload:
    """`reader` reads one file. It is called for each member of an archive."""
    if request := json_rows.plain_request(data, hints, target):
        upload = Upload(request.rows, request)
    elif archives.is_archive(data):
        upload = archives.read(data, hints, target, reader)
    else:
        upload = reader(data, hints, target)
    if hints.annotator:
        are_votes = target.kind == "labels" and not upload.columns
        annotators.give_to(hints.annotator, upload.documents, are_votes=are_votes)
    return doubts.noted(upload, hints, target)
