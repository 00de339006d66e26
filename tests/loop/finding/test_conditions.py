"""`where` and `q`, as GET /documents answers them."""

import io
from datetime import date, datetime
from decimal import Decimal
from operator import eq, ge, gt, le, lt

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextlabel.errors import Invalid
from nextlabel.learning.text.words import tokenise
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.column import Column, field_names
from nextlabel.loop.finding.query import Condition, Term
from nextlabel.loop.finding.wording import Wording

DOCUMENTS = "/corpora/c/documents"
METAS = {
    "a": {"channel": "chat", "n": 9, "day": "2026-11-30T23:59:00", "tags": ["x", "y"], "vip": True},
    "b": {"channel": " Chat ", "n": "10", "day": "2026-12-01", "tags": [], "vip": "FALSE"},
    "c": {"channel": "email", "n": 10.0, "day": "2026-12-01T00:30:00+01:00", "zip": "007"},
    "d": {"channel": None, "n": "n/a", "from": {"name": "<b>O'Neil</b>"}, "zip": 7},
    "e": {"a<b": "=1+1", "post": 1234567890123456789, "from.name": "*"},
    "f": {"post": "1234567890123456788", "渠道": "微信"},
}


def register(api, metas):
    api.register([{"id": id_, "text": f"text {id_}", "meta": meta} for id_, meta in metas.items()])


def found(api, *where, **params):
    return "".join(each["id"] for each in api.every(DOCUMENTS, limit=2, where=where, **params))


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(catalogue, "SEGMENT_SIZE", 4)


