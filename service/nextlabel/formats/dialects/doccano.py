"""doccano's JSON and JSON Lines."""

from collections.abc import Mapping
from dataclasses import replace

from nextlabel.formats.dialects.plain import Plain
from nextlabel.formats.sources import Source, Target


def examples(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """An empty list is an example that nobody has labelled."""
    rows = [{name: value for name, value in row.items() if value != []} for row in source.rows]
    rows[0] = dict.fromkeys(source.rows[0].keys() & {"label"}) | rows[0]
    return Plain(replace(source, rows=rows), asked)
