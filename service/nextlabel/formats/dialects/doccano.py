"""doccano's JSON, JSON Lines and CSV."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from nextlabel.formats.dialects import printed, questions
from nextlabel.formats.dialects.plain import Plain, Row
from nextlabel.formats.dialects.questions import Kind, Tally
from nextlabel.formats.sources import Source, Target, loose

_LABELS = "label", "labels", "cats", "entities"
_BETWEEN_LABELS = re.compile(r"(?<=\S)#(?=[^#\s])")  # so `C#` and `item #1` stay whole


def is_examples(source: Source, names: Collection[str]) -> bool:
    rows = source.rows
    if source.is_table:
        has_columns = {"id", "text", "label", "Comments"}.issubset(names)
        return has_columns and all((row.get("id") or "").isdecimal() for row in rows)
    if isinstance(rows[0].get("Comments"), list) or "annotation_approver" in names:
        return True
    if any(_are_spans(row.get(name)) for row in rows for name in ("label", "labels")):
        return True
    # Before version 1.8 it has no other mark than numbered rows with lists.
    is_numbered = "doc_id" in names or all(type(row.get("id")) is int for row in rows)
    return is_numbered and (
        all(isinstance(row.get("label"), list) for row in rows)
        or all(isinstance(row.get("cats"), list) and "entities" in row for row in rows)
        or all("entities" in row and "relations" in row for row in rows)
    )


def examples(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """An empty list is an example that nobody has labelled."""
    if source.is_table:
        return Plain(replace(source, rows=_from_table(source, target)), asked)
    first = source.rows[0]
    if "text" not in first and isinstance(first.get("data"), str):  # its name in version 1.3
        asked = {"text": "data", **asked}
    kinds = {
        name: Kind.SPANS if any(_are_spans(row.get(name)) for row in source.rows) else Kind.CHOICES
        for name in _LABELS
        if name in first
    }
    if kinds.get("entities") is Kind.CHOICES:  # none has been marked, or they are the user's data
        del kinds["entities"]
    usual = next((name for name in ("label", "labels") if name in kinds), None)
    # A column called `label` counts as named, unless it holds spans beside classes.
    if usual and (kinds[usual] is Kind.CHOICES or "cats" not in kinds):
        asked = {"label": usual, **asked}
    source, label = questions.choose(source, kinds, asked, target)

    rows = [{name: value for name, value in row.items() if value != []} for row in source.rows]
    if label:
        rows[0] = {label: None} | rows[0]
        asked = {**asked, "label": label}
    if label == "label" and target.multi_label and "Comments" not in first:
        source = source.noting(_about_empty_lists(source.rows))
    return Plain(replace(source, rows=rows), asked)


def is_old(source: Source, names: Collection[str]) -> bool:
    """Up to version 1.2, an example lists each user's labels."""
    if "text" not in names or not all(isinstance(r.get("annotations"), list) for r in source.rows):
        return False
    every = [each for row in source.rows for each in row["annotations"]]
    return bool(every) and all(isinstance(each, dict) and "user" in each for each in every)


def old(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    first = next(each for row in source.rows for each in row["annotations"])
    kind = Kind.CHOICES if "label" in first else Kind.OTHER
    kinds = {"annotations": Kind.SPANS if "start_offset" in first else kind}

    def votes(name: str, tally: Tally) -> Iterator[list[Row]]:
        for row in source.rows:
            by_user: dict[Any, list[Any]] = {}
            for each in row[name]:
                by_user.setdefault(each["user"], []).append(each["label"])
                tally.add(
                    "Labels whose class is named by doccano's number for it, as the file has no "
                    "names",
                    type(each["label"]) is int,
                )
            yield [questions.label_of(v, target) | {"annotator": who} for who, v in by_user.items()]

    rows = [{k: v for k, v in row.items() if k != "annotations"} for row in source.rows]
    asked = questions.preferring_label_column(asked, rows)
    return questions.settle(source, rows, kinds, votes, asked, target)


def _are_spans(cell: Any) -> bool:
    match cell:
        case [[int(), int(), _], *_] | [{"start_offset": _}, *_]:
            return True
    return False


def _from_table(source: Source, target: Target) -> list[Row]:
    """Where `#` is between labels, a comma is not. With no `#`, it could be anyone's table."""
    rows = [{k: v for k, v in row.items() if (k, v) != ("Comments", "[]")} for row in source.rows]
    labelled = [row for row in rows if (row.get("label") or "").strip()]
    unknown = [row for row in labelled if loose(row["label"]) not in target.spellings]
    if any(_BETWEEN_LABELS.search(row["label"]) for row in unknown):
        for row in unknown:
            if not row["label"].startswith("["):
                row["label"] = printed.cell(_BETWEEN_LABELS.split(row["label"]), source)
    return rows


def _about_empty_lists(rows: list[Row]) -> str | None:
    if not (count := sum(row.get("label") == [] for row in rows)):
        return None
    return (
        f"Empty lists that were taken as doccano means them, for texts with no label yet: {count:,}"
        ". If they mean that no class applies, rename the field to `labels`."
    )