def test_conditions_find_what_the_manual_says(api):
    register(api, METAS)
    expected = {
        "channel=chat": "ab",
        "channel == 'CHAT'": "ab",
        "channel!=chat": "cdef",
        "channel=": "def",
        "channel!=": "abc",
        'channel>"d"': "c",
        "n=10": "bc",
        "n>9": "bc",
        "n<=9.0": "a",
        "n>=1e1": "bc",
        "zip=7": "cd",
        'zip="007"': "c",
        "post=1234567890123456789": "e",
        "day=2026-11": "ac",
        "day=2026": "abc",
        "day>2026": "",
        "day<=2026-11-30": "ac",
        "day>2026-11-30": "b",
        "day<2026-11-30 23:45": "c",
        "day>=2026-11-30T18:45-05:00": "ab",
        "tags=y": "a",
        "tags!=y": "bcdef",
        "tags=": "bcdef",
        "vip=true": "a",
        "vip=false": "b",
        "from.name='<b>O''Neil</b>'": "d",
        "from.name=*": "e",
        '"a<b"="=1+1"': "e",
        "渠道=微信": "f",
        "": "abcdef",
    }
    assert {condition: found(api, condition) for condition in expected} == expected
    assert found(api, "channel=chat", "n>9") == "b"
    assert found(api, "channel=chat", q="A") == "a"


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("channel", "as in channel=chat"),
        ("=chat", "as in channel=chat"),
        ("n=>5", "two operators"),
        ("n<>5", "two operators"),
        ("day>=30/11/2026", "ISO date"),
        ("day>=2026-02-30", "ISO date"),
        ("n>", "needs a number"),
        ("day>=20261101", "Write the condition's date as 2026-11"),
        ("n=" + "9" * 1000, "Longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_condition_that_cannot_be_meant_is_refused(api, condition, cause):
    register(api, METAS)
    assert cause in api.refusal(422, "GET", DOCUMENTS, where=condition)


def test_an_unknown_field_is_refused_with_the_known_ones_by_every_route(api):
    register(api, {"a": {"channel": "chat", "from": {"name": "x"}}})
    routes = [("GET", "/select"), ("POST", "/select"), ("POST", "/corpora/c/review")]
    routes += [
        ("GET", f"/corpora/c/{each}") for each in ("documents", "export", "review", "progress")
    ]
    for method, path in routes:
        problem = api.call(method, path, status=[422], where="Channel=chat")
        assert problem["type"] == "urn:nextlabel:unknown-field"
        assert problem["detail"].endswith("The fields are: 'channel', 'from.name'.")
    assert "'channel'" in api.refusal(422, "GET", "/corpora/c/progress", by="chanel")


@pytest.mark.parametrize(
    ("good", "bad", "condition"), [("2026-12-01", "12/03/2026", "x=2026-12"), (7, "1,200", "x>5")]
)
def test_a_value_that_cannot_be_compared_is_named_and_the_way_out_works(api, good, bad, condition):
    register(api, {"a": {"x": good, "k": 1}, "b": {"x": bad, "k": 2}, "c": {"x": "unknown"}})
    detail = api.refusal(422, "GET", DOCUMENTS, where=condition)
    assert repr(bad) in detail
    assert found(api, condition, detail.split("'")[-2]) == "a"
    assert found(api, condition, "k=1") == "a"


def test_a_spreadsheet_is_filtered_as_its_json_would_be(api):
    rows = [["a", "x", date(2026, 11, 30), 9], ["b", "y", datetime(2026, 12, 1, 8), 10.5]]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ["id", "text", "day", "n"], *rows:
        book.active.append(row)
    book.save(file)
    for body in file.getvalue(), b"id;text;day;n\r\na;x;2026-11-30; 9\r\nb;y;2026-12-01 08:00;10.5":
        api.register([])
        api.post(DOCUMENTS, body)
        assert (found(api, "n>9"), found(api, "day=2026-11"), found(api, "day=2026-12-01")) == (
            *"bab",
        )
        api.call("DELETE", "/corpora/c")


def test_every_replica_sees_each_change_at_once(api, replica):
    register(api, METAS)
    other = replica()
    assert found(api, "channel=chat", q="text") == found(other, "channel=chat") == "ab"
    api.post(DOCUMENTS, {"documents": [{"id": "g", "text": "new text", "meta": METAS["a"]}]})
    assert found(other, "channel=chat", q="text") == "abg"
    api.post(DOCUMENTS, {"documents": [{"id": "a", "text": "text a", "meta": {"channel": "x"}}]})
    assert found(other, "channel=chat") == "bg"
    api.post(f"{DOCUMENTS}/delete", {"ids": ["b", "f"]})
    assert found(other, "channel=chat", q="text") == "g"
    assert "No document has" in other.refusal(422, "GET", DOCUMENTS, where="渠道=微信")


def test_labels_do_not_make_a_filter_read_the_documents_again(api, database, monkeypatch):
    register(api, METAS)
    found(api, "n>9", q="text")
    api.label("a", "x")
    monkeypatch.setattr(catalogue.Segment, "_documents", None)
    assert found(api, "n<10", q="a") == "a"


def test_users_text_is_in_no_key(api, database):
    register(api, {"a": {"secret {x} *": "value"}})
    assert found(api, "secret {x} *=value", q="text") == "a"
    assert not [key for key in database.scan_iter() if b"secret" in key or b"value" in key]


def test_documents_are_listed_by_id_and_by_class(api):
    register(api, METAS)
    for id_, label, who in ("a", "x", "p"), ("c", "y", "p"), ("e", "x", "p"), ("f", "x", "p"):
        api.label(id_, label, annotator=who)
    api.label("e", "y", annotator="lead", final=True)
    api.patch(rename={"x": "Renamed"})
    assert found(api, id=["f", "b", "a", "b"]) == "abf"
    assert found(api, label="renamed") == found(api, label="x") == "af"
    assert found(api, label="y") == "ce"
    assert found(api, "channel=chat", label="x", id=["a", "f"]) == "a"
    assert "'Renamed', 'y'" in api.refusal(422, "GET", DOCUMENTS, label="z")
    assert "no document with id 'z'" in api.refusal(422, "GET", DOCUMENTS, id="z")


@settings(max_examples=60)
@given(st.lists(st.lists(st.integers(-3, 3), max_size=2)), st.integers(-4, 4))
def test_numbers_compare_as_numbers_however_they_are_spelt(lists, value):
    spellings = [lambda n: n, str, float, lambda n: f"{n:+.2f}", lambda n: f"{n * 10}e-1"]
    metas = [{"n": [spellings[at % 5](n) for n in each]} for at, each in enumerate(lists)]
    column = Column.of(metas, "n")
    for sign, compare in {"=": eq, "<": lt, "<=": le, ">": gt, ">=": ge}.items():
        expected = [any(compare(n, value) for n in each) for each in lists]
        assert column.meeting(Condition.parse(f"n{sign}{Decimal(value)}")).tolist() == expected


@settings(max_examples=100)
@given(
    st.lists(st.text("abB -\n.好é", max_size=12), min_size=1),
    st.text("ab-好é*", min_size=1, max_size=4),
)
def test_a_search_agrees_with_reading_each_text(texts, asked):
    if asked == "*":
        return
    phrase = (
        " " + " ".join(tokenise(asked.removesuffix("*"))) + ("" if asked.endswith("*") else " ")
    )
    expected = [phrase in f" {' '.join(tokenise(text))} " for text in texts]
    assert Wording.of(texts).having(Term.parse(asked)).tolist() == expected


@settings(max_examples=200)
@given(st.text("a1-.=<>!\"' ", max_size=8))
def test_a_condition_is_written_as_it_is_read(text):
    try:
        condition = Condition.parse(text)
    except Invalid:
        return
    assert Condition.parse(str(condition)) == condition


def test_every_listed_field_has_a_column():
    meta = {"a": {"b": [{"c": 1}, 2]}, "a.b": {"d": 3}}
    columns = {name: Column.of([meta], name).values for name in field_names(meta)}
    assert columns == {"a.b": ["2"], "a.b.c": ["1"], "a.b.d": ["3"]}
