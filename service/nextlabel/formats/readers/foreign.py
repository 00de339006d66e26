"""Files that nextlabel does not read, named so that none is taken for lines of text."""

import re
from collections import Counter
from itertools import islice

from nextlabel.errors import Malformed
from nextlabel.formats import lines

_AS_TABLE = "Save its table as CSV or xlsx."
_UNPACK = "Unpack it, or pack it with gzip or zip."
_AS_RIS = "Export the records as RIS."

_BINARY = [
    (rb"\xd0\xcf\x11\xe0", "an old .xls, or has a password", "Save it as xlsx or CSV."),
    (rb"%PDF-\d", "a PDF", _AS_TABLE),
    (rb"SQLite format 3\0", "an SQLite database", _AS_TABLE),
    (rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff..\0\0", "in Arrow's format", "Save it as Parquet or CSV."),
    (rb"\x80[\x02-\x05]", "a pickle", _AS_TABLE),
    (
        rb"\x93NUMPY|\x89HDF|Obj\x01|\$FL[23]@|<stata_dta>|RD[AX]\d\n|X\n\0\0",
        "a program's own data",
        _AS_TABLE,
    ),
    (
        rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]",
        "an archive",
        _UNPACK,
    ),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", "Send the texts, or the pictures' vectors."),
]
# Each is sought in the first lines, with a second mark where a text could have the first.
_STRUCTURED = [
    (
        r"\A\s*(<\?xml|<!doctype|<html|<table)|\A\s*<\w[^>\n]*>[^\S\n]*\n\s*<\w",
        "XML or HTML",
        _AS_TABLE,
    ),
    (r"\A\{\\rtf", "rich text", "Save it as plain text or CSV."),
    (r"^@\w+\{[^,\n]*,\s*\w+ *=", "BibTeX", _AS_RIS),
    (r"\A\s*%0 .*\r?\n%\w |\A(FN .*\r?\nVR |PT [JBSC]\r?\nAU )", "a list of references", _AS_RIS),
    (r"^@relation\s.*+\s++(%.*+\s++)*+@attribute\s", "ARFF", _AS_TABLE),
    (
        r"^(insert into \S+ (\([^)\n]*\) )?values ?\(.*[;,]|create table \S+ \((.*;)?)\r?$",
        "a dump of SQL",
        _AS_TABLE,
    ),
    (
        r"\A((---|#.*|[\w-]+:.*)?\r?\n)*+ *- [\w-]+:( .*)?\r?\n +[\w-]+:( |\r?$)",
        "YAML",
        "Save it as JSON.",
    ),
    (r"\A(WEBVTT|\d+\r?\n\d\d:\d\d:\d\d[,.]\d+ -->)", "subtitles", _AS_TABLE),
    (r"\AFrom \S+ .*\d{4}\r?\n[\w-]+: ", "a mailbox", _AS_TABLE),
    (r"\A-DOCSTART-|^# sent_id =", "CoNLL, with a token on each line", _AS_TABLE),
    (r'\A"[^"\n]*"( "[^"\n]*")+\r?\n"', "a table with spaces between its cells", _AS_TABLE),
]
_HEAD = 5000  # characters
_SAMPLE, _FEWEST = 50, 6  # lines
_IF_TEXT = "If each line is one text, set `format` to text."


def check_bytes(data: bytes) -> None:
    for pattern, what, way in _BINARY:
        if re.match(pattern, data, re.S):
            raise Malformed(f"The file is {what}. {way}")


def check_text(text: str) -> None:
    """For a file in which no header has been found."""
    for pattern, what, way in _STRUCTURED:
        if re.search(pattern, text[:_HEAD], re.M | re.I):
            raise Malformed(f"The file looks like {what}. {way} {_IF_TEXT}")


def check_lines(text: str) -> None:
    """Lines that start or end with one of a few words, set off by a delimiter, have labels."""
    filled = (line.strip() for line in lines.split(text[: 100 * _HEAD]) if line.strip())
    head = list(islice(filled, _SAMPLE))
    for delimiter, name in {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}.items():
        cells = [line.split(delimiter) for line in head if delimiter in line]
        if len(cells) < max(_FEWEST, 0.9 * len(head)):
            continue
        firsts = [each[0] for each in cells if not each[1].startswith(" ")]
        lasts = [each[-1] for each in cells if not each[-1].startswith(" ")]
        if any(_are_labels(ends, len(cells)) for ends in (firsts, lasts)):
            raise Malformed(
                f"Each line seems to have a label and a text, but some texts hold a {name} too. "
                f"Put quotes around the texts, and add a header. {_IF_TEXT}"
            )


def _are_labels(ends: list[str], n_lines: int) -> bool:
    counts = Counter(end for end in ends if 0 < len(end) <= 30)
    return counts.total() >= 0.9 * n_lines and 2 <= len(counts) <= n_lines / 2
