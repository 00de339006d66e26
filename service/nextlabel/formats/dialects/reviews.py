"""The decisions of a literature review, as Rayyan and ASReview add them to its records."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from nextlabel.errors import Invalid, quoted
from nextlabel.formats.citations import DECISION_COLUMNS, RAYYAN_COLUMNS, class_for
from nextlabel.formats.dialects import questions
from nextlabel.formats.dialects.plain import Plain, Row
from nextlabel.formats.dialects.questions import Kind, Tally
from nextlabel.formats.sources import Source, Target, loose

_TITLES, _ABSTRACTS = ("title", "primary_title"), ("abstract", "notes_abstract")

_RAYYAN = "RAYYAN-INCLUSION"
_SECTION = re.compile(r"(RAYYAN-INCLUSION|RAYYAN-LABELS|RAYYAN-EXCLUSION-REASONS|USER-NOTES):")
# One entry of a Ruby hash, such as `{"Ana"=>"Included", "Bo"=>"Maybe"}`.
_DECISION = re.compile(r'[\s{,]*+"((?:[^"\\]|\\.)*+)"\s*+=>\s*+"?(\w++)"?')
_OLD_DECISIONS = {"true": "Included", "false": "Excluded"}

_ASREVIEW = "ASReview"
_IN_NOTES = re.compile(r"\bASReview_(relevant|irrelevant|not_seen)\b")
_NUMBERS = {"1": "relevant", "0": "irrelevant", "-1": None, "": None, "na": None, "nan": None}


def is_rayyan(source: Source, names: Collection[str]) -> bool:
    has_keys = "title" in names and str(source.rows[0].get("key")).startswith("rayyan-")
    return has_keys or any("RAYYAN-" in notes for notes in _notes(source, names))


def is_asreview(source: Source, names: Collection[str]) -> bool:
    if any(map(_IN_NOTES.search, _notes(source, names))):
        return True
    if any(name.startswith("asreview_") for name in names):
        return True
    if not (_named(names, _TITLES) and _named(names, _ABSTRACTS)):
        return False
    columns = _decision_columns(source, names)
    if columns == ["included"]:  # which anyone might call a column of 1s and 0s
        return "record_id" in names or any(_number(r.get("included")) == "-1" for r in source.rows)
    return bool(columns)


def records(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    names = list(source.names())
    notes_column = _named(names, ("notes", "note"))
    notes = list(_notes(source, names)) or [""] * len(source.rows)
    texts = list(filter(None, [_named(names, _TITLES), _named(names, _ABSTRACTS)]))
    # A file that has been through both tools has two questions in one column.
    tools = [_ASREVIEW] if any(map(_IN_NOTES.search, notes)) else []
    tools += [_RAYYAN] if any(_RAYYAN in each for each in notes) else []
    in_notes = {(notes_column or tool) if len(tools) == 1 else tool: tool for tool in tools}
    columns = _decision_columns(source, names)
    kinds = dict.fromkeys([*columns, *in_notes], Kind.CHOICES)
    asked = questions.preferring_label_column(asked, source.rows)
    if "asreview_label" in columns:  # the other columns came with the file that it was given
        asked = {"label": "asreview_label", **asked}
    is_plain = loose(asked.get("label", "")) not in {"", *map(loose, kinds)}
    fields, asked = ({}, asked) if is_plain else questions.vote_columns(source, asked)
    has_ids = asked.get("id", "id" in map(loose, names))
    is_from_rayyan = source.report.tool == "rayyan" or _RAYYAN in tools
    rows = [
        row | _rayyan_columns(each) if is_from_rayyan else dict(row)
        for row, each in zip(source.rows, notes, strict=True)
    ]

    def votes(question: str, tally: Tally) -> list[list[Row]]:
        if in_notes.get(question) == _RAYYAN:
            found = list(_of_rayyan(source, notes, tally, target))
        else:
            if question in in_notes:
                classes = [_in_notes(each, target) for each in notes]
            else:
                classes = [_in_cell(row.get(question), target) for row in source.rows]
            pairs = zip(source.rows, classes, strict=True)
            found = [
                [{"label": c} | questions.vote_fields(row, fields)] if c else [] for row, c in pairs
            ]
        if has_ids:
            return found
        text = [asked.get("text", "text"), *texts]
        keys = [tuple(str(row.get(name) or "").strip() for name in text) for row in source.rows]
        return _without_contradictions(found, keys, tally, target)

    plain = questions.settle(source, rows, kinds, votes, asked, target)
    if (column := plain.used.get("label")) in columns:
        for row in rows:
            row.pop(column, None)
    return replace(plain, text_columns=texts)


def _named(names: Collection[str], spellings: tuple[str, ...]) -> str | None:
    return next((name for name in names if name.lower() in spellings), None)


def _notes(source: Source, names: Collection[str]) -> Iterator[str]:
    """Of each row, as one text. There are none if the file has no such column."""
    if column := _named(names, ("notes", "note")):
        for row in source.rows:
            cell = row.get(column)
            parts = cell if isinstance(cell, list) else [cell]
            yield " | ".join(part for part in parts if isinstance(part, str))


def _sections(notes: str) -> Iterator[tuple[str, str]]:
    _, *parts = _SECTION.split(notes)
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        yield heading, body.strip(" |\r\n")


def _rayyan_columns(notes: str) -> Row:
    """Rayyan's labels and reasons for exclusion, as columns that a filter can use."""
    return {
        RAYYAN_COLUMNS[heading]: body
        for heading, body in _sections(notes)
        if heading in RAYYAN_COLUMNS
    }


