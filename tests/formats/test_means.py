"""The general means of reading a file, and the messages that lead to them."""

import gc
import gzip
import json

import chardet
import pytest

from nextlabel.errors import Malformed, TooLarge
from nextlabel.formats import files
from nextlabel.formats.sources import Hints, Target
from tests.support.uploading import Uploader, zipped

BOTH = [("late", "bad"), ("fast", "good")]
TABLE = "text,label\nlate,bad\nfast,good\n"


def read(data, *, multi_label=False, classes=(), **params):
    target = Target("documents", 1000, 10**6, multi_label, classes)
    return files.read(data.encode() if isinstance(data, str) else data, Hints.of(params), target)


def pairs(upload):
    return [(row["text"], row.get("labels", row.get("label"))) for row in upload.documents]


def one_label(cell, **options):
    return pairs(read(f"text\tlabel\na\t{cell}\n", quotes=False, **options))[0][1]


@pytest.fixture
def corpus(api):
    return Uploader(api)


@pytest.mark.parametrize(
    "cell",
    [
        "[a, b c]",
        "['a' 'b c']",
        "array(['a', 'b c'], dtype=object)",
        "[np.str_('a'), np.str_('b c')]",
        'c("a", "b c")',
        'list("a", "b c")',
        "('a', 'b c')",
        "{'a', 'b c'}",
        "{a,b c}",
        "{'choices': ['a', 'b c']}",
    ],
)
def test_a_list_is_read_however_a_tool_writes_it(cell):
    assert one_label(cell, multi_label=True) == ["a", "b c"]


def test_other_spellings_of_a_label():
    for cell in "character(0)", "set()", "[]", "{}", "()":
        assert one_label(cell, multi_label=True) in ([], {})
    assert (
        one_label("[1 2]", multi_label=True) == one_label("1.0;2.0", multi_label=True) == ["1", "2"]
    )
    assert one_label("set(up)", multi_label=True) == ["set(up)"]
    assert one_label("a; c, d", multi_label=True, classes=["c, d"]) == ["a", "c, d"]
    numbers = {"-1.0": "-1", "1,0": "1", "1.000000e+00": "1", "np.int64(3)": "3", "1e+05": "100000"}
    kept = ["250.00", "1.5", "1.10", "007", "1,000", "[OTHER]", "(none)", "None", "a (b, c)"]
    for cell, label in [*numbers.items(), *zip(kept, kept, strict=True), ("['a']", "a")]:
        assert one_label(cell) == label


def test_na_is_no_label_unless_it_is_a_class():
    def labels(*cells, **options):
        rows = "".join(f"t{at},{cell}\n" for at, cell in enumerate(cells))
        return [label for _, label in pairs(read(f"text,label\n{rows}", **options))]

    assert labels("bad", "NA", "NaN", "<NA>", "#N/A") == ["bad", None, None, None, None]
    assert labels("EU", "NA", "NaN") == ["EU", "NA", None]
    assert labels("bad", "NA", classes=["na"]) == labels("bad", "NA", missing=[""]) == ["bad", "NA"]
    from_r = '"text","label","n"\n"a, NA,b","NA",NA\n"c",NA,1\n'
    assert read(from_r).documents == [
        {"text": "a, NA,b", "label": "NA"},
        {"text": "c", "meta": {"n": "1"}},
    ]
    assert pairs(read('{"text": "NaN", "label": NaN}\n{"text": null}')) == [
        ("NaN", None),
        ("", None),
    ]


