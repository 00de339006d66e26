"""What reading and writing RIS share: the names of its tags, and nextlabel's own notes."""

import re
from urllib.parse import quote, unquote

# A field's plain name, and the tags that hold it. Any other tag is its own name.
TAGS = {
    "type": ("TY",),
    "title": ("TI", "T1"),
    "abstract": ("AB", "N2"),
    "authors": ("AU", "A1"),
    "year": ("PY", "Y1"),
    "date": ("DA",),
    "journal": ("T2", "JF", "JO"),
    "journal_abbreviation": ("J2", "JA"),
    "volume": ("VL",),
    "issue": ("IS",),
    "pages": ("SP",),
    "end_page": ("EP",),
    "doi": ("DO",),
    "issn": ("SN",),
    "url": ("UR",),
    "keywords": ("KW",),
    "language": ("LA",),
    "publisher": ("PB",),
    "place": ("CY",),
    "addresses": ("AD",),
    "type_of_work": ("M3",),
    "short_title": ("ST",),
    "database": ("DB",),
    "provider": ("DP",),
    "accession_number": ("AN",),
    "record_number": ("ID",),
    "notes": ("N1",),
}
LISTS = {"authors", "keywords", "mesh_terms", "addresses", "notes"}  # even when there is only one

# Tools keep notes, whereas they renumber `ID`.
_ID_NOTE = re.compile(r"nextlabel_id: (\S+)")
# For a document whose text is only one of the two, with the other in its `meta`.
TEXT_NOTES = {"title": "nextlabel_text: title", "abstract": "nextlabel_text: abstract"}


def id_note(id_: str) -> str:
    return f"nextlabel_id: {quote(id_, safe='/:@')}"


def id_in(note: str) -> str | None:
    found = _ID_NOTE.fullmatch(bare(note))
    return unquote(found[1]) if found else None


def bare(note: str) -> str:
    """Without the paragraph that Zotero puts it in."""
    return note.removeprefix("<p>").removesuffix("</p>")


def one_line(value: str) -> str:
    """With a space for anything that some program takes for a line break."""
    return " ".join(filter(None, map(str.strip, value.splitlines())))
