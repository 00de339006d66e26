"""A file's bytes into text."""

import codecs

import chardet

from nextlabel.formats import json_files

# These spell other scripts in ASCII's own bytes, so a stray escape in a log could pass for one.
_SEVEN_BIT = "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr", "hz", "utf-7"
_REPORTED = {"ascii": "utf-8", "utf-8-sig": "utf-8"}


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it was taken to be in."""
    if not encoding:
        found = chardet.detect(
            data,
            max_bytes=max(1, len(data)),
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            exclude_encodings=_SEVEN_BIT,
        )
        name = codecs.lookup(found["encoding"] or "utf-8").name
        encoding = _REPORTED.get(name, name)
    return json_files.decode(data, encoding).lstrip("\ufeff"), encoding
