"""A file's bytes into text."""

import re

from charset_normalizer import from_bytes

from nextlabel.errors import Malformed
from nextlabel.formats import json_files

_USUAL = {"utf_8": "utf-8", "utf_16": "utf-16", "cp1252": "cp1252"}  # in order of preference
_GIBBERISH = 0.5
_UTF_8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|[\xe2-\xef][\x80-\xbf]{2}")


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was in."""
    if encoding:
        return json_files.decode(data, encoding), encoding
    # The library's own ranking takes some valid UTF-8 for Windows-1252.
    readings = from_bytes(data, threshold=100, cp_isolation=[*_USUAL], preemptive_behaviour=False)
    best = min(readings, key=lambda each: [*_USUAL].index(each.encoding), default=None)
    if best is None or (best.encoding != "utf_8" and not best.bom and best.chaos > _GIBBERISH):
        raise Malformed(
            "The file does not look like UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8, or "
            "name its `encoding`, such as cp1251, gbk or cp1252."
        )
    if best.encoding == "cp1252" and _UTF_8_LETTER.search(data):
        json_files.decode(data, "utf-8")  # which names the damaged line
    return str(best).lstrip("\ufeff"), _USUAL[best.encoding]