ROWS = [{"text": text, "label": label} for text, label in BOTH]
SAME = {
    "columns": json.dumps({"text": {"0": "late", "1": "fast"}, "label": {"0": "bad", "1": "good"}}),
    "lists": json.dumps({"text": ["late", "fast"], "label": ["bad", "good"]}),
    "split": json.dumps({"columns": ["text", "label"], "index": [0, 1], "data": BOTH}),
    "index": json.dumps(dict(enumerate(ROWS))),
    "table": json.dumps({"schema": {}, "data": ROWS}),
    "fence": f"```csv\n{TABLE}```\n",
    "fence in a reply": f"Here it is:\n\n```json\n{json.dumps(ROWS)}\n```\nAnything else?",
    "markdown": "| text | label |\n|:---|---|\n| late | bad |\n| fast  | good |\n",
    "totals": f"{TABLE}\nTotal,2\n",
    "zip": zipped({"a/x.csv": TABLE, "__MACOSX/a/._x.csv": "\0", "README.md": "Hello"}),
    "zip of parts": zipped(
        {"1.csv.gz": gzip.compress(TABLE[:20].encode()), "2.json": json.dumps(ROWS[1])}
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_each_way_of_holding_rows_gives_the_same(name):
    assert pairs(read(SAME[name])) == BOTH


def test_wrapped_labels_are_found_by_the_named_id_column():
    """With many names, so that the order of a set of them cannot decide the result."""
    target = Target("labels", 1000, 10**6, multi_label=False)
    for name in (f"key{n}" for n in range(20)):
        data = json.dumps({"rows": [{name: "a", "label": "bad"}]}).encode()
        upload = files.read(data, Hints.of({"id_column": name}), target)
        assert upload.documents == [{"id": "a", "label": "bad"}]


def test_the_notes_on_an_edited_export_join_those_on_its_table():
    upload = read("id,text,label,votes,as_exported\na,late,,,bad\nb,fast\n")
    assert "fewer cells than the header: 1" in upload.source.report.note
    assert "An emptied `label` retracts nothing" in upload.source.report.note


def test_a_text_that_says_total_is_kept():
    assert len(read("text,label\nfine,1\nTotal,1\n").documents) == 2
    assert len(read("text,stars\nGreat,5\nAwful,1\nAverage,3\n").documents) == 3


def test_a_missing_part_of_a_joined_text_is_left_out_with_a_note():
    upload = read("a,b\nlate,NA\n", text_column=["a", "b"])
    assert (pairs(upload), upload.source.report.note[-2:]) == ([("late", None)], "1.")


def test_a_dotted_name_reaches_into_json_unless_a_column_has_it():
    row = {"in": {"text": "late", "n": 1}, "by": [{"as": "bad"}], "cats": {"a": 1.0, "b": 0}}
    upload = read(json.dumps([row]), text_column="in.text", label_column="by.0.as")
    assert (pairs(upload), upload.documents[0]["meta"]["in"]) == ([("late", "bad")], {"n": 1})
    assert pairs(
        read(json.dumps([row]), text_column="in.text", label_column=["cats.a", "cats.b"])
    ) == [("late", "a")]
    assert pairs(read(json.dumps([row | {"in.text": "own"}]), text_column="in.text")) == [
        ("own", None)
    ]
    assert pairs(read('id\tin\n1\t{"text": "late"}\n', text_column="in.text")) == [("late", None)]


def test_columns_of_marks():
    table = "text,a,b\n1,x,\n2,FALSE,yes\n3,,\n4,0,0.0\n"
    assert [label for _, label in pairs(read(table, label_column=["a", "b"]))] == [
        "a",
        "b",
        None,
        None,
    ]


FOREIGN = {
    "XML": '<?xml version="1.0"?>\n<reviews>\n<r>late</r>\n</reviews>\n',
    "BibTeX": "@article{key,\n  title = {Kettles},\n  year = 2020\n}\n",
    "references": "%0 Journal Article\n%T Kettles\n",
    "ARFF": "@relation reviews\n\n@attribute text string\n@data\n'late'\n",
    "SQL": "INSERT INTO reviews VALUES (1, 'late');\nINSERT INTO reviews VALUES (2, 'fast');\n",
    "YAML": "- text: late\n  label: bad\n",
    "subtitles": "1\n00:00:01,000 --> 00:00:02,000\nlate\n",
    "spaces between": '"text" "label"\n"1" "late" "bad"\n',
    "a label and a text": "".join(f"{'ab'[n % 2]},so{' late,' * n} again\n" for n in range(8)),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_structured_file_is_never_taken_for_lines(name):
    with pytest.raises(Malformed, match=f"{name}.*`format` to text"):
        read(FOREIGN[name])
    assert pairs(read(FOREIGN[name], format="text"))[0][0] == FOREIGN[name].splitlines()[0]


def test_texts_that_only_mention_such_marks_are_lines():
    lines = ["<b>Bold</b> claims", "@shop thanks", "Hi, it leaks", "- price: high", "From May on"]
    lines += ["CREATE TABLE users (id int) fails", "- Owner: Kim", "Due: Friday", "GIF89a"]
    lines += ["```json", "1", "```"]
    assert [text for text, _ in pairs(read("\n".join(lines)))] == lines


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"%PDF-1.7\n1 0 obj\n", "PDF"),
        (b"\x80\x04\x95", "pickle"),
        (zipped({"content.xml": ""}), "OpenDocument"),
    ],
    ids=range(3),
)
def test_a_binary_file_is_named(data, name):
    with pytest.raises(Malformed, match=name):
        read(data)


