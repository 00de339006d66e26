"""A plug-in for pytest that saves each small file that a test reads, as a first input."""

import hashlib
import io
import os
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest

from nextlabel.formats import files
from nextlabel.formats.readers import choosing
from nextlabel.formats.sources import Hints
from tests.fuzz.files import MEMBER

_LONGEST = 8000
_UNREAD = "xl/theme/", "docProps/"  # parts of a workbook


@pytest.fixture(autouse=True)
def _save_files(monkeypatch):
    for module in files, choosing:  # some tests start below `files`
        monkeypatch.setattr(module, "read", _saving(module.read))


def _saving(read):
    def saving(data, hints, target, *more):
        line = _query(hints, target).encode() + b"\n"
        for body in _forms(data):
            if len(line + body) <= _LONGEST:
                folder = Path(os.environ["FUZZ_FOLDER"], _target_of(data))
                folder.mkdir(parents=True, exist_ok=True)
                (folder / hashlib.sha1(line + body).hexdigest()).write_bytes(line + body)
        return read(data, hints, target, *more)

    return saving


def _query(hints, target):
    query = {name: value for name, value in vars(hints).items() if value != getattr(Hints(), name)}
    for field, names in {**query.pop("columns", {}), **query.pop("several", {})}.items():
        query[f"{field}_column"] = names
    query |= {"kind": target.kind, "classes": target.classes}
    return urlencode(query | {"multi_label": str(target.multi_label).lower()}, doseq=True)


def _forms(data):
    yield data
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
        small = [each for each in archive.infolist() if not each.filename.startswith(_UNREAD)]
        small = [each for each in small if each.file_size < _LONGEST]
        yield b"".join(MEMBER + m.filename.encode() + b"\n" + archive.read(m) for m in small)


def _target_of(data):
    if data.startswith(b"PAR1"):
        return "parquet"
    if data.startswith(b"PK"):
        return "archives"
    if any(mark in data for mark in (b"TY  -", b"PMID-", b"__label__")):
        return "references"
    return "json" if data.lstrip().startswith((b"[", b"{")) else "tables"
