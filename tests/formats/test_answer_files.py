import gzip
import io

import openpyxl
import pytest

PATH = "/corpora/c/teachers/m/answers"
ROWS = [{"id": "1", "text": "Win a prize"}, {"id": "2", "text": "See you, Ann"}]
SURE = [("spam", 0.85, None), ("ham", None, None)]
SPREAD = [("spam", None, {"spam": 0.85, "ham": 0.15}), ("ham", None, {"spam": 0, "ham": 1})]


def workbook():
    book = openpyxl.Workbook()
    for row in ["Answers"], ["id", "label", "confidence"], [1, "spam", 0.85], [2, "ham"]:
        book.active.append(row)
    book.active["C3"].number_format = "0%"
    book.save(file := io.BytesIO())
    return file.getvalue()


def stored(api):
    return [(a["label"], a["confidence"], a["probabilities"]) for a in api.every(PATH)]


def test_files_as_people_save_them(api):
    api.register(ROWS, classes=["junk", "ham"])
    api.patch(rename={"junk": "spam"})
    lines = b'{"id": 1, "probabilities": {"spam": 0.85, "ham": 0.15}}\n{"id": 2, "probabilities": '
    cases = [
        (b"id,label,confidence,p_value\n1,spam,0.85,0.1\n2,ham,,\n", {}, SURE),
        (b"ID;Label;Confidence\r\n1;SPAM;0,85\r\n2; ham ;\r\n", {}, SURE),
        ("id\tlabel\tconfidence\n1\tspam\t85\u202f%\n2\tham\t\n".encode("utf-16"), {}, SURE),
        (b'text,label,confidence\nWin a prize,spam,.85\n"See you, Ann",ham,\n', {}, SURE),
        (
            b"id,label,gpt,score,spam\n1,ham,spam,85%,0\n2,spam,ham,,1\n",
            {"label_column": "gpt", "confidence_column": "score"},
            SURE,
        ),
        (workbook(), {}, SURE),
        (b'[{"id":1,"label":"spam","confidence":"85%"},{"id":2,"label":"ham"}]', {}, SURE),
        (b"id,Junk,ham,note\n1,0.85,1.5e-1,x\n2,0,1,\n", {}, SPREAD),
        (b"id,label,p_spam,P(ham)\n1,spam,85%,15%\n2,ham,0%,100%\n", {}, SPREAD),
        (
            b"id,label,spam,ham\n1,ham,.85,.15\n2,spam,0,1\n",
            {"probability_column": ["spam", "HAM"]},
            SPREAD,
        ),
        (
            b"id;probabilities\n1;{'spam': 0.85, 'ham': 0.15}\n2;{'spam': 0, 'ham': 1}\n",
            {},
            SPREAD,
        ),
        (
            b"id;gpt\n1;{'spam': 0.85, 'ham': 0.15}\n2;{'spam': 0, 'ham': 1}\n",
            {"label_column": "gpt"},
            SPREAD,
        ),
        (gzip.compress(lines + b'{"spam": 0.0, "ham": 1}}\n'), {}, SPREAD),
    ]
    for file, params, expected in cases:
        assert api.post(PATH, file, **params)["accepted"] == 2, file
        assert stored(api) == expected, file
        api.call("DELETE", "/corpora/c/teachers/m")


def test_confidences_that_go_unread_are_pointed_out(api):
    api.register(ROWS, classes=["spam", "ham"])
    file = b"id,label,GPT confidence\n1,spam,0.85\n2,ham,\n"
    assert "Not read: 'GPT confidence'" in api.post(PATH, file)["file"]["note"]
    assert api.post(PATH, file, confidence_column="gpt confidence")["file"]["note"] is None
    assert stored(api) == SURE


def test_a_column_added_to_an_export_does_not_get_nextlabels_confidence(api):
    api.register(ROWS, classes=["spam", "ham"])
    api.post("/corpora/c/labels", b"id,label\n1,spam\n2,ham\n")
    header, *rows = api.download("/corpora/c/export").splitlines()
    file = b"\n".join([header + b",gpt", *(row + b",ham" for row in rows)])
    api.post(PATH, file, label_column="gpt")
    assert stored(api) == [("ham", None, None)] * 2


def test_what_is_unclear_is_refused_by_name(api):
    api.register(ROWS, classes=["spam", "ham"])
    cases = [
        (b"id,label,confidence\n1,spam,0.9\n2,ham,85\n", 422, "row 3: The confidence is '85'"),
        (b"id,label,confidence\n1,spam,high\n", 422, "'high'"),
        (b"id,label,confidence\n1,spam,inf\n", 422, "'inf'"),
        (b"id,spam,ham\n1,0.9,-0.1\n", 422, "probability of 'ham'"),
        (b"id,spam,ham\n1,0.9,0.9\n", 422, "row 2: Its probabilities sum to 1.8"),
        (b"id,spam,hamm\n1,0.9,0.1\n", 422, "'hamm' would not be read"),
        (b"id,gpt\n1,spam\n", 422, "`label_column`"),
        (b"key,label\n1,spam\n", 422, "`id_column`"),
        (b"id,label\n1,\n2,Spam.\n", 422, "row 3: The answers name"),
        (b"id,label\n,spam\n", 422, "neither an id nor a text"),
        (b"id,label\n1,spam\n1,ham\n", 409, "row 3: An earlier row"),
        (b"id,text,label\n2,Win a prize,spam\n", 409, "another text"),
    ]
    for file, status, cause in cases:
        assert cause in api.refusal(status, "POST", PATH, file)
    assert api.get("/corpora/c/teachers")["items"] == []


@pytest.mark.parametrize("file", [b"id,labels\n1,a|b\n2,[]\n1,\n", b"id,a,b\n1,1,1\n2,0,0\n1,,\n"])
def test_multi_label_files(api, file):
    api.register(ROWS, classes=["a", "b"], multi_label=True)
    receipt = api.post(PATH, file)
    assert (receipt["accepted"], receipt["skipped"]) == (2, 1)
    assert [each["labels"] for each in api.every(PATH)] == [["a", "b"], []]
