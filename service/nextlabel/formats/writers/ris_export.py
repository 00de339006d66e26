"""A document as a record of RIS, with its decision in a note as ASReview writes one.

Every value is put on one line, so nothing in it can start a tag.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from nextlabel.formats import citations
from nextlabel.formats.sources import loose

# With the names that PubMed's format and the CSV files of other tools have for the same fields.
_TAGS = citations.TAGS | {
    "author": ("AU",),
    "publication_year": ("PY",),
    "source_title": ("T2",),
    "publication_title": ("T2",),
    "author_keywords": ("KW",),
    "mesh_terms": ("KW",),
    "pmid": ("AN",),
}
_OWN_TAG = re.compile(r"(?!TY|ER|TI|AB|N1)[A-Z][A-Z0-9]")
_TYPE = re.compile(r"[A-Z]{3,7}|Journal Article|Book|Book Section|Thesis|Report")
_EARLIER_DECISION = re.compile(
    r"ASReview_(?:relevant|irrelevant|not_seen)\b"
    r'|RAYYAN-INCLUSION: ?\{(?:"[^"]*+"|[^"{}])*+\}?'
    r"|^(?:<p>)?(?:asreview|nextlabel)_label: .*"
)
_REASONS = re.compile(r"RAYYAN-EXCLUSION-REASONS:[^|]*")


@dataclass(frozen=True)
class Decision:
    is_relevant: bool
    classes: Sequence[str]


def record(id_: str, text: str, meta: Mapping[str, Any], decision: Decision | None) -> bytes:
    fields = dict(meta)
    kind = fields.get("type")
    kind = fields.pop("type") if isinstance(kind, str) and _TYPE.fullmatch(kind) else "JOUR"
    title, abstract, text_note = _parts(text, fields)
    entries = [("TY", kind), ("TI", title), ("AB", abstract)]
    notes = _take(fields, "notes")
    if any("RAYYAN-" in note for note in notes):
        for copied_from_notes in citations.RAYYAN_COLUMNS.values():
            fields.pop(copied_from_notes, None)

    untagged = []
    for name, value in fields.items():
        values = _values(value)
        if tag := _tag(name, fields):
            if tag in ("AU", "KW") and isinstance(value, str):
                values = _split(value)
            entries += ((tag, each) for each in values)
        elif values and _plain(name) not in citations.DECISION_COLUMNS:
            untagged.append(f"{name}: {', '.join(values)}")
    notes = [_without_decision(note, decision) for note in [*notes, " | ".join(untagged)]]
    # The decision comes first, since ASReview goes by the first note that has one of its words.
    notes = [*_decision_notes(decision), citations.id_note(id_), text_note, *notes]
    entries += (("N1", note) for note in notes)
    entries = [(tag, value.replace("\0", " ")) for tag, value in entries]  # no text file has one
    lines = (f"{tag}  - {line}" for tag, value in entries if (line := citations.one_line(value)))
    return "\r\n".join([*lines, "ER  - ", "", ""]).encode()


def _parts(text: str, fields: dict[str, Any]) -> tuple[str, str, str]:
    """The title and the abstract, and a note if the text is only one of them."""
    has_title = any(_plain(name) == "title" for name in fields)
    title = " ".join(_take(fields, "title")).strip()
    abstract = " ".join(_take(fields, "abstract")).strip()
    text = text.strip()
    if abstract and abstract not in text:
        if title and title != text:  # the text is some third thing
            fields["text"] = text
        return title or text, abstract, citations.TEXT_NOTES["title"]
    if not has_title:
        first, _, rest = text.partition("\n\n")
        return first, rest, ""
    if not title or f"{text}\n\n".startswith(f"{title}\n\n"):
        return title, text.removeprefix(title), ""
    return title, text, citations.TEXT_NOTES["abstract"]


def _plain(name: str) -> str:
    return loose(name).replace(" ", "_")


def _take(fields: dict[str, Any], plain_name: str) -> list[str]:
    """Removes that field, however it is spelt, and gives its values."""
    names = [name for name in fields if _plain(name) == plain_name]
    return [value for name in names for value in _values(fields.pop(name))]


def _values(value: Any) -> list[str]:
    return [
        each if isinstance(each, str) else msgspec.json.encode(each).decode()
        for each in (value if isinstance(value, list) else [value])
        if each not in (None, "")
    ]


def _split(cell: str) -> list[str]:
    """A table has all authors or keywords in one cell. Rayyan writes `Doe, J. and Roe, R.`"""
    names = cell.split(" and ")
    return names if ";" not in cell and all("," in name for name in names) else cell.split(";")


def _tag(name: str, fields: Mapping[str, Any]) -> str | None:
    """Of a field's tags, the first that is not there under its own name."""
    if _OWN_TAG.fullmatch(name):
        return name
    if (plain := _plain(name)) == "type":  # not one that RIS has
        return None
    return next((tag for tag in _TAGS.get(plain, ()) if tag not in fields), None)


def _decision_notes(decision: Decision | None) -> Iterator[str]:
    if decision is None:
        yield "ASReview_not_seen"
        return
    word = "relevant" if decision.is_relevant else "irrelevant"
    yield f"ASReview_{word}"
    if list(decision.classes) != [word]:
        yield citations.label_note(decision.classes, word)


def _without_decision(note: str, decision: Decision | None) -> str:
    """An imported note, less what the new decision replaces. Rayyan puts bars between parts."""
    rest = _EARLIER_DECISION.sub("", note)
    if decision is None or decision.is_relevant:
        rest = _REASONS.sub("", rest)
    if rest == note:
        return note
    parts = (part.strip() for part in citations.bare(rest).split("|"))
    return " | ".join(filter(None, parts))
