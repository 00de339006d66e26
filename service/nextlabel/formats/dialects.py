"""The exports of labelling tools, each known by its columns, and turned into plain rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from nextlabel.errors import Invalid, listed
from nextlabel.formats import cells, exports
from nextlabel.formats.sources import Source, Target, loose

Row = dict[str, Any]

_STUDIO = {"annotation_id", "annotator", "lead_time"}
_STUDIO_OWN = _STUDIO | {"created_at", "updated_at", "agreement"}
_PRODIGY_OWN = {"answer", "accept", "label", "options", "config", "score", "priority", "flagged"}


@dataclass(frozen=True)
class Plain:
    source: Source
    asked: Mapping[str, str]
    settled: list[Row] | None = None  # for each row, fields that are not in its columns
    used: Mapping[str, str] = field(default_factory=dict)  # where those came from
    is_verbatim: bool = False


def translate(
    source: Source, names: Collection[str], asked: Mapping[str, str], target: Target
) -> Plain:
    """`names` are all the columns."""
    first = source.rows[0]
    if isinstance(first.get("data"), dict) and "annotations" in first:
        tool, translator = "label-studio", _studio_tasks
    elif _STUDIO.issubset(names):
        tool, translator = "label-studio", _studio_rows
    elif exports.MARK.issubset(names):
        tool, translator = "nextlabel", _own
    elif "answer" in first and all(
        r.get("answer") in ("accept", "reject", "ignore") for r in source.rows
    ):
        tool, translator = "prodigy", _prodigy
    elif isinstance(first.get("Comments"), list) or all(
        isinstance(row.get("label"), list) for row in source.rows
    ):
        tool, translator = "doccano", _doccano
    else:
        return Plain(source, asked)
    try:
        plain = translator(source, asked, target)
    except (AttributeError, KeyError, TypeError):
        raise Invalid(f"The file looks like an export of {tool}, but not all of it is.") from None
    if "doc_id" in plain.source.rows[0]:  # what the bridges call our id, as the tool has its own
        plain = replace(plain, asked={"id": "doc_id", **plain.asked})
    reading = replace(plain.source.reading, tool=tool)
    return replace(plain, source=replace(plain.source, reading=reading))


def _studio_tasks(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    results = (r for task in source.rows for a in task["annotations"] for r in a.get("result", []))
    control = _one_of([r["from_name"] for r in results if r.get("type") == "choices"], asked)

    def vote(annotation: Row) -> Row | None:
        chosen = (r["value"] for r in annotation.get("result", []) if r.get("from_name") == control)
        # A skip can carry the label that was filled in beforehand.
        is_skip, who = annotation.get("was_cancelled"), annotation.get("completed_by")
        if not (said := {"skip": True} if is_skip else cells.answer(next(chosen, None), target)):
            return None
        who = who.get("email") or who.get("id") if isinstance(who, dict) else who
        return said | _studio_details(annotation, who)

    rows = [({"id": task["id"]} if "id" in task else {}) | task["data"] for task in source.rows]
    votes = [{"votes": [*filter(None, map(vote, task["annotations"]))]} for task in source.rows]
    return _voted(source, rows, asked, votes, control)


def _studio_rows(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """JSON-MIN and CSV have a row for each annotation, and a column for each control."""
    taken = {"id", "doc_id", "text", *asked.values()} - {asked.get("label")} | _STUDIO_OWN
    unannotated = [row for row in source.rows if not row.get("annotation_id")]
    data = {name for row in unannotated for name, value in row.items() if value}
    names = [name for row in source.rows for name in row if name not in taken and name not in data]
    control = _one_of(names, asked)
    rows = [
        {k: v for k, v in row.items() if k != control and k not in _STUDIO_OWN}
        for row in source.rows
    ]
    votes = []
    for row in source.rows:
        said = cells.answer(row.get(control), target)
        votes.append({"votes": [said | _studio_details(row, row.get("annotator"))] if said else []})
    return _voted(source, rows, asked, votes, control)


def _studio_details(annotation: Row, who: object) -> Row:
    seconds, time = annotation.get("lead_time") or None, annotation.get("updated_at") or None
    return {"annotator": who, "seconds": seconds, "time": time}


def _one_of(controls: list[str], asked: Mapping[str, str]) -> str | None:
    if (wanted := asked.get("label")) == "":
        return None
    names = list(dict.fromkeys(controls))
    fitting = [name for name in names if wanted is None or loose(name) == loose(wanted)]
    if len(fitting) > 1 or (wanted and not fitting):
        raise Invalid(f"Say with `label_column` which of {listed(names)} holds the labels.")
    return fitting[0] if fitting else None


def _doccano(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """An empty list is an example that nobody has labelled."""
    rows = [{name: value for name, value in row.items() if value != []} for row in source.rows]
    rows[0] = dict.fromkeys(source.rows[0].keys() & {"label"}) | rows[0]
    return Plain(replace(source, rows=rows), asked)


def _prodigy(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """In a binary task `label` is only the question, and a text has a row for each one asked."""
    questions = list(dict.fromkeys(row["label"] for row in source.rows if row.get("label")))
    text, first, answers = (
        asked.get("text", "text"),
        dict[Any, int](),
        dict[Any, dict[Any, list[Row]]](),
    )
    for position, row in enumerate(source.rows):
        first.setdefault(key := (row.get("id"), row.get(text)), position)
        who = row.get("_annotator_id") or row.get("_session_id")
        answers.setdefault(key, {}).setdefault(who, []).append(row)

    def said(rows: list[Row]) -> Row:
        if not (answered := [row for row in rows if row["answer"] != "ignore"]):
            return {"skip": True}
        latest = {row.get("label"): row for row in answered}.values()  # for each question
        accepted = [row for row in latest if row["answer"] == "accept"]
        classes = [
            c for row in accepted for c in row.get("accept", [row.get("label")]) if c is not None
        ]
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
        source = replace(source, reading=replace(source.reading, note=note))
    rows = [
        {
            k: v
            for k, v in source.rows[at].items()
            if k not in _PRODIGY_OWN and not k.startswith("_")
        }
        for at in first.values()
    ]
    source = replace(source, numbers=[source.numbers[at] for at in first.values()])
    return _voted(source, rows, asked, votes, "answer")


def _opposite(rejected: object, questions: list[object], target: Target) -> str | None:
    """The class of a rejected text, if there is only one that it can be."""
    if rejected is None or target.multi_label:
        return None
    others = [name for name in target.classes if loose(name) != loose(str(rejected))]
    if len(questions) == 1 and not others:
        return f"not {rejected}"
    return others[0] if len(others) == 1 and len(target.classes) == 2 >= len(questions) else None


def _own(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """Predictions stay behind, and an edited label is a decision. Nothing is tidied."""
    label, rows, settled = "labels" if "labels" in source.rows[0] else "label", [], []
    structured = {"meta", "vector", "votes", *["labels", "as_exported"] * (label == "labels")}
    for row in source.rows:
        if source.is_table:
            row = {name: exports.unguarded(cell or "") for name, cell in row.items()}
            row = {name: cell for name, cell in row.items() if cell or name in ("id", "text")}
            row |= {name: cells.structure(row[name]) for name in row.keys() & structured}
        given, votes = {label: row[label]} if row.get(label) is not None else {}, row.get("votes")
        if isinstance(given.get("labels"), str):  # typed in since
            given = cells.answer(given["labels"], target)
        if votes and given and row[label] != row.get("as_exported", row[label]):
            votes = [*(vote for vote in votes if not vote.get("final")), given | {"final": True}]
        settled.append(({"votes": votes} if votes else given) | {"audit": row.get("audit")})
        rows.append({k: v for k, v in row.items() if k not in exports.NOT_DATA})
    return replace(_voted(source, rows, asked, settled, label), is_verbatim=True)


def _voted(
    source: Source, rows: list[Row], asked: Mapping[str, str], votes: list[Row], label: str | None
) -> Plain:
    """Rows whose labels are settled, unless the caller wants none."""
    plain = Plain(replace(source, rows=rows), {**asked, "label": ""})
    return (
        replace(plain, settled=votes, used={"label": label})
        if label and asked.get("label") != ""
        else plain
    )
