"""RIS, in which databases, reference managers and screening tools exchange references.

A database's own numbers are not taken as ids. `ID` starts from 1 in each export, and one DOI comes
with slightly different abstracts from different databases.
"""

import re
from dataclasses import replace

from nextlabel.formats import citations
from nextlabel.formats.readers import tagged
from nextlabel.formats.readers.tagged import Fields, Row, Syntax
from nextlabel.formats.sources import Hints, Source, Target

_STRICT = Syntax(
    format="ris",
    line=re.compile(r"([A-Z][A-Z0-9])[ \xa0]{2}[-–](.*)"),
    first="TY",
    last="ER",
    stacked={"AU", "A1", "A2", "AD", "KW", "N1", "UR", "L1", "SN"},
)
# Only for a file that needs it: elsewhere "UK - based" is a line of an abstract.
_LOOSE = replace(_STRICT, line=re.compile(r"[ \t]*([A-Z][A-Z0-9])\s{1,4}[-–](.*)"))
_FIRST = re.compile(r"(?:\A|[\r\n])([ \t]{0,20}TY\s{1,4}[-–])")
_DECISIONS = {"ASReview_relevant": "relevant", "ASReview_irrelevant": "irrelevant"}


def recognises(text: str) -> bool:
    return bool(_FIRST.search(text, 0, tagged.HEAD)) and tagged.recognises(text, _syntax(text))


def read(text: str, hints: Hints, target: Target) -> Source:
    source = tagged.read(text, _syntax(text), _row, target)
    if any(citations.label_in(note) for row in source.rows for note in row.get("notes", ())):
        classes = {word: citations.class_for(word, target.classes) for word in _DECISIONS.values()}
        for row in source.rows:
            _restore_classes(row, classes)
    return source


def _syntax(text: str) -> Syntax:
    found = _FIRST.search(text, 0, tagged.HEAD)
    return _LOOSE if found and not _STRICT.line.match(found[1]) else _STRICT


def _row(fields: Fields) -> Row:
    named: Fields = {}
    for name, tags in citations.TAGS.items():
        for tag in tags:
            # A second tag for the same field keeps its own name, unless it only repeats the first.
            if tag in fields and named.setdefault(name, fields[tag]) == fields[tag]:
                del fields[tag]
    dates = named.get("year", [])
    year = tagged.year([*dates, *named.get("date", ())])
    if dates and [date.strip("/") for date in dates] != [str(year)]:  # more than a year, or less
        if "date" in named and named["date"] != dates:
            fields["Y1"] = [*dates, *fields.get("Y1", ())]
        else:
            named["date"] = dates
    named.pop("year", None)

    row = tagged.row(named | fields)
    if year:
        row["year"] = year
    _follow_own_notes(row, " ".join(named.get("abstract", ())))
    return row


def _follow_own_notes(row: Row, abstract: str) -> None:
    """So that a record of nextlabel's export is the document that it was."""
    for note in row.pop("notes", ()):
        if id_ := citations.id_in(note):
            row.setdefault("id", id_)
        elif citations.bare(note) == citations.TEXT_NOTES["abstract"]:
            row["text"] = abstract
        elif citations.bare(note) == citations.TEXT_NOTES["title"]:
            row["text"], row["abstract"] = row["title"], abstract
        else:
            row.setdefault("notes", []).append(note)


def _restore_classes(row: Row, classes: dict[str, str]) -> None:
    """In nextlabel's export, a decision that still stands is the classes that it was made from."""
    decision = noted = None
    for note in row.pop("notes", ()):
        if (bare := citations.bare(note)) in _DECISIONS:
            decision = decision or _DECISIONS[bare]
        elif found := citations.label_in(note):
            noted = found
        elif bare != "ASReview_not_seen":
            row.setdefault("notes", []).append(note)
    if decision:
        row["labels"] = noted[0] if noted and noted[1] == decision else [classes[decision]]
