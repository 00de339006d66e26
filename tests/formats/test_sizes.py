"""A file costs no more to read than what it holds."""

import io
import json

import hypothesis
import pytest
from hypothesis import strategies as st

from nextlabel.errors import Malformed, TooLarge
from nextlabel.formats import lines, sizes, uploads
from nextlabel.formats.readers import tables
from nextlabel.formats.sources import Hints, Target
from tests.support.workbooks import shared, workbook

TARGET = Target("documents", most_rows=1000, most_bytes=1_000_000, multi_label=True)
AWKWARD = st.text('[]{},"\\ a', max_size=6)
VALUES = st.recursive(
    AWKWARD | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(AWKWARD, inner, max_size=6),
)


def read(data, **hints):
    return uploads.read(data, Hints(**hints), TARGET)


def longest(value):
    if isinstance(value, dict):
        value = list(value.values())
    return max(1, len(value), *map(longest, value)) if isinstance(value, list) else 0


@hypothesis.given(st.lists(VALUES, max_size=3), st.integers(1, 30))
@hypothesis.settings(max_examples=60)
def test_the_longest_list_is_found_wherever_the_pieces_end(value, size):
    data = json.dumps(value).encode()
    lists = sizes.Lists()
    found = [lists.longest_after(data[at : at + size]) for at in range(0, len(data), size)]
    assert found[-1] == longest(value)


@hypothesis.given(st.text("a\r\n\u2028"), st.integers(0, 5))
def test_lines_are_the_same_wherever_the_pieces_end(text, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_PIECE", size)
        assert list(lines.split(text)) == list(io.StringIO(text, newline=""))


def test_commas_in_a_text_or_a_table_are_no_list():
    commas = "," * (sizes.MAX_ITEMS + 1)
    for text in json.dumps({"text": commas}), f"text\n:[{commas}":
        assert sizes.unzip(text.encode(), 10**8, 1000) == text.encode()


def test_a_list_may_be_as_long_as_a_corpus_may():
    data = b"[" + b"1," * sizes.MAX_ITEMS + b"1]"
    assert sizes.unzip(data, 10**8, sizes.MAX_ITEMS + 1) == data
    with pytest.raises(TooLarge, match="2,000,000 items"):
        sizes.unzip(data, 10**8, 1000)


@pytest.mark.parametrize(
    "data",
    [b"a\n\n" * 1000, b'{"text": "a"}\n\n' * 1000, b"Title\n" + b'id,text\n1,"a\nb"\n' * 1000],
)
def test_only_rows_count_towards_their_limit(data):
    assert len(read(data).documents) == 1000


FAR = '<c r="XFD1"/>'
REFUSED = {
    "shared string": (
        workbook(["text", "a" * 19_000], [shared(0), *[shared(1)] * 100]),
        "Written out, the workbook's cells pass NEXTLABEL_MAX_BODY_MB",
    ),
    "shared string above the header": (
        workbook(["text", " " * 19_000], [shared(1) * 100, shared(0)]),
        "row 1: Written out",
    ),
    "long name of a column": (
        b"text," + b"n" * 10_000 + b"\n" + b"a,b\n" * 101,
        "row 102: With the names of its columns",
    ),
    "cells": (b"text;n\n" + b";" * 100_000, "100,000 cells"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_table_is_refused_as_it_expands(name):
    data, limit = REFUSED[name]
    with pytest.raises(TooLarge, match=limit):
        read(data)


def test_the_columns_of_a_table_have_a_limit():
    data = b"text" + b",n" * tables.MAX_COLUMNS + b"\na\n"
    with pytest.raises(TooLarge, match="100,000 columns"):
        uploads.read(data, Hints(), Target("documents", 1000, 10**8))


@pytest.mark.parametrize(("column", "cell"), [("vector", "[1,1,1,1]"), ("labels", "a|a|a|a")])
def test_a_list_in_a_cell_has_the_limit_of_any_list(monkeypatch, column, cell):
    monkeypatch.setattr("nextlabel.formats.spellings.MAX_ITEMS", 3)
    with pytest.raises(TooLarge, match="limit of 3 items"):
        read(f"text\t{column}\na\t{cell}\n".encode())


def test_an_encoding_cannot_hide_values_from_the_count():
    with pytest.raises(TooLarge, match="commas"):
        read(("[" + "1," * 100_001 + "1]").encode("cp037"), encoding="cp037")


def test_one_part_of_a_workbook_is_not_read_for_a_thousand_sheets():
    rows = [shared(0), *(f"<c><v>{n}</v></c>" for n in range(500))]
    assert len(read(workbook(["text"], rows)).documents) == 500
    with pytest.raises(Malformed, match="same part again and again"):
        read(workbook(["text"], rows, sheets=1000))


def test_an_empty_cell_far_to_the_right_does_not_widen_its_row(monkeypatch):
    widths = set()
    read_table = tables.read

    def measuring(rows, *more):
        rows = list(rows)
        widths.update(map(len, rows))
        return read_table(rows, *more)

    monkeypatch.setattr(tables, "read", measuring)
    upload = read(workbook(["text", "a"], [shared(0) + FAR, shared(1) + FAR]))
    assert (upload.documents, widths) == ([{"text": "a"}], {1})


NAMES = ["text", *(f"n{n}" for n in range(999))]


@pytest.mark.parametrize(
    "data",
    [
        (",".join(NAMES) + "\n" + f"n0{',' * 999}\n" * 3).encode(),
        workbook(NAMES, ["".join(map(shared, range(1000))), *[shared(1)] * 3]),
    ],
    ids=["csv", "xlsx"],
)
def test_a_row_of_a_wide_table_keeps_only_what_it_fills(data):
    upload = read(data)
    assert upload.documents == [{"text": "n0"}] * 3
    assert upload.columns.others == NAMES[1:]
    assert upload.source.rows[1:] == [{"text": "n0"}] * 2


def test_an_escaped_emoji_in_a_workbook_is_one_character():
    data = workbook(["text", "_xD83D__xDE00_ and _xD83D_"], [shared(0), shared(1)])
    assert read(data).documents == [{"text": "😀 and \ufffd"}]