@pytest.mark.parametrize(
    "members",
    [{"a.csv": "a" * 600_000, "b.csv": "b" * 600_000}, {f"{n}.csv": "," * 60_000 for n in "ab"}],
    ids=["bytes", "commas"],
)
def test_the_members_of_an_archive_share_the_limits(members):
    with pytest.raises(TooLarge):
        read(zipped(members))


def test_members_with_the_same_rows_are_annotators(corpus):
    corpus.send(zipped({"a.csv": TABLE, "b.csv": "text,label\nlate,good\n"}))
    assert corpus.votes() == [("a", "bad"), ("b", "good"), ("a", "good")]


MANY_FILES = zipped({f"{'bad good'.split()[n % 2]}/{n:02}.txt": f"one\ntwo {n}" for n in range(20)})
TWO_FILES = zipped({"bad.txt": "late\n", "good.txt": "fast\n"})
# A file, the parameters that it was sent with, and its first row once the message is followed.
LEADS = {
    "a nested text": ('[{"in": {"body": "late again", "n": "a"}}]', {}, ("late again", None)),
    "an odd name": ("R&D 评论,n\nlate again,a\n", {}, ("late again", None)),
    "a title and an abstract": ("Title,Abstract\nlate,again\n", {}, ("late\n\nagain", None)),
    "titles above other names": (
        "Export\nof May\nkey,body,n\na,late again,1\n",
        {},
        ("late again", None),
    ),
    "no header": ("bad,late again\nbad,so slow\n", {}, ("late again", "bad")),
    "another name for labels": ("text,Sentiment\nlate,bad\n", {}, ("late", "bad")),
    "nested labels": ('{"text": "late", "x": {"class": "bad"}}', {}, ("late", "bad")),
    "NA as a class": ("text,label\nlate,NA\nfast,good\n", {}, ("late", "NA")),
    "None as no label": ("text,label\nlate,None\n", {}, ("late", None)),
    "bad seconds": ("text,label,seconds\nlate,bad,0:06\n", {}, ("late", "bad")),
    "bad selectable": ("text,selectable\nlate,maybe\n", {}, ("late", None)),
    "bad vector": ("text,vector\nlate,mosquito\n", {}, ("late", None)),
    "bad skip": ("text,label,annotator,skip\nlate,bad,a,3 times\n", {}, ("late", "bad")),
    "bad final": ("text,label,annotator,final\nlate,bad,a,May\n", {}, ("late", "bad")),
    "bare backslashes": ('id,text\n1,so \\"late\\"\n', {}, ('so "late"', None)),
    "doubled backslashes": ('id,text\n1,"C:\\\\new"\n', {}, ("C:\\new", None)),
    "a file for each line": (MANY_FILES, {}, ("one", None)),
    "a folder for each class": (MANY_FILES, {"format": "files"}, ("one\ntwo 0", "bad")),
    "a file for each text": (TWO_FILES, {}, ("late", None)),
    "a file for each class": (TWO_FILES, {"format": "text"}, ("late", "bad")),
}


@pytest.mark.parametrize("name", LEADS)
def test_what_a_message_suggests_works(corpus, name):
    data, params, first = LEADS[name]
    corpus.follow(data, **params)
    assert corpus.read()[0] == first


def test_the_ways_out_that_need_a_choice_work(api, corpus):
    archive = zipped({"a.csv": TABLE, "notes.csv": "x,y\n1,2\n"})
    assert "'notes.csv': There is no column" in corpus.refusal(archive)
    assert "`member`" in corpus.refusal(archive)
    corpus.send(archive, member="a.csv")
    assert corpus.read() == BOTH

    marks = "text,a,b\nboth,1,1\n"
    assert "`multi_label`" in corpus.refusal(marks, label_column=["a", "b"])
    assert "give only that one" in corpus.refusal(
        TABLE, label_column=["label", "text"], text_column="text", id_column=""
    )
    multi = Uploader(api, "m", multi_label=True)
    multi.send(marks, label_column=["a", "b"])
    listed = 'text,label\nx,a\ny,"a, b"\n'
    assert "`multi_label`" in corpus.send(listed, dry_run=True)["file"]["note"]
    multi.send(listed)
    assert [labels for _, labels in multi.read()] == [["a", "b"], ["a"], ["a", "b"]]

    team = "text,label,annotator\nlate,bad,a\nfast,good,b\n"
    assert "Leave `annotator` out" in corpus.refusal(team, "labels", annotator="c")
    assert corpus.send(team, "labels")["accepted"] == 2


