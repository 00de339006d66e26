"""A comment on a label or a skip stays with its vote, wherever that goes."""

import csv
import gzip
import io
import json

import pytest

from nextlabel.loop.corpus import backups, restoring
from tests.support import texts

ROWS = texts.documents(8)
LABELS, DOCUMENTS = "/corpora/c/labels", "/corpora/c/documents"
JANUARY, FEBRUARY = "2020-01-01T00:00:00Z", "2020-02-01T00:00:00Z"
AWKWARD = ["=1+1", "'@x", ' "a",\r\n\tb\\n ', "\x00\u2028 名前 😀", "x" * 2000]


@pytest.fixture(autouse=True)
def corpus(api):
    api.register(ROWS, classes=["sport", "food"])


def comments(api, name="c"):
    return [vote["comment"] for vote in api.every(f"/corpora/{name}/labels")]


def comment_awkwardly(api):
    for who, comment in enumerate(AWKWARD):
        api.label("d0", "food", annotator=who, comment=comment)
    api.label("d1", None, skip=True, comment="Not English")
    api.label("d2", "sport", final=True, comment="See the guide")
    api.label("d3", "food")
    return [*AWKWARD, "Not English", "See the guide", None]


def backup(service):
    backups.save(service, "c", file := io.BytesIO())
    return file.getvalue()


def format_of(file):
    return json.loads(gzip.decompress(file).splitlines()[0])["format"]


def test_the_review_shows_each_vote_with_its_comment(api):
    api.label("d0", "food", annotator="a", comment="A stadium's menu")
    api.label("d0", "sport", annotator="b")
    (item,) = api.get("/corpora/c/review", kind="conflict")["items"]
    assert [vote["comment"] for vote in item["votes"]] == ["A stadium's menu", None]


def test_the_latest_vote_stands_with_its_comment_or_its_lack_of_one(api):
    for comment in "second thoughts", "first thoughts", None:
        reply = api.label("d0", "food", comment=comment)
        assert (comments(api), reply["outdated"]) == ([comment], 0)
        assert api.label("d0", "food", comment=comment) == reply


@pytest.mark.parametrize("order", [1, -1])
def test_dated_comments_do_not_depend_on_the_order_of_arrival(api, order):
    said = [("d0", JANUARY, "z"), ("d0", FEBRUARY, "a")]
    said += [("d1", JANUARY, None), ("d1", JANUARY, "a"), ("d1", JANUARY, "b")]
    for id_, time, comment in said[::order]:
        api.label(id_, "food", time=time, comment=comment)
    assert comments(api) == ["a", "b"]


def test_an_upload_updates_a_comment_and_its_repeat_undoes_no_correction(api):
    def upload(**more):
        document = {"id": "d0", "text": ROWS[0]["text"], "votes": [{"label": "food", **more}]}
        api.post(DOCUMENTS, {"documents": [document]})
        return comments(api)

    assert upload(comment="one") == ["one"]
    assert upload(comment="two") == ["two"]
    api.label("d0", "sport", comment="corrected")
    assert upload(comment="two") == upload() == upload(comment="two") == ["corrected"]


@pytest.mark.parametrize(
    ("comment", "cause"), [("x" * 2001, "limit of 2,000 characters"), (["x"], "string")]
)
def test_a_bad_comment_refuses_the_request(api, comment, cause):
    body = {"labels": [{"id": "d0", "label": "food", "comment": comment}]}
    assert cause in api.refusal(422, "POST", LABELS, body)
    assert comments(api) == []


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_export_keeps_them_and_changes_nothing_when_it_comes_back(api, form):
    expected = comment_awkwardly(api)
    before, file = api.everything(), api.download("/corpora/c/export", format=form)
    for path in LABELS, DOCUMENTS:
        assert api.post(path, file)["outdated"] == 0
    assert api.everything() == before
    api.post("/corpora", {"name": "copy"})
    api.post("/corpora/copy/documents", file)
    assert comments(api, "copy") == comments(api) == expected


