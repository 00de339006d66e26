"""Prodigy's JSON Lines."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from nextlabel.formats.dialects import questions
from nextlabel.formats.dialects.plain import Plain, Row
from nextlabel.formats.dialects.questions import Kind, Tally
from nextlabel.formats.sources import Source, Target, loose

_OWN = {"answer", "accept", "label", "options", "config", "score", "priority", "flagged"}
_PER_ANSWER = "meta", "spans", "tokens"
# Unless a session is given a name, each start of the server makes one from the time.
_AUTOMATIC_SESSION = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$")


def is_tasks(source: Source, names: Collection[str]) -> bool:
    return all(row.get("answer") in ("accept", "reject", "ignore") for row in source.rows)


def tasks(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """In a binary task `label` is only the question, and a text has a row for each one asked."""
    in_file = {loose(str(row["label"])) for row in source.rows if row.get("label")}
    first: dict[Any, int] = {}
    answers: dict[Any, dict[Any, list[Row]]] = {}
    for position, row in enumerate(source.rows):
        key = row.get("id"), _content(row, asked)
        first.setdefault(key, position)
        answers.setdefault(key, {}).setdefault(_annotator(row), []).append(row)

    def votes(_: str, tally: Tally) -> Iterator[list[Row]]:
        for by_annotator in answers.values():
            verdicts = {who: _label(rows, in_file, target) for who, rows in by_annotator.items()}
            silent = sum(not verdict for verdict in verdicts.values())
            tally.add("Answers that name no class, such as rejections, and were left out", silent)
            yield [verdict | {"annotator": who} for who, verdict in verdicts.items() if verdict]

    kinds = {}
    has_spans = any(row.get("spans") for row in source.rows)
    if in_file or not has_spans or any("accept" in row for row in source.rows):
        kinds["answer"] = Kind.CHOICES
    if has_spans:
        kinds["spans"] = Kind.SPANS
    if loose(asked.get("label", "")) in ("label", "accept"):  # which are parts of the answer
        asked = {**asked, "label": "answer"}
    rows = [_data(source.rows[position]) for position in first.values()]
    texts = replace(source, numbers=[source.numbers[position] for position in first.values()])
    return questions.settle(texts, rows, kinds, votes, asked, target)


def _data(row: Row) -> Row:
    return {k: v for k, v in row.items() if k not in _OWN and not k.startswith("_")}


def _content(row: Row, asked: Mapping[str, str]) -> Any:
    """What tells texts apart. One that the caller names can be nested, or in several fields."""
    if asked.get("text", "text") == "text" and "text" in row:
        return row["text"]
    return repr([cell for name, cell in _data(row).items() if name not in _PER_ANSWER])


def _annotator(row: Row) -> Any:
    who = row.get("_annotator_id") or row.get("_session_id")
    return None if isinstance(who, str) and _AUTOMATIC_SESSION.search(who) else who


def _label(rows: list[Row], in_file: set[str], target: Target) -> Row:
    """One annotator's label of one text, from all their answers about it."""
    if not (answered := [row for row in rows if row["answer"] != "ignore"]):
        return {"skip": True}
    latest = {loose(str(row.get("label"))): row for row in answered}  # for each question
    accepted = [row for row in latest.values() if row["answer"] == "accept"]
    options = (option for row in accepted for option in row.get("accept", [row.get("label")]))
    classes = [option for option in options if option is not None]
    if classes or (target.multi_label and any("accept" in row for row in accepted)):
        return questions.label_of_classes(classes, target)
    rejected = [row for row in latest.values() if row["answer"] == "reject" and row.get("label")]
    return questions.label_by_elimination([str(row["label"]) for row in rejected], in_file, target)