def test_a_slip_is_noted_and_names_that_only_resemble_each_other_are_not(corpus):
    def note(*labels, **params):
        rows = "".join(f"t{at},{label}\n" for at, label in enumerate(labels))
        return corpus.send(f"text,label\n{rows}", dry_run=True, **params)["file"]["note"]

    assert "'positive' and 'postive'" in note(*["positive"] * 5, "postive")
    assert "'not spam' and 'not_spam'" in note("not spam", "not_spam")
    apart = ["relevant", "irrelevant", "1", "-1", "C", "C++", "group B", "class 10", "class 11"]
    assert note(*apart, *["group A"] * 9) is None
    corpus.send(TABLE, annotator="Kim")
    assert "'good' and 'goods'" in note("goods")
    assert "'Kim' and 'kim'" in note("good", annotator="kim")


def test_a_dry_run_checks_all_and_stores_nothing(api, corpus, database):
    corpus.send("id,text\n1,late\n")
    before = {key: database.dump(key) for key in database.scan_iter("nextlabel:{c}*")}
    reply = corpus.send("id;text;label;n\n2;fast;good;4\n", dry_run=True)
    assert reply["preview"] == [{"id": "2", "text": "fast", "label": "good", "meta": {"n": "4"}}]
    assert (reply["added"], reply["classes"], reply["version"]) == (1, ["good"], 2)
    assert corpus.send("id,label\n1,bad\n", "labels", dry_run=True)["accepted"] == 1
    answers = corpus.send(
        "id,label\n1,bad\n", "teachers/m/answers", dry_run=True, unknown_classes="add"
    )
    assert answers["preview"] == [{"id": "1", "label": "bad"}]
    assert "another text" in corpus.refusal("id,text\n1,other\n", dry_run=True)
    assert {key: database.dump(key) for key in database.scan_iter("nextlabel:{c}*")} == before


def test_labels_and_answers_have_the_same_means(corpus):
    corpus.send("id,text\n7,late\n100000,fast\n")
    corpus.send(
        zipped({"a.csv": "id,bad,good\n7.0,1,0\n1e+05,0,1\n"}),
        "labels",
        label_column=["bad", "good"],
        annotator="a",
    )
    assert corpus.votes() == [("a", "bad"), ("a", "good")]
    lines = '{"key": {"id": 7}, "out": {"class": "bad"}}\n'
    reply = corpus.send(
        zipped({"m.jsonl": lines}),
        "teachers/m/answers",
        id_column="key.id",
        label_column="out.class",
    )
    assert reply["accepted"] == 1


def test_garbage_is_collected_again_after_a_refusal(corpus):
    corpus.refusal("text,seconds,label\nlate,soon,bad\n")
    assert gc.isenabled()


def test_a_plain_request_does_not_pass_through_detection(corpus, monkeypatch):
    monkeypatch.setattr(chardet, "detect", None)
    assert corpus.send({"documents": [{"id": 1, "text": "café"}]})["file"] is None
    corpus.send({"labels": [{"id": 1, "label": "bad"}]}, "labels", annotator="a")
    assert (
        corpus.send({"answers": [{"id": 1, "label": "bad"}]}, "teachers/m/answers")["accepted"] == 1
    )
    assert corpus.votes() == [("a", "bad")]


def test_the_general_means_work_on_a_tools_export():
    tasks = json.dumps([{"data": {"title": "late", "body": "again"}}])
    assert pairs(read(tasks, text_column=["data.title", "data.body"])) == [("late\n\nagain", None)]
    assert pairs(read(tasks, text_column="data.body")) == [("again", None)]
    results = (
        "HITId,WorkerId,AssignmentStatus,Input.text,Answer.a,Answer.b\nH,W,Approved,late,0,1\n"
    )
    (document,) = read(results, label_column=["Answer.a", "Answer.b"]).documents
    assert document["votes"] == [{"label": "Answer.b", "annotator": "W"}]
