"""Prodigy's JSON Lines."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nextlabel.formats import cells
from nextlabel.formats.dialects.plain import Plain, Row, voted
from nextlabel.formats.sources import Source, Target, loose

_OWN = {"answer", "accept", "label", "options", "config", "score", "priority", "flagged"}


def tasks(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """In a binary task `label` is only the question, and a text has a row for each one asked."""
    questions = {loose(str(row["label"])) for row in source.rows if row.get("label")}
    text = asked.get("text", "text")
    first: dict[Any, int] = {}
    answers: dict[Any, dict[Any, list[Row]]] = {}
    for position, row in enumerate(source.rows):
        key = row.get("id"), row.get(text)
        first.setdefault(key, position)
        who = row.get("_annotator_id") or row.get("_session_id")
        answers.setdefault(key, {}).setdefault(who, []).append(row)

    def said(rows: list[Row]) -> Row:
        if not (answered := [row for row in rows if row["answer"] != "ignore"]):
            return {"skip": True}
        latest = {loose(str(row.get("label"))): row for row in answered}  # for each question
        accepted = [row for row in latest.values() if row["answer"] == "accept"]
        options = (option for row in accepted for option in row.get("accept", [row.get("label")]))
        classes = [option for option in options if option is not None]
        if classes or (target.multi_label and (accepted or questions)):
            return cells.answer(classes, target) if len(classes) != 1 else {"label": classes[0]}
        if opposite := _opposite(answered[-1].get("label"), questions, target):
            return {"label": opposite}
        return {}

    verdicts = [{who: said(rows) for who, rows in each.items()} for each in answers.values()]
    votes = [
        {"votes": [v | {"annotator": who} for who, v in each.items() if v]} for each in verdicts
    ]
    if silent := sum(not verdict for each in verdicts for verdict in each.values()):
        note = f"Answers that name no class, such as rejections, and were left out: {silent:,}."
        source = replace(source, report=replace(source.report, note=note))
    rows = [
        {k: v for k, v in source.rows[position].items() if k not in _OWN and not k.startswith("_")}
        for position in first.values()
    ]
    source = replace(source, numbers=[source.numbers[position] for position in first.values()])
    return voted(source, rows, asked, votes, "answer")


def _opposite(rejected: object, questions: set[str], target: Target) -> str | None:
    """The class of a rejected text, if there is only one that it can be."""
    if rejected is None or target.multi_label:
        return None
    others = [name for name in target.classes if loose(name) != loose(str(rejected))]
    if len(questions) == 1 and not others:
        return f"not {str(rejected).strip()}"
    is_binary = len(target.classes) == 2 and len(questions) <= 2
    return others[0] if is_binary and len(others) == 1 else None
