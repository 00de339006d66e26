"""Argilla's records, nested or flattened, and those of its version 1."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any

from nextlabel.formats.dialects import printed, questions
from nextlabel.formats.dialects.plain import Plain, Row
from nextlabel.formats.dialects.questions import Kind, Tally
from nextlabel.formats.sources import Source, Target, loose

_OWN = {"status", "_server_id", "vectors"}
_NESTED = "fields", "inputs", "metadata"
_SUGGESTIONS = ".suggestion", "-suggestion"
_BESIDE = (
    *(".responses.users", ".responses.status"),
    *(".suggestion.score", ".suggestion.agent", "-suggestion-metadata"),
)
_VERSION_1 = {"annotation", "annotation_agent", "prediction"}
_OWN_IN_1 = {"annotation_agent", "prediction_agent", "multi_label", "explanation", "metrics"}
_DRAFTS = "draft", "edited"


@dataclass(frozen=True)
class Response:
    value: Any
    user: Any
    status: Any  # None where the export does not say


@dataclass
class Record:
    data: Row = field(default_factory=dict)
    responses: dict[str, list[Response]] = field(default_factory=dict)  # by question
    suggestions: int = 0


def is_records(source: Source, names: Collection[str]) -> bool:
    if "text" not in names and {"fields", "responses"}.issubset(names):
        return isinstance(printed.value(source.rows[0].get("fields"), source), dict)
    is_flat = any(name.endswith((".responses.users", "-suggestion-metadata")) for name in names)
    return is_flat or "_server_id" in names or _VERSION_1.issubset(names)


def records(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    is_version_1 = _VERSION_1.issubset(source.names())
    found = [_record(row, source, is_version_1=is_version_1) for row in source.rows]
    rows = [record.data for record in found]
    kinds: dict[str, Kind] = {}
    for record in found:
        for question, responses in record.responses.items():
            for response in responses:
                if response.value not in (None, "", []):
                    kinds.setdefault(question, _kind(response.value))

    def votes(question: str, tally: Tally) -> Iterator[list[Row]]:
        for row, record in zip(source.rows, found, strict=True):
            responses = record.responses.get(question, [])
            if row.get("status") == "pending":
                tally.add(
                    "Only an export with flatten=True tells drafts from submitted responses. "
                    "Responses to pending records, which may be drafts and were read",
                    sum(response.status is None for response in responses),
                )
            yield list(filter(None, (_vote(each, tally, target) for each in responses)))

    left_out = Tally()
    suggestions = sum(record.suggestions for record in found)
    left_out.add("Suggestions, which are not labels and were left out", suggestions)
    vectors = sum(bool(printed.value(row.get("vectors"), source)) for row in source.rows)
    left_out.add("Records whose `vectors` were left out", vectors)

    asked = questions.unnested(asked, *_NESTED, "responses")
    if label := asked.get("label"):
        asked["label"] = label.removesuffix(".responses")
    if not any(loose(name) in ("label", "labels") for name in kinds):
        asked = dict(questions.preferring_label_column(asked, rows))
    plain = questions.settle(source.noting(*left_out.notes()), rows, kinds, votes, asked, target)
    return _with_only_field(plain, source)


def _record(row: Row, source: Source, *, is_version_1: bool) -> Record:
    record = Record()
    nested: Row = {}
    for name, cell in row.items():
        if name in _OWN or (is_version_1 and name in _OWN_IN_1) or name.endswith(_BESIDE):
            continue
        value = printed.value(cell, source)
        if name in _NESTED and isinstance(value, dict):
            nested = {key: printed.cell(each, source) for key, each in value.items()} | nested
        elif name == "suggestions":
            record.suggestions += len(value or ())
        elif name.endswith(_SUGGESTIONS) or (is_version_1 and name == "prediction"):
            record.suggestions += value not in (None, "", [])
        elif is_version_1 and name == "annotation":  # a record has only one
            who, status = row.get("annotation_agent") or None, row.get("status") or ""
            record.responses[name] = [] if value in (None, "") else [Response(value, who, status)]
        elif (responses := _responses(name, value, row, source)) is not None:
            record.responses |= responses
        else:
            record.data[name] = cell
    record.data = nested | {k: v for k, v in record.data.items() if v or k not in nested}
    return record


def _responses(name: str, value: Any, row: Row, source: Source) -> dict[str, list[Response]] | None:
    """Those in one column of a row, by question. None if it is a column of data."""
    if name == "responses" and isinstance(value, list):  # as the server sends them
        found: dict[str, list[Response]] = {}
        for each in value:
            shared = {key: each.get(key) for key in ("user_id", "status")}
            for question, answer in (each.get("values") or {}).items():
                found.setdefault(question, []).append(_response(shared | answer))
        return found
    if name == "responses":
        return {q: list(map(_response, each or [])) for q, each in (value or {}).items()}
    if name.endswith(".responses"):
        if value and not isinstance(value, list):
            raise ValueError(name)
        users = printed.value(row.get(f"{name}.users"), source) or [None] * len(value or ())
        statuses = printed.value(row.get(f"{name}.status"), source) or repeat(None, len(users))
        triples = zip(value or (), users, statuses, strict=True)
        return {name.removesuffix(".responses"): [Response(*each) for each in triples]}
    if f"{name}-suggestion" in row or _are_responses(value):  # version 1's feedback datasets
        return {name: list(map(_response, value or []))}
    return None


def _are_responses(value: Any) -> bool:
    match value:
        case [{"user_id": _, "value": _}, *_]:
            return True
    return False


def _response(found: Row) -> Response:
    return Response(found.get("value"), found.get("user_id"), found.get("status"))


def _kind(value: Any) -> Kind:
    match value:
        case int() | float():
            return Kind.RATING
        case str() | [str() | int(), *_]:
            return Kind.CHOICES
        case [{"start": _} | [str(), int(), int()], *_]:
            return Kind.SPANS
    return Kind.OTHER


def _vote(response: Response, tally: Tally, target: Target) -> Row | None:
    status = str(response.status).lower()
    who = {"annotator": None if response.user == "None" else response.user}
    if status == "discarded":
        tally.add("Discarded responses, which were read as skips")
        return who | {"skip": True}
    if status in _DRAFTS:
        tally.add("Drafts, which are not labels and were left out")
        return None
    value = response.value
    if isinstance(value, float) and value.is_integer():  # a rating, in a column with gaps
        value = int(value)
    label = questions.label_of(value, target)
    return label | who if label else None


def _with_only_field(plain: Plain, source: Source) -> Plain:
    """A record's only field is its text, whatever it is called."""
    first = source.rows[0]
    fields = printed.value(first.get("fields") or first.get("inputs"), source)
    if isinstance(fields, dict) and len(fields) == 1 and not plain.source.rows[0].get("text"):
        return replace(plain, asked={"text": next(iter(fields)), **plain.asked})
    return plain
