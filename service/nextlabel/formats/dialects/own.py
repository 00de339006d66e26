"""nextlabel's own export, perhaps edited."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from nextlabel.formats import cells, spellings
from nextlabel.formats.dialects.plain import Plain, Row, voted
from nextlabel.formats.sources import Source, Target, loose
from nextlabel.formats.writers import exports

# An export is known by either set of columns, since people delete those that they do not need.
_MARKS = {"id", "text", "source", "confidence", "selectable", "audit"}, {"votes", "as_exported"}
_COLUMNS = exports.NOT_DATA | {"id", "text", "selectable", "meta", "vector", "teachers"}
_EVEN_IF_EMPTY = "id", "text", "as_exported"
_ANSWERS_NOTE = (
    "Teachers' answers come only with new documents. For the others, send this file to "
    "/corpora/{name}/teachers/{teacher}/answers."
)


def is_export(names: Iterable[str]) -> bool:
    columns = set(map(_column, names))
    return any(mark <= columns for mark in _MARKS)


def documents(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """Predictions stay behind, and an edited label is a decision. Nothing is tidied."""
    label = "labels" if "labels" in map(_column, source.rows[0]) else "label"
    rows = []
    settled = []
    answers = []
    notes = set()
    for row in source.rows:
        row = {_column(name): value for name, value in row.items()}
        if source.is_table:
            row = _from_cells(row, label)
        answers.append(teachers(row))
        if answers[-1] or not row.get("teachers"):  # or else it is a column of the user's
            row.pop("teachers", None)
        # A document that has been drawn for the audit since the export stays in it.
        audit = None if str(row.get("audit")).lower() == "false" else row.get("audit")
        settled.append({"votes": _votes(row, label, target), "audit": audit})
        rows.append({k: v for k, v in row.items() if k not in exports.NOT_DATA})
        if row.get("votes") and "as_exported" not in row:
            notes.add(f"With no `as_exported`, an edited `{label}` is not read beside `votes`.")
        if row.get(label) is None and row.get("as_exported"):
            notes.add(f"An emptied `{label}` retracts nothing.")
    if any(answers):
        notes.add(_ANSWERS_NOTE)
    source = source.noting(*sorted(notes))
    return replace(voted(source, rows, asked, settled, label), is_verbatim=True, teachers=answers)


def teachers(row: Row) -> dict[str, Row]:
    """The answer of each teacher for a row's document."""
    found = next((value for name, value in row.items() if _column(name) == "teachers"), None)
    if isinstance(found, str):
        found = spellings.structure(found.strip())
    is_answers = isinstance(found, dict) and all(isinstance(each, dict) for each in found.values())
    return dict(found or {}) if is_answers else {}


@lru_cache(1000)
def _column(name: str) -> str:
    """As the export spelt it, if it is one of the export's, such as `As exported`."""
    spelt = loose(name).replace(" ", "_")
    return spelt if spelt in _COLUMNS else name


def _from_cells(row: Row, label: str) -> Row:
    structured = {"meta", "vector", "votes"}
    if label == "labels":
        structured |= {"labels", "as_exported"}
    row = {name: exports.unguarded(cell or "") for name, cell in row.items()}
    row = {name: cell for name, cell in row.items() if cell or name in _EVEN_IF_EMPTY}
    return row | {name: spellings.structure(row[name]) for name in row.keys() & structured}


def _votes(row: Row, label: str, target: Target) -> list[Row]:
    """The row's votes, and the label that was typed into it, if any."""
    votes = _in_order(row.get("votes") or [])
    typed = {label: row[label]} if row.get(label) is not None else {}
    if isinstance(typed.get("labels"), str):
        typed = cells.answer(typed["labels"], target)
    is_edited = typed and row[label] != row.get("as_exported", row[label])
    if is_edited and (votes or row["as_exported"]):
        votes = [*(vote for vote in votes if not vote.get("final")), typed | {"final": True}]
    elif typed and not votes:
        votes = [typed]
    return [vote | {"exported_at": row.get("exported_at")} for vote in votes]


def _in_order(votes: list[Row]) -> list[Row]:
    """With times that keep them in this order, since the last vote breaks a tie.

    Format 1 gave the votes of one request one time, and votes with one time are put in order by
    name. A vote that would be moved is dated a microsecond before the next.
    """
    ordered = list(votes)
    for position in reversed(range(len(votes) - 1)):
        vote, following = votes[position], votes[position + 1]
        is_tie = vote.get("time") and vote["time"] == following.get("time")
        if is_tie and _place(vote) > (next_place := _place(ordered[position + 1])):
            earlier = next_place[0] - timedelta(microseconds=1)
            ordered[position] = vote | {"time": earlier.isoformat()}
    return ordered


def _place(vote: Row) -> tuple[datetime, Any, Any]:
    return datetime.fromisoformat(vote["time"]), vote.get("annotator", ""), "final" in vote
