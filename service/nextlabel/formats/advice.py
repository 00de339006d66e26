"""What to tell someone whose file has no column for the text."""

from typing import Any

from nextlabel.errors import Invalid, UnclearColumn
from nextlabel.formats import shaping
from nextlabel.formats.columns import not_among
from nextlabel.formats.sources import Source, loose, suggestion

_PAIRS = ("title", "abstract"), ("title", "body"), ("subject", "body"), ("title", "content")
_LONGEST_NAME = 100


def no_text(source: Source) -> Invalid:
    """The first way out that it gives is the likeliest."""
    columns = shaping.leaves(source.rows)
    likeliest = _likeliest(columns)
    ways = []
    if source.report.header_row and _has_no_header(source, columns):
        ways.append("The first row looks like data. If there is no header, add `header_row=0`.")
    elif likeliest:
        named = suggestion(*(("text_column", name) for name in likeliest))
        ways.append(f"If the texts are there, add {named}.")
    ways.append("`text_column` names the right one, and can be repeated to join several.")
    if source.is_table:
        ways.append("`header_row` can say which row is the header, or 0 if none is.")
        ways.append("If each line is one text, set `format` to text.")
    ways.append("If the documents are only vectors, name their column with `vector_column`.")
    names = dict.fromkeys([*columns, *source.names()])
    return UnclearColumn(" ".join([not_among("text", names, first=likeliest), *ways]))


def _likeliest(columns: dict[str, list[Any]]) -> list[str]:
    usable = {k: v for k, v in columns.items() if len(k) <= _LONGEST_NAME and k.isprintable()}
    by_loose_name = {loose(name): name for name in usable}
    for pair in _PAIRS:
        if by_loose_name.keys() >= set(pair):
            return [by_loose_name[name] for name in pair]
    named_so = {name: values for name, values in usable.items() if "text" in loose(name)}
    best = shaping.longest(named_so) or shaping.longest(usable)
    return [best] if best else []


def _has_no_header(source: Source, columns: dict[str, list[Any]]) -> bool:
    """A name that is a number, a sentence or a value of its own column is more likely a value."""
    return (
        any(
            name.isdecimal() or name.endswith((".", "!", "。")) or name in values
            for name, values in columns.items()
        )
        or len((shaping.longest(columns) or "").split()) > 4
    )