def test_no_comment_starts_a_cell_of_a_spreadsheet(api):
    comment_awkwardly(api)
    rows = csv.reader(io.StringIO(api.download("/corpora/c/export").decode("utf-8-sig")))
    (cell,) = [cell for row in rows for cell in row if "=1+1" in cell]
    assert cell.startswith("[{")


def test_a_backup_keeps_them_in_format_2(api, service):
    api.label("d3", "food", comment=" ")
    assert (comments(api), service.truth.corpus("c").format) == ([None], 1)
    expected = comment_awkwardly(api)
    file = backup(service)
    restored = restoring.restore(service, io.BytesIO(file), "copy")
    assert comments(api, "copy") == expected
    assert service.truth.corpus("c").format == format_of(file) == restored.format == 2

    api.post(f"{LABELS}/delete", {"ids": ["d0", "d1", "d2"]})
    assert format_of(backup(service)) == 1


def test_a_file_of_labels_has_them_in_a_column(api):
    file = b"id,label,skip,Comment\nd0,food,,A menu\nd1,,true,Unclear\nd2,food,,\nd3,,,Later\n"
    assert api.post(LABELS, file)["columns"]["used"]["comment"] == "Comment"
    assert comments(api) == ["A menu", "Unclear", None]
    api.post(LABELS, file, comment_column="")
    assert comments(api) == [None] * 3
    api.post(LABELS, file.replace(b"Comment", b"Why"), comment_column="why")
    assert comments(api) == ["A menu", "Unclear", None]


@pytest.mark.parametrize(
    "file",
    [
        b"id,label,comment\nd0,food," + b"x" * 2001,
        b"id,label,Comment,COMMENT\nd0,food,a,b",
        b'{"id": "d0", "label": "food", "comment": {"by": "a"}}',
    ],
    ids=["long", "twice", "object"],
)
def test_a_column_that_cannot_be_comments_refuses_a_file_only_if_it_is_named(api, file):
    assert "comment" in api.refusal(422, "POST", LABELS, file, comment_column="comment")
    assert "No comments were read" in api.post(LABELS, file)["file"]["note"]
    assert comments(api) == [None]


def test_a_column_that_is_the_text_is_no_comment(api):
    api.post(LABELS, f"comment,label\n{ROWS[0]['text']},food".encode(), text_column="comment")
    assert comments(api) == [None]


def test_among_documents_the_column_is_meta_unless_it_is_named(api):
    api.post(DOCUMENTS, b"id,text,label,comment\nx,soup,food,one")
    api.post(
        DOCUMENTS,
        b"id,text,label,comment\ny,oven,food,two\nz,goal,,three",
        comment_column="comment",
    )
    metas = [document["meta"] for document in api.every(DOCUMENTS)[-3:]]
    assert metas == [{"comment": "one"}, {}, {"comment": "three"}]
    assert comments(api) == [None, "two"]


def test_a_column_added_to_an_export_is_never_dropped_when_it_is_named(api):
    api.label("d0", "food")
    row = json.loads(api.download("/corpora/c/export", format="jsonl").splitlines()[0])
    file = json.dumps(row | {"comment": "mine"}).encode()
    assert "comment" in api.post(LABELS, file)["columns"]["meta"]
    assert "comment_column" in api.refusal(422, "POST", LABELS, file, comment_column="comment")


def test_an_upload_that_only_adds_comments_undoes_no_correction(api):
    file = b"id,text,label,comment\na,one,food,first\nb,two,food,second\nc,three,food,third\n"
    api.post(DOCUMENTS, file)
    api.label("a", "sport")
    api.post(f"{LABELS}/delete", {"ids": ["b"]})
    assert api.post(DOCUMENTS, file, comment_column="comment")["outdated"] == 2
    found = [(vote["id"], vote["label"], vote["comment"]) for vote in api.every(LABELS)]
    assert found == [("a", "sport", None), ("c", "food", "third")]
