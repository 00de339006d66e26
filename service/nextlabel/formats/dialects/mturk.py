"""Mechanical Turk's batch results, which have a row for each worker's answers to each task."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from itertools import chain
from typing import Any

from nextlabel.errors import Invalid
from nextlabel.formats import cells
from nextlabel.formats.dialects import printed, questions
from nextlabel.formats.dialects.plain import CLASS_COLUMNS, Plain, Row
from nextlabel.formats.dialects.questions import Kind, Tally
from nextlabel.formats.readers.tables import SHORT_ROWS
from nextlabel.formats.sources import Source, Target, loose

_ANSWER, _INPUT, _FORM = "Answer.", "Input.", "Answer.taskAnswers"
_LONGEST_NAME = 200  # of a form's field, which is repeated in the name of each of its parts
_SHORT_ROWS = re.compile(rf"{SHORT_ROWS}[^?]*\? ?")
_DETAILS = {"annotator": "WorkerId", "seconds": "WorkTimeInSeconds"}
_REJECTED = "Rejected assignments, which were left out"
# These describe the batch or one worker's assignment, and not the text.
_OWN = frozenset(
    """HITTypeId Title Description Keywords Reward CreationTime MaxAssignments RequesterAnnotation
    AssignmentDurationInSeconds AutoApprovalDelayInSeconds Expiration NumberOfSimilarHITs
    LifetimeInSeconds AssignmentId WorkerId AssignmentStatus AcceptTime SubmitTime AutoApprovalTime
    ApprovalTime RejectionTime RequesterFeedback WorkTimeInSeconds LifetimeApprovalRate
    Last30DaysApprovalRate Last7DaysApprovalRate Approve Reject""".split()
)
_USUAL_NAMES = {loose(name): name for name in (*_OWN, "HITId", _FORM)}


def is_results(source: Source, names: Collection[str]) -> bool:
    if _is_in_another_case(names):
        names = {_usual_name(name) for name in names}
    return "WorkerId" in names and any(name.startswith(_ANSWER) for name in names)


def results(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    source = _with_usual_header(source)
    # It writes no cells for `Approve` and `Reject`, so every row is short.
    if all(row.get("WorkerId") for row in source.rows):
        note = _SHORT_ROWS.sub("", source.report.note or "").strip() or None
        source = source.reporting(note=note)
    names = list(source.names())
    inputs = [name for name in names if name.startswith(_INPUT)]
    texts = [name for name in inputs if loose(name) == "input.text"] or inputs
    if len(texts) == 1 and "text" not in map(loose, names):
        asked = {"text": texts[0], **asked}
    asked = questions.preferring_label_column(asked, source.rows)
    tasks = _by_task(source, asked)
    if CLASS_COLUMNS.keys() <= asked.keys():
        return _as_table(source, tasks, asked, names)
    fields, asked = questions.vote_columns(source, asked, **_DETAILS)

    wanted = loose(asked.get("label", ""))
    taken = {loose(name) for name in (*asked.values(), *fields.values())} - {wanted}
    named = {name for name in names if loose(name) == wanted}
    asked_about = named | {n for n in names if n.startswith(_ANSWER) and loose(n) not in taken}
    answers = _with_ticks([_answers(row, asked_about, source) for row in source.rows], wanted)
    kinds = dict.fromkeys(named - {_FORM}, Kind.CHOICES)
    for each in answers:
        kinds |= {name: _kind(value) for name, value in each.items() if name not in kinds}
    if wanted == loose(_FORM):  # all of the form, which leaves the question open
        del asked["label"]

    def vote(position: int, question: str, tally: Tally) -> Row | None:
        row = source.rows[position]
        if _is_rejected(row):
            tally.add(_REJECTED)
        elif label := cells.answer(answers[position].get(question), target):
            return label | questions.vote_fields(row, fields) | _time(row)
        else:
            tally.add("Assignments that choose no class, and were left out")
        return None

    def votes(question: str, tally: Tally) -> Iterator[list[Row]]:
        for positions in tasks:
            yield list(filter(None, (vote(each, question, tally) for each in positions)))

    unwanted = {name for name in names if name in _OWN and loose(name) not in taken}
    unwanted |= asked_about | set(fields.values())
    firsts = _only(source, [positions[0] for positions in tasks])
    rows = [{k: v for k, v in row.items() if k not in unwanted} for row in firsts.rows]
    plain = questions.settle(firsts, rows, kinds, votes, asked, target)
    return replace(plain, used={**plain.used, **fields}) if plain.settled else plain


def _is_in_another_case(names: Collection[str]) -> bool:
    """Whether this is Mechanical Turk's header, changed to lower or upper case."""
    return "WorkerId" not in names and {"hitid", "workerid"} <= set(map(loose, names))


def _usual_name(name: str) -> str:
    """A column's name in Mechanical Turk's own case: `Answer.mood` for `answer.mood`."""
    for prefix in _ANSWER, _INPUT:
        if name.lower().startswith(prefix.lower()):
            name = prefix + name[len(prefix) :]
    return _USUAL_NAMES.get(loose(name), name)


