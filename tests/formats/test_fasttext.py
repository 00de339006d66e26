"""fastText's files. The texts and labels are made up."""

import gzip
from pathlib import Path

import pytest

from nextlabel.cli.simulate.sample import read_sample
from nextlabel.formats.readers import choosing
from nextlabel.formats.sources import Hints, Target

CASE = (Path(__file__).parent / "cases/fasttext.txt").read_bytes()
PATH, LABELS = "/corpora/c/documents", "/corpora/c/labels"
LABELLED = [("the lid leaks", "bad"), ("boils fast", "good")]


def read(text, **hints):
    return choosing.read(text.encode(), Hints(**hints), Target("documents", 1000, 10**6))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_label_leaves_the_text(api, pack):
    api.post("/corpora", {"name": "c"})
    file = api.post(PATH, pack(CASE))["file"]
    assert (file["format"], file["tool"]) == ("fasttext", None)
    assert [(d["text"], d["label"]) for d in api.every(PATH)] == LABELLED


def test_as_a_file_of_labels_and_in_a_simulation(api):
    api.post("/corpora", {"name": "c"})
    api.post(PATH, b"the lid leaks\nboils fast\n")
    api.post(LABELS, CASE)
    assert [(d["text"], d["label"]) for d in api.every(PATH)] == LABELLED
    sample = read_sample(b"".join(CASE.replace(b"\n", b" %d\n" % n) for n in range(30)), Hints())
    assert (sample.classes, len(sample.texts)) == (["bad", "good"], 60)
    assert not sample.truth.task.multi_label


@pytest.mark.parametrize(
    "text",
    [
        "__label__bad\tthe lid leaks\r\n\r\n__label__good\tboils fast",
        "the lid leaks __label__bad\nboils fast\t__label__good\n",
        "the lid __label__bad leaks\nboils __label__good fast\n",
        "__label__bad , the lid leaks\n__label__good, boils fast\n",
        "\ufeff __label__bad __label__bad the lid leaks \r__label__good boils fast\r",
    ],
)
def test_a_label_can_stand_anywhere(text):
    assert read(text).rows == [{"text": each, "labels": [label]} for each, label in LABELLED]


def test_a_line_can_have_several_labels_or_none(api):
    data = b"well, it came\n" * 5 + b"__label__c# __label__late dented\n__label__a|b fine\n"
    data += b"__label__late slow\n"
    api.post("/corpora", {"name": "single"})
    assert "multi_label" in api.refusal(422, "POST", "/corpora/single/documents", data)
    api.post("/corpora", {"name": "c", "multi_label": True})
    api.post(PATH, data)
    labels = [document["labels"] for document in api.every(PATH)]
    assert labels == [None] * 5 + [["c#", "late"], ["a|b"], ["late"]]


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("label\ttext\n__label__bad\tthe lid leaks\n__label__good\tboils fast\n", "tsv"),
        ("label,text\n__label__bad,the lid leaks\n__label__good,boils fast\n", "csv"),
        ("text,label\nwhy __label__a fails,bug\nuse __label__b here,tip\n", "csv"),
        ('{"text": "a __label__a b"}\n{"text": "a __label__b b"}\n', "jsonl"),
        ("Nice kettle\nStart a line with __label__good to mark it\nIt leaks\n", "text"),
        ("Nice kettle\n__label__good is how one marks it\nIt leaks\n", "text"),
        ("What does __label__ mean?\nIt is a prefix: __label__\n", "text"),
    ],
)
def test_a_file_that_only_mentions_labels_is_not_taken_for_one(text, form):
    assert read(text).report.format == form


def test_format_settles_it_either_way():
    assert read("a\nb __label__x c\n", format="fasttext").rows[1]["labels"] == ["x"]
    assert read(CASE.decode(), format="text").rows[0] == {"text": "__label__bad the lid leaks"}
