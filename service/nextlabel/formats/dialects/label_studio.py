"""Label Studio's JSON, JSON-MIN and CSV, and the files that it imports and stores."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain, compress
from typing import Any

from nextlabel.formats.dialects import paths, printed, questions
from nextlabel.formats.dialects.plain import Plain, Row
from nextlabel.formats.dialects.questions import Kind, Tally
from nextlabel.formats.sources import Source, Target, loose

_MARK = {"annotation_id", "annotator", "lead_time"}
_OWN = _MARK | {"created_at", "updated_at", "agreement"}
_ANNOTATIONS = "annotations", "completions"  # the second is from before version 1
_KINDS = {"choices": Kind.CHOICES, "taxonomy": Kind.TAXONOMY, "rating": Kind.RATING}
_RESAVED_NUMBER = re.compile(r"^(\d+)\.0$")  # as pandas writes 1

# What one control holds in an annotation, and the other fields of its vote.
Annotation = tuple[list[Row], Row]


def is_tasks(source: Source, names: Collection[str]) -> bool:
    first = source.rows[0]
    if not isinstance(first.get("data"), dict):
        return False
    if "annotations" in first or set(names) <= {"id", "data", "meta"}:
        return True
    return "text" not in names and any(name in names for name in (*_ANNOTATIONS, "predictions"))


def is_stored(source: Source, names: Collection[str]) -> bool:
    task = source.rows[0].get("task")
    return "result" in names and isinstance(task, dict) and isinstance(task.get("data"), dict)


def is_flat(source: Source, names: Collection[str]) -> bool:
    return _MARK.issubset(names)


def stored(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """A target storage has a file for each annotation, with the task inside it."""
    rows = [row["task"] | {"annotations": [row]} for row in source.rows]
    return tasks(replace(source, rows=rows), questions.unnested(asked, "task"), target)


def tasks(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    asked = questions.unnested(asked, "data")
    rows = [({"id": task["id"]} if "id" in task else {}) | task["data"] for task in source.rows]
    left_out = Tally()
    for name in "predictions", "drafts":
        count = sum(len(task.get(name) or []) for task in source.rows)
        left_out.add(f"{name.title()}, which are not labels and were left out", count)
    source = source.noting(*left_out.notes())
    if not any(name in task for task in source.rows for name in _ANNOTATIONS):
        return Plain(replace(source, rows=rows), asked)  # yet to be imported, so only data

    work = [task.get("annotations") or task.get("completions") or [] for task in source.rows]
    controls: dict[str, Kind] = {}
    for result in chain.from_iterable(map(_results, chain.from_iterable(work))):
        controls.setdefault(result["from_name"], _kind(result.get("value") or {}))

    def votes(control: str, tally: Tally) -> Iterator[list[Row]]:
        found = [[_annotation(each, control) for each in annotations] for annotations in work]
        return _votes(found, tally, target)

    return questions.settle(source, rows, controls, votes, asked, target)


def flat(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """JSON-MIN and CSV have a row for each annotation, and a column for each control."""
    if "_data_text" in source.rows[0]:  # CSV's name for data that is named like a control
        asked = {"text": "_data_text", **asked}
    controls, doubtful = _controls(source, asked)

    def votes(control: str, tally: Tally) -> Iterator[list[Row]]:
        cells = [printed.value(row.get(control), source) for row in source.rows]
        if source.is_table:
            cells = [_as_typed(cell, target) for cell in cells]
        # One nested choice is written as its bare path, and then no other is a bare name.
        annotated = compress(cells, (row.get("annotation_id") for row in source.rows))
        are_paths = not any(cell and isinstance(cell, str) for cell in annotated)
        found: list[list[Annotation]] = []
        for row, cell in zip(source.rows, cells, strict=True):
            is_annotation = row.get("annotation_id") or (cell and control not in doubtful)
            annotation = _values(cell, are_paths=are_paths), _details(row, row.get("annotator"))
            found.append([annotation] if is_annotation else [])
            if control in doubtful and is_annotation:
                tally.add(
                    "The tasks' data has a field named like the control, which shows through "
                    "wherever an annotation is empty. The JSON export keeps them apart. "
                    "Annotations that were read from that column"
                )
        return _votes(found, tally, target)

    rows = [{k: v for k, v in row.items() if k not in _OWN} for row in source.rows]
    plain = questions.settle(source, rows, controls, votes, asked, target)
    if control := plain.used.get("label"):
        for row, original in zip(rows, source.rows, strict=True):
            if original.get("annotation_id") or control not in doubtful:
                row.pop(control, None)
    return plain


def _controls(source: Source, asked: Mapping[str, str]) -> tuple[dict[str, Kind], set[str]]:
    """The columns that may be controls, and those that a task with no annotation fills too."""
    text = asked.get("text", "text")
    taken = {"id", "doc_id", text, *asked.values()} - {asked.get("label")} | _OWN
    data = set()
    kinds: dict[str, Kind] = {}
    for row in source.rows:
        for name, cell in row.items():
            if name in taken or name.startswith("_data_") or cell in (None, ""):
                continue
            if not row.get("annotation_id"):
                data.add(name)
            elif kinds.get(name, Kind.UNSURE) is Kind.UNSURE:
                kinds[name] = _kind_of_cell(printed.value(cell, source))
    wanted = loose(asked.get("label", ""))
    controls = {
        name: kind
        for name, kind in kinds.items()
        if name not in data or loose(name) == wanted or kind in _KINDS.values()
    }
    if wanted:  # it may be a control that nobody has answered yet
        named = [name for name in source.names() if loose(name) == wanted]
        controls = dict.fromkeys(named, Kind.UNSURE) | controls
    # If all the columns are data, then one of them has been written over by a control.
    return controls or kinds, data


def _kind(value: Row) -> Kind:
    if "start" in value:  # which choices about a span have too
        return Kind.SPANS
    return next((kind for name, kind in _KINDS.items() if name in value), Kind.OTHER)


def _kind_of_cell(cell: Any) -> Kind:
    first = cell[0] if isinstance(cell, list) and cell else cell
    return _kind(first) if isinstance(first, dict) else Kind.UNSURE


def _as_typed(cell: Any, target: Target) -> Any:
    if isinstance(cell, str) and loose(cell) not in target.spellings:
        return _RESAVED_NUMBER.sub(r"\1", cell.strip())
    return cell


def _values(cell: Any, *, are_paths: bool) -> list[Row]:
    """A cell in the form that the JSON export has."""
    if cell in (None, "", []):
        return []
    if isinstance(cell, dict):
        return [cell]
    if isinstance(cell, list) and not (are_paths and isinstance(cell[0], str)):
        return [each if isinstance(each, dict) else {"choices": [each]} for each in cell]
    return [{"choices": [cell]}]


def _results(annotation: Row) -> list[Row]:
    return [each for each in annotation.get("result") or [] if "from_name" in each]  # no relation


def _annotation(annotation: Row, control: str) -> Annotation:
    who = annotation.get("completed_by")
    who = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
    vote = _details(annotation, who)
    # A skip can carry the label that was filled in beforehand.
    if annotation.get("was_cancelled") or annotation.get("skipped"):
        return [], vote | {"skip": True}
    values = [each["value"] for each in _results(annotation) if each["from_name"] == control]
    return values, (vote | {"final": True} if annotation.get("ground_truth") else vote)


def _details(annotation: Row, who: object) -> Row:
    seconds, time = annotation.get("lead_time") or None, annotation.get("updated_at") or None
    seconds = seconds.replace(",", ".") if isinstance(seconds, str) else seconds
    return {"annotator": who, "seconds": seconds, "time": time}


def _chosen(values: list[Row]) -> list[paths.Path]:
    found = []
    for value in values:
        rating = [] if value.get("rating") is None else [value["rating"]]
        choices = value.get("choices") or value.get("taxonomy") or rating
        found += choices if isinstance(choices, list) else [choices]
    return paths.chosen(found)


def _votes(work: list[list[Annotation]], tally: Tally, target: Target) -> Iterator[list[Row]]:
    """Of each task, from its annotations."""
    every = (path for task in work for values, _ in task for path in _chosen(values))
    classes = paths.classes(every, target)
    tally.add(
        "Nested choices whose class is the last part of their path, since no other path in the "
        "file or the corpus ends alike",
        sum(len(path) > 1 and name == path[-1] for path, name in classes.items()),
    )
    for task in work:
        votes = []
        for values, vote in task:
            chosen = [classes[path] for path in _chosen(values)]
            if vote.get("skip"):
                votes.append(vote)
            elif chosen:
                votes.append(vote | questions.label_of_classes(chosen, target))
            else:
                tally.add("Annotations that choose no class, and were left out")
        yield votes
