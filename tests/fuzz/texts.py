"""The targets that take a text: filters, and Label Studio's labelling config."""

from contextlib import suppress

import msgspec
import numpy as np

from nextlabel.errors import Problem
from nextlabel.formats import labelling_config
from nextlabel.loop.finding import scales
from nextlabel.loop.finding.column import Column, field_names
from nextlabel.loop.finding.query import EQUAL, Condition, Filter
from nextlabel.loop.finding.wording import Wording


def where(data):
    """A line with a condition, a line of terms, and then a text or a `meta` on each line."""
    condition, q, *texts = [*data.decode(errors="replace").split("\n"), ""]
    try:
        wanted = Filter.parse([condition], q)
    except Problem:
        return
    for each in wanted.conditions:
        assert Condition.parse(str(each)) == each
        metas = [_meta(text, each.field) for text in texts]
        for field in [each.field, *list(field_names(metas[0] if metas else {}))[:3]]:
            _check_column(Column.of(metas, field), each)
    if wanted.terms:
        wording = Wording.of([*texts, q])
        for term in wanted.terms:
            assert len(wording.having(term)) == len(texts) + 1


def _meta(line, field):
    with suppress(msgspec.DecodeError, RecursionError):
        if line.count("[") + line.count("{") < 32:  # the API's limit on nesting
            return msgspec.json.decode(line, type=dict)
    return {field: line}


def _check_column(column, condition):
    assert len(column.meeting(condition)) == column.size
    assert len(column.unclear(condition)) == len(column.values)
    for code, value in enumerate(column.values[:5]):
        # As a report by field names its groups, for the caller to send back.
        own = Condition(condition.field, EQUAL, value, scales.scale_of(value))
        assert Condition.parse(str(own)) == own
        assert np.all(column.meeting(own)[column.rows[column.codes == code]])


def config(data):
    xml = data.decode(errors="replace")
    try:
        fields = labelling_config.fields(xml)
        controls = labelling_config.controls(xml)
    except Problem:
        return
    for field in [*fields, *(control.field for control in controls)]:
        assert labelling_config.value_at(labelling_config.with_value({}, field, 1), field) == 1
    for control in controls:
        for choice in list(control.choices)[:5]:
            result = msgspec.json.decode(msgspec.json.encode(control.result([choice])))
            assert control.chosen(result) == [choice]