def _with_usual_header(source: Source) -> Source:
    if not _is_in_another_case(names := source.names()):
        return source
    usual = {name: _usual_name(name) for name in names}
    if len(set(usual.values())) < len(usual):
        raise Invalid("Two of the file's columns have names that differ only in case. Rename one.")
    return replace(source, rows=[{usual[k]: v for k, v in row.items()} for row in source.rows])


def _by_task(source: Source, asked: Mapping[str, str]) -> list[list[int]]:
    """The positions of the rows that showed the same thing, even if in several HITs."""
    keys = {loose(asked.get(field, field)) for field in ("text", "id")}
    shown = {name for name in source.names() if name.startswith(_INPUT) or loose(name) in keys}
    tasks: dict[frozenset[tuple[str, str]], list[int]] = {}
    for position, row in enumerate(source.rows):
        task = frozenset((name, str(cell)) for name, cell in row.items() if cell and name in shown)
        tasks.setdefault(task or frozenset([("row", str(position))]), []).append(position)
    return list(tasks.values())


def _only(source: Source, positions: list[int]) -> Source:
    rows = [source.rows[each] for each in positions]
    return replace(source, rows=rows, numbers=[source.numbers[each] for each in positions])


def _as_table(
    source: Source, tasks: list[list[int]], asked: Mapping[str, str], names: list[str]
) -> Plain:
    """With a row for each vote, and its answers still in their columns."""
    tally = Tally()
    tally.add(_REJECTED, sum(map(_is_rejected, source.rows)))
    kept = ([at for at in task if not _is_rejected(source.rows[at])] or task[:1] for task in tasks)
    source = _only(source, list(chain.from_iterable(kept)))
    rows = [
        {k: v for k, v in row.items() if not k.startswith(_ANSWER)} if _is_rejected(row) else row
        for row in source.rows
    ]
    rows[0] = dict.fromkeys(names) | rows[0]
    usual = {field: name for field, name in _DETAILS.items() if name in names}
    return Plain(replace(source, rows=rows).noting(*tally.notes()), usual | dict(asked))


def _is_rejected(row: Row) -> bool:
    """Already, or by a reason that has been typed into the file."""
    status = loose(str(row.get("AssignmentStatus")))
    return status.startswith("rejected") or bool(str(row.get("Reject") or "").strip())


def _answers(row: Row, columns: set[str], source: Source) -> Row:
    """By column. A form that is kept whole, as JSON, gets the columns that it would have had."""
    found = {name: cell for name, cell in row.items() if name in columns}
    form = printed.value(found.pop(_FORM, None), source) or []
    for name, value in chain.from_iterable(part.items() for part in form):
        if isinstance(value, dict) and len(name) <= _LONGEST_NAME:
            found |= {f"{_ANSWER}{name}.{key}": each for key, each in value.items()}
        else:
            found[_ANSWER + name] = value
    return {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in found.items()
        if value not in (None, "", "{}")
    }


def _with_ticks(answers: list[Row], wanted: str) -> list[Row]:
    """A form has a column of true and false for each of its boxes. Each group becomes one list."""
    names = dict.fromkeys(chain.from_iterable(answers))
    others = {k for each in answers for k, v in each.items() if _tick(v) is None}
    boxes = {name: _box(name) for name in names if name not in others and name.count(".") > 1}
    sizes = Counter(group for group, _ in boxes.values())
    boxes = {name: box for name, box in boxes.items() if sizes[box[0]] > 1}
    if wanted in map(loose, boxes):
        return answers
    grouped = []
    for each in answers:
        ticked: dict[str, list[str]] = {}
        for name, value in each.items():
            if name in boxes:
                group, choice = boxes[name]
                ticked.setdefault(group, []).extend([choice] if _tick(value) else [])
        grouped.append({k: v for k, v in each.items() if k not in boxes} | ticked)
    return grouped


def _tick(value: Any) -> bool | None:
    return {"true": True, "false": False}.get(value.lower()) if isinstance(value, str) else None


def _box(column: str) -> tuple[str, str]:
    """Its group and its class, from `Answer.mood.good` or `Answer.good.on`."""
    name, _, value = column.removeprefix(_ANSWER).partition(".")
    return ("Answer", name) if value in ("on", name) else (_ANSWER + name, value)


def _kind(value: Any) -> Kind:
    match value:
        case [{"startOffset": _}, *_]:
            return Kind.SPANS
        case str() if value.startswith("[{"):
            return Kind.SPANS if "startOffset" in value else Kind.OTHER
        case dict() | [dict(), *_]:
            return Kind.OTHER
    return Kind.CHOICES


def _time(row: Row) -> Row:
    """From `Mon May 04 10:00:01 PDT 2026`. It decides if a worker has seen a text twice."""
    with suppress(ValueError, OverflowError):
        when = parsedate_to_datetime(str(row.get("SubmitTime")))
        if when.tzinfo:
            return {"time": when.isoformat()}
    return {}
