"""Files as people have them. The texts and labels in files/ are made up."""

import csv
import io
import json
from pathlib import Path

import hypothesis
import openpyxl
import pytest
from hypothesis import strategies as st

from nextlabel.formats import uploads
from nextlabel.formats.readers import encodings
from nextlabel.formats.sources import Hints, Target

FILES = Path(__file__).parent / "files"
PATH, LABELS = "/corpora/c/documents", "/corpora/c/labels"
TEXTS = ["Lovely café mug, “perfect”", 'The 5" lid broke;\nit leaks', "Arrived on Tuesday"]
TABLES = """
    clean.csv clean.csv.gz clean.tsv bars.csv semicolons-cp1252.csv excel-utf8.csv old-mac.csv
    excel-unicode.txt titles-and-blanks.csv spaced.csv workbook.xlsx clean.json clean.jsonl
""".split()


@pytest.fixture(autouse=True)
def corpus(api):
    api.post("/corpora", {"name": "c"})


def upload(api, name, path=PATH, **params):
    return api.post(path, (FILES / name).read_bytes(), **params)


def votes(api):
    texts = {document["id"]: document["text"] for document in api.every(PATH)}
    return [(TEXTS.index(texts[v["id"]]), v["annotator"], v["label"]) for v in api.every(LABELS)]


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("name", TABLES)
def test_every_form_gives_the_same_documents_and_the_same_labels(api, name):
    upload(api, name)
    expected = [
        ("007", TEXTS[0], "good", {"shop": "north"}),
        ("8", TEXTS[1], "bad", {"shop": "south"}),
        ("9", TEXTS[2], None, {}),
    ]
    assert [(d["id"], d["text"], d["label"], d["meta"]) for d in api.every(PATH)] == expected
    api.post(f"{LABELS}/delete", {"ids": ["007", "8"]})
    assert upload(api, name, LABELS)["accepted"] == 2
    assert votes(api) == [(0, None, "good"), (1, None, "bad")]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("semicolons-cp1252.csv", {"format": "csv", "encoding": "cp1252", "delimiter": ";"}),
        ("excel-unicode.txt", {"format": "tsv", "encoding": "utf-16", "rows": 3}),
        ("titles-and-blanks.csv", {"header_row": 4, "ignored_columns": [5]}),
        ("workbook.xlsx", {"format": "xlsx", "sheet": "Reviews", "header_row": 3}),
        ("spaced.csv", {"note": "Rows with fewer cells than the header: 1. Is a text broken?"}),
        ("lines.txt", {"format": "text", "rows": 3}),
        ("doccano.jsonl", {"format": "jsonl", "tool": "doccano"}),
    ],
)
def test_the_reply_says_what_was_read(api, name, said):
    assert said.items() <= upload(api, name)["file"].items()


def test_plain_text_keeps_its_commas_and_quotes(api):
    upload(api, "lines.txt")
    expected = [TEXTS[0], '"Never again," I said', "[sic] it leaks, a lot"]
    assert [d["text"] for d in api.every(PATH)] == expected


