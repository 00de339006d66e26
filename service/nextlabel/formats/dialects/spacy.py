"""spaCy's `cats`, which gives each class 1 or 0."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from nextlabel.formats.dialects import printed, questions
from nextlabel.formats.dialects.plain import Plain, Row
from nextlabel.formats.dialects.questions import Kind, Tally
from nextlabel.formats.sources import Source, Target, loose


def is_examples(source: Source, names: Collection[str]) -> bool:
    if "cats" not in names:
        return False
    every = list(filter(None, _cats(source)))
    return bool(every) and all(
        isinstance(cats, dict) and all(isinstance(v, int | float | None) for v in cats.values())
        for cats in every
    )


def examples(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """A class that is missing from `cats` was not asked about."""
    every = [{k: v for k, v in (cats or {}).items() if v is not None} for cats in _cats(source)]
    in_file = {loose(name) for cats in every for name in cats}
    are_scores = [not set(cats.values()) <= {0, 1} for cats in every]
    # Where most rows have scores, a 1 among them is a score that has been rounded.
    is_by_model = 2 * sum(are_scores) > sum(map(bool, every))
    added = questions.preferring_label_column(asked, source.rows)
    fields, rest = questions.vote_columns(source, asked, annotator="annotator")

    def votes(_: str, tally: Tally) -> Iterator[list[Row]]:
        for row, cats, has_scores in zip(source.rows, every, are_scores, strict=True):
            vote = {}
            if cats and (has_scores or is_by_model):
                tally.add("Rows whose `cats` are a model's scores, not 0 or 1, and were left out")
            elif cats and not (vote := _label(cats, in_file, target)):
                tally.add("Rows whose `cats` only rule out some classes, and were left out")
            yield [vote | questions.vote_fields(row, fields)] if vote else []

    kinds = {"cats": Kind.CHOICES}
    if loose(added.get("label", "cats")) != "cats":
        return questions.settle(source, source.rows, kinds, votes, added, target)
    used = {"cats", *fields.values()}
    rows = [{k: v for k, v in row.items() if k not in used} for row in source.rows]
    return questions.settle(source, rows, kinds, votes, rest, target)


def _cats(source: Source) -> Iterator[Any]:
    for row in source.rows:
        cats = printed.value(row.get("cats"), source)
        yield {k: _number(v) for k, v in cats.items()} if isinstance(cats, dict) else cats


def _number(value: Any) -> Any:
    """The number that a text such as "0.9" spells, or else the value as it is."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def _label(cats: Row, in_file: set[str], target: Target) -> Row:
    if chosen := [name for name, value in cats.items() if value]:
        return questions.label_of_classes(chosen, target)
    return questions.label_by_elimination(cats, in_file, target)
