"""PubMed's own format, once called MEDLINE, which it saves as .txt or .nbib. ERIC writes it too."""

import re
from dataclasses import replace

from nextlabel.formats.readers import tagged
from nextlabel.formats.readers.tagged import Fields, Row, Syntax
from nextlabel.formats.sources import Hints, Source, Target

_SYNTAX = Syntax(
    format="pubmed",
    line=re.compile(r"(?=.{4}[-–])([A-Z]{2,4})[ \xa0]{0,2}[-–](.*)"),
    first="PMID",
)
_FIRST = re.compile(r"(?:\A|[\r\n])(PMID|OWN )-")

# A field's plain name, which is that of RIS where it has one, and the tags that can hold it.
_TAGS = {
    "pmid": ("PMID",),
    "title": ("TI", "BTI", "TT"),
    "abstract": ("AB", "OAB"),
    "authors": ("FAU", "AU", "CN"),
    "date": ("DP",),
    "journal": ("JT",),
    "journal_abbreviation": ("TA",),
    "volume": ("VI",),
    "issue": ("IP",),
    "pages": ("PG",),
    "issn": ("IS",),
    "keywords": ("OT",),
    "mesh_terms": ("MH",),
    "language": ("LA",),
    "publisher": ("PB",),
    "place": ("PL",),
    "addresses": ("AD",),
    "type_of_work": ("PT",),
    "notes": ("GN",),
}


def recognises(text: str) -> bool:
    return bool(_FIRST.search(text, 0, tagged.HEAD)) and tagged.recognises(text, _syntax(text))


def read(text: str, hints: Hints, target: Target) -> Source:
    source = tagged.read(text, _syntax(text), _row, target)
    texts: dict[str, str] = {}
    identified = [row for row in source.rows if "pmid" in row]
    if any(texts.setdefault(row["pmid"], row["text"]) != row["text"] for row in identified):
        return source.noting("One PMID has two texts, so ids were derived from the texts.")
    for row in identified:
        row["id"] = row["pmid"]
    return source


def _syntax(text: str) -> Syntax:
    found = _FIRST.search(text, 0, tagged.HEAD)
    return replace(_SYNTAX, first=found[1].strip()) if found else _SYNTAX


def _row(fields: Fields) -> Row:
    named: Fields = {"type": ["JOUR"]}
    if "BTI" in fields:
        named["type"] = ["CHAP" if "TI" in fields else "BOOK"]
    for name, tags in _TAGS.items():
        if tag := next((tag for tag in tags if tag in fields), None):
            named[name] = fields.pop(tag)
    if "pmid" in named:
        named["pmid"] = [" ".join(named["pmid"])]
    links = [*fields.get("LID", ()), *fields.get("AID", ())]
    if dois := [link.removesuffix(" [doi]") for link in links if link.endswith(" [doi]")]:
        named["doi"] = dois[:1]
    # Bare, these would pass for tags of RIS that mean something else.
    row = tagged.row(named | {f"pubmed_{tag.lower()}": values for tag, values in fields.items()})
    if year := tagged.year(named.get("date", [])):
        row["year"] = year
    return row