STUDIO = [(0, "1", "good"), (0, "2", "bad"), (1, "1", "bad")]
EXPORTS = {
    "label-studio.json": [*STUDIO, (1, "2", None)],
    "label-studio-min.json": STUDIO,
    "label-studio.csv": STUDIO,
    "doccano.jsonl": [(0, None, "good"), (1, None, "bad")],
    "prodigy-binary.jsonl": [(0, "a", "good"), (1, "a", "bad"), (2, "a", None)],
    "prodigy-choice.jsonl": [(0, "a", "good"), (1, "a", "bad"), (2, "a", None)],
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_tools_export_brings_its_labels_and_a_repeat_undoes_nothing(api, name):
    api.patch(classes=["good", "bad"])
    upload(api, name)
    assert ([d["text"] for d in api.every(PATH)], votes(api)) == (TEXTS, EXPORTS[name])
    api.post(f"{LABELS}/delete", {"ids": [api.every(PATH)[0]["id"]]})
    before = api.everything()
    upload(api, name)
    assert api.everything() == before


@pytest.mark.parametrize("name", EXPORTS)
def test_a_tools_export_labels_documents_that_have_other_ids(api, name):
    api.patch(classes=["good", "bad"])
    api.post(PATH, {"documents": [{"id": 3 - at, "text": text} for at, text in enumerate(TEXTS)]})
    if name.startswith("label-studio"):
        assert "id_column" in api.refusal(409, "POST", LABELS, (FILES / name).read_bytes())
    upload(api, name, LABELS, id_column="")
    assert votes(api) == EXPORTS[name]


def test_label_studios_times_are_kept(api):
    upload(api, "label-studio.csv")
    first = api.every(LABELS)[0]
    assert (first["seconds"], first["time"]) == (3.5, "2026-05-04T10:00:01+00:00")


def test_a_rejection_in_prodigy_is_never_taken_for_its_label(api):
    assert upload(api, "prodigy-binary.jsonl")["classes"] == ["good", "not good"]
    api.post("/corpora", {"name": "d", "classes": ["good", "bad", "mixed"]})
    reply = upload(api, "prodigy-binary.jsonl", "/corpora/d/documents")
    assert (reply["labelled"], reply["file"]["note"][-2:]) == (1, "1.")


def test_of_two_controls_the_caller_names_one(api):
    tasks = json.loads((FILES / "label-studio.json").read_text("utf-8"))
    other = {"from_name": "topic", "type": "choices", "value": {"choices": ["mugs"]}}
    tasks[0]["annotations"][0]["result"].append(other)
    assert "`label_column` which of 'verdict', 'topic'" in api.refusal(422, "POST", PATH, tasks)
    assert api.post(PATH, tasks, label_column="Topic")["classes"] == ["mugs"]


@pytest.mark.parametrize(
    "cell", ["a, b", "a;b", "a|b", "a#b", '["a", "b"]', "['a', 'b']", '{"choices": ["a", "b"]}']
)
def test_a_cell_can_hold_several_labels(api, cell):
    api.post("/corpora", {"name": "m", "multi_label": True, "classes": ["a", "b", "c, d", "C#"]})
    rows = [["text", "labels"], ["1", cell], ["2", "c, d"], ["3", "C#"], ["4", "[]"], ["5", ""]]
    csv.writer(file := io.StringIO()).writerows(rows)
    api.post("/corpora/m/documents", file.getvalue().encode())
    found = [d["labels"] for d in api.every("/corpora/m/documents")]
    assert found == [["a", "b"], ["c, d"], ["C#"], [], None]


def test_a_row_for_each_annotator_gives_one_document_with_every_vote(api):
    rows = "text;label;annotator;seconds\nmug;1.0;a;2,5\nmug;0;b;\nlid;;a;\n"
    assert api.post(PATH, rows.encode())["added"] == 2
    found = [(v["annotator"], v["label"], v["seconds"]) for v in api.every(LABELS)]
    assert found == [("a", "1", 2.5), ("b", "0", None)]


TWO_SHEETS = workbook(May=[["text"], ["a"]], June=[["text"], ["b"]])
AMBIGUOUS = [
    (b"review,stars\nfine,4\n", "columns are 'review', 'stars'", {"text_column": "Review"}, "fine"),
    (b"review,kind\na,pic\nb,text\nc,pic\n", "`text_column`", {"text_column": "review"}, "a"),
    (b"Yes, fine\nNo, poor\n", "`format` to text", {"format": "text"}, "Yes, fine"),
    (b"a\n\ntext\nb\n", "`format` to csv or text", {"format": "text"}, "a"),
    (b'id\ttext\n1\t"Wow" I said\n', "row 2: A cell starts", {"quotes": False}, '"Wow" I said'),
    (b"Made,May\ntext,n\na,1\n", "`text_column`", {"header_row": 2}, "a"),
    (b"id~text\n1~a\n", None, {"delimiter": "~"}, "a"),
    (b"just this", "--data-binary", {"format": "text"}, "just this"),
    ("text\nПривет".encode("cp866"), None, {"encoding": "cp866"}, "Привет"),
    (TWO_SHEETS, "'May', 'June' could be the one", {"sheet": "june"}, "b"),
]


@pytest.mark.parametrize(("data", "cause", "remedy", "text"), AMBIGUOUS, ids=range(len(AMBIGUOUS)))
def test_an_ambiguous_file_names_the_parameter_that_settles_it(api, data, cause, remedy, text):
    if cause:
        assert cause in api.post(PATH, data, status=[400, 422])["detail"]
    api.post(PATH, data, **remedy)
    assert api.every(PATH)[0]["text"] == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"id,text\n1,fine\n2,one, two\n", "row 3: It has 3 cells, and the header has 2"),
        (b'id,text\n1,"open\n2,b\n', "row 2: A cell starts with a quote"),
        (b"id,text\n1,a\n2\n", "row 3.text: Missing"),
        (b"text,text\na,b\n", "Columns 1 and 2 are both 'text'"),
        (b"id,text\n", "no rows below the header"),
        (b"1,Fine.,good\n2,Poor.,bad\n", "`header_row=0`"),
        (
            b"id,text,label\n1,a,x\n1,a,y\n",
            "row 3: An earlier row gives this document another label",
        ),
        (b"id,text,label\n1,a,x\n2,late, crushed,\n", "row 3: It has 4 cells"),
        (b"annotation_id,annotator,lead_time,text,label,mood\n1,1,2,a,x,y\n", "`label_column`"),
        (b'// made in May\n{"text": "a"}\n', "Line 1 is not valid JSON"),
        (b"\xd0\xcf\x11\xe0 and so on", "Save it as xlsx"),
        (TWO_SHEETS[:-40], "damaged"),
        (workbook(Wide=[["text", *[None] * 2000, "far"]]), "limit of 1,000 columns"),
        (b'[{"data": {"text": "a"}, "annotations": []}, {"text": "b"}]', "not all of it is"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_whole_with_its_row_and_cause(api, data, cause):
    assert cause in api.post(PATH, data, status=[400, 409, 413, 422])["detail"]
    assert api.every(PATH) == []


def test_a_workbooks_empty_cell_is_a_blank_text(api):
    assert api.post(PATH, workbook(May=[["id", "text"], [1], [2, "#N/A"]]))["blank"] == 2


def test_a_class_that_looks_like_a_number_or_a_list_is_left_alone(api):
    api.patch(classes=["1.0", "[2]"])
    assert api.post(PATH, b"text,label\na,1.0\nb,[2]\n")["labelled"] == 2


def test_a_name_that_says_csv_keeps_a_header_from_being_taken_for_a_text(api):
    form = {"file": (io.BytesIO(b"review\nfine\n"), "reviews.CSV")}
    assert "columns are 'review'" in api.send("POST", PATH, data=form).json["detail"]


def test_a_file_of_labels_needs_its_columns(api):
    upload(api, "clean.csv")
    assert "`label_column`" in api.refusal(422, "POST", LABELS, b"id,verdict\n8,good\n")
    assert "no document has this text" in api.refusal(422, "POST", LABELS, b"text,label\nx,good\n")
    assert "`annotator_column`" in api.refusal(409, "POST", LABELS, b"id,label\n8,a\n8,b\n")
    api.post(LABELS, b"ID,Annotator,Label,Skip\n8,a,good,\n9,a,,yes\n007,a,,no\n")
    assert votes(api)[2:] == [(1, "a", "good"), (2, "a", None)]


@hypothesis.given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
@hypothesis.example("coding: cp1252 € THAT\x92S")
def test_valid_utf_8_is_never_read_as_anything_else(text):
    assert encodings.decode(text.encode(), None)[0] == text


@hypothesis.given(
    st.lists(st.text('a ,;|\t"\n', min_size=1).filter(str.strip), min_size=1),
    st.sampled_from(",;|\t"),
)
def test_whatever_a_csv_writer_wrote_is_read_back(texts, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(
        [("id", "text"), *enumerate(texts)]
    )
    upload = uploads.read(file.getvalue().encode(), Hints(), Target("documents", 1000, 10**6))
    assert [document["text"] for document in upload.documents] == texts


def test_a_question_of_prodigys_is_one_however_it_is_spelt(api):
    data = (FILES / "prodigy-binary.jsonl").read_text("utf-8").replace("good", "café")
    api.post(PATH, data.replace('"label": "café"', '"label": " CAFE\u0301"', 1).encode())
    assert votes(api)[1] == (1, "a", "not café")


def test_label_studios_times_may_have_a_decimal_comma(api):
    api.post(PATH, (FILES / "label-studio.csv").read_bytes().replace(b"3.5", b'"3,5"'))
    assert api.every(LABELS)[0]["seconds"] == 3.5


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"text\n+2AA-\n", "utf-7", "Line 2 has half of a surrogate pair"),
        (b"text\n\\ud800\n", "unicode_escape", "Line 2 has half of a surrogate pair"),
        (b"text\na\n-", "punycode", "not a known text encoding"),
    ],
)
def test_an_encoding_that_gives_no_valid_text_is_refused(api, data, encoding, cause):
    assert cause in api.refusal(400, "POST", PATH, data, encoding=encoding)


def test_a_list_in_a_cell_cannot_spell_half_a_character(api):
    assert api.post(PATH, b"text,label\na,['\\ud800']\n")["classes"] == ["['\\ud800']"]
