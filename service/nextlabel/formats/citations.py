"""What reading and writing RIS share: the names of its tags, and the notes of tools."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from nextlabel.formats.sources import loose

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
# The columns in which ASReview has its decisions, the likeliest first.
DECISION_COLUMNS = "asreview_label", "included", "label_included", "final_included"
# The sections of Rayyan's notes that an import copies into columns, for filters to use.
RAYYAN_COLUMNS = {
    "RAYYAN-LABELS": "rayyan_labels",
    "RAYYAN-EXCLUSION-REASONS": "rayyan_exclusion_reasons",
}

_RELEVANT = {"relevant", "included", "include", "eligible", "yes", "true", "1"}
_IRRELEVANT = {"irrelevant", "excluded", "exclude", "ineligible", "no", "false", "0"}
_IRRELEVANT |= {f"not {name}" for name in _RELEVANT}

_LABEL_NOTE = re.compile(r"nextlabel_label: (.*)\((relevant|irrelevant)\)")
_UNSAFE = re.compile(r"[%,<>&]|[^\S ]")  # in a list, in Zotero's HTML or on one line
# Tools keep notes, whereas they renumber `ID`.
_ID_NOTE = re.compile(r"nextlabel_id: (\S+)")
# For a document whose text is only one of the two, with the other in its `meta`.
TEXT_NOTES = {"title": "nextlabel_text: title", "abstract": "nextlabel_text: abstract"}


def meaning(name: str) -> str | None:
    """`relevant` or `irrelevant`, if a class of this name is plainly one of them."""
    spelt = loose(name).replace("_", " ")
    return "relevant" if spelt in _RELEVANT else "irrelevant" if spelt in _IRRELEVANT else None


def class_for(decision: str, classes: Sequence[str]) -> str:
    """The one class that means `relevant` or `irrelevant`, or else that word."""
    found = [name for name in classes if meaning(name) == decision]
    return found[0] if len(found) == 1 else decision


def label_note(classes: Sequence[str], decision: str) -> str:
    """With the decision, so that a reader can tell if another tool has changed that since."""
    names = (_UNSAFE.sub(lambda found: quote(found[0]), name) for name in classes)
    return f"nextlabel_label: {', '.join(names)} ({decision})"


def label_in(note: str) -> tuple[list[str], str] | None:
    if not (found := _LABEL_NOTE.fullmatch(bare(note))):
        return None
    return [unquote(name) for name in map(str.strip, found[1].split(",")) if name], found[2]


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