def _of_rayyan(
    source: Source, notes: list[str], tally: Tally, target: Target
) -> Iterator[list[Row]]:
    for position, each in enumerate(notes):
        decisions = {}
        for body in (body for heading, body in _sections(each) if heading == _RAYYAN):
            end = 0
            while found := _DECISION.match(body, end):
                decisions[found[1].replace('\\"', '"')] = _OLD_DECISIONS.get(found[2], found[2])
                end = found.end()
            if not body[end:].lstrip("{ ").startswith("}"):
                raise Invalid(
                    f"{source.where(position)}: Rayyan's decisions are cut short or altered: "
                    f'{quoted(body)}. It writes them as {{"Ana"=>"Included"}}.'
                )
        votes: list[Row] = []
        for who, decision in decisions.items():
            if decision == "Maybe" and "maybe" not in target.spellings:
                tally.add("Decisions of Maybe, which are skips unless the corpus has that class")
                votes.append({"annotator": who, "skip": True})
            else:
                votes.append({"annotator": who, "label": decision})
        yield votes


def _in_notes(notes: str, target: Target) -> str | None:
    found = _IN_NOTES.search(notes)
    return class_for(found[1], target.classes) if found and found[1] != "not_seen" else None


def _number(cell: object) -> str:
    return "" if cell is None else str(cell).strip().lower().removesuffix(".0")


def _in_cell(cell: object, target: Target) -> str | None:
    """A corpus whose classes are already 1 and 0 keeps them."""
    name = _NUMBERS[number := _number(cell)]
    if name is None:
        return None
    return number if number in target.spellings else class_for(name, target.classes)


def _decision_columns(source: Source, names: Collection[str]) -> list[str]:
    return [
        name
        for name in DECISION_COLUMNS
        if name in names and all(_number(row.get(name)) in _NUMBERS for row in source.rows)
    ]


def _without_contradictions(
    votes: list[list[Row]], texts: list[tuple[str, ...]], tally: Tally, target: Target
) -> list[list[Row]]:
    """Reviewers often include one copy of a record and exclude the rest.

    With no ids, copies stay apart only as documents, and if the same people have seen each.
    """
    said: dict[object, set[str | None]] = {}
    teams: dict[object, set[frozenset[str | None]]] = {}
    for text, of_row in zip(texts, votes, strict=True):
        if of_row:
            teams.setdefault(text, set()).add(frozenset(vote.get("annotator") for vote in of_row))
        for vote in of_row:
            said.setdefault((text, vote.get("annotator")), set()).add(vote.get("label"))

    def is_clear(text: tuple[str, ...], vote: Row) -> bool:
        are_apart = target.kind == "documents" and len(teams[text]) == 1
        return are_apart or len(said[text, vote.get("annotator")]) == 1

    pairs = zip(texts, votes, strict=True)
    kept = [[vote for vote in of_row if is_clear(text, vote)] for text, of_row in pairs]
    tally.add(
        "Copies of a record can be told apart only if `id_column` names their ids. Decisions that "
        "differ between copies, and were left out",
        sum(map(len, votes)) - sum(map(len, kept)),
    )
    return kept
