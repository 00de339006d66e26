"""The members of a zip archive, within the limits on a body."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from nextlabel.errors import Invalid, Malformed, Problem, TooLarge, listed, quoted
from nextlabel.formats import sizes
from nextlabel.formats.sources import Target

MAX_MEMBERS = 50_000

_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/|~\$|Thumbs\.db$|desktop\.ini$)")
_NOT_DATA = re.compile(
    r"(^|/)(readme|licen[cs]e|citation|changelog)(\.\w+)?$|\.(md|pdf|png|jpe?g|py|ipynb)$", re.I
)
_OTHER_PROGRAMS = {
    "word/document.xml": "a Word document",
    "content.xml": "an OpenDocument file",
    "Index/Document.iwa": "a file of Numbers or Pages",
    "xl/workbook.bin": "a binary workbook",
}


def is_archive(data: bytes) -> bool:
    """A workbook is a zip too, and is not one."""
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return False
    with _opened(data) as archive:
        names = set(archive.namelist())
    for mark, what in _OTHER_PROGRAMS.items():
        if mark in names:
            raise Malformed(f"The file is {what}. Save its table as xlsx or CSV.")
    return "[Content_Types].xml" not in names


def members(data: bytes, wanted: str | None, target: Target) -> tuple[dict[str, bytes], list[str]]:
    """Those to read, in the order of their names, and the names of those that hold no data."""
    with _opened(data) as archive:
        files = [m for m in archive.infolist() if not (m.is_dir() or _HIDDEN.search(m.filename))]
        files.sort(key=lambda each: each.filename)
        names = [each.filename for each in files]
        if wanted:
            chosen = [m for m in files if wanted in (m.filename, m.filename.rpartition("/")[2])]
            if not chosen:
                raise Invalid(f"member: There is no {quoted(wanted)}; they are {listed(names)}.")
        else:
            chosen = [
                each for each in files if each.file_size and not _NOT_DATA.search(each.filename)
            ]
        if not chosen:
            raise Invalid(f"The archive has no file of data. Its members are: {listed(names)}.")
        if len({each.filename for each in chosen}) < len(chosen):
            raise Malformed("The archive has two members of the same name. Make it again.")

        found = {}
        left = target.most_bytes
        for each in chosen:
            if each.flag_bits & 1:
                raise Malformed("The archive has a password. Make it again without one.")
            if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Malformed("The archive has an unusual compression. Make it again with `zip`.")
            _check_size(each.file_size, left)
            with archive.open(each) as file:
                member = sizes.unzip(file.read(each.file_size), target.most_bytes, target.most_rows)
            _check_size(len(member), left)
            left -= len(member)
            found[each.filename] = member
    sizes.check_together(list(found.values()), target.most_bytes)
    return found, [] if wanted else [name for name in names if name not in found]


def _check_size(size: int, left: int) -> None:
    if size > left:
        raise TooLarge("Unzipped, the archive passes NEXTLABEL_MAX_BODY_MB. Send it in parts.")


@contextmanager
def _opened(data: bytes) -> Iterator[zipfile.ZipFile]:
    if data.count(b"PK\x01\x02") > MAX_MEMBERS:  # before their list is made
        raise TooLarge(f"The archive has more than the limit of {MAX_MEMBERS:,} members.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except Problem:
        raise
    except Exception:  # zipfile lets through whatever struct, zlib and its codecs raise
        raise Malformed("The file is a zip or a workbook, but is damaged. Save it again.") from None
