import gzip
import io
import json

import pytest

from tests.support import texts

ROWS = texts.documents(20)
PATH = "/corpora/c/documents"


@pytest.fixture(autouse=True)
def corpus(api):
    api.post("/corpora", {"name": "c"})


def add(api, *documents):
    return api.post(PATH, {"documents": documents})


def test_any_string_is_an_id_and_an_integer_is_its_decimal_string(api):
    ids = ["007", "7", "", " ", "a/b?c", "{x}:*\n\x00", "日本", "é", "e\u0301", "i" * 1024]
    add(api, *({"id": id_, "text": f"text {n}"} for n, id_ in enumerate(ids)))
    add(api, {"id": 10**20, "text": "large"}, {"id": 7.0, "text": "text 1"})
    assert [d["id"] for d in api.every(PATH, limit=3)] == [*ids, str(10**20)]
    assert [item["id"] for item in api.post("/predict", {"ids": ids})["items"]] == ids


def test_rows_without_ids_are_all_kept_and_a_repeat_adds_nothing(api):
    rows = [{"text": "same"}, {"text": "same"}, {"text": "other"}, {"text": " \u200b"}]
    first, second = add(api, *rows), add(api, *rows)
    assert (first["added"], first["known"], first["blank"]) == (4, 0, 1)
    assert (second["added"], second["known"], second["version"]) == (0, 4, first["version"])


@pytest.mark.parametrize("clash", ["d0", "new"])
def test_a_known_id_with_another_text_is_refused_whole(api, clash):
    add(api, ROWS[0])
    before = api.everything()
    rows = [{"id": "new", "text": "fine", "label": "novel"}, {"id": clash, "text": "changed"}]
    assert f"documents[1]: The id '{clash}'" in api.refusal(409, "POST", PATH, {"documents": rows})
    assert api.everything() == before


def test_a_known_document_takes_the_fields_given_and_keeps_the_rest(api):
    add(api, {"id": "a", "text": "t", "label": "x", "meta": {"k": [1]}})
    add(api, {"id": "a", "text": "t", "selectable": False})
    add(api, {"id": "a", "text": "t"})
    expected = {"label": "x", "state": "labelled", "selectable": False, "meta": {"k": [1]}}
    assert api.every(PATH) == [{"id": "a", "text": "t", "audit": False, "teachers": {}, **expected}]


def test_the_same_file_again_does_not_undo_a_correction_but_a_changed_one_counts(api):
    add(api, ROWS[0])
    api.label("d0", "corrected")
    add(api, ROWS[0])
    assert api.every(PATH)[0]["label"] == "corrected"
    add(api, ROWS[0] | {"label": "revised"})
    assert api.every(PATH)[0]["label"] == "revised"
    api.post("/corpora/c/labels/delete", {"ids": ["d0"]})
    assert add(api, ROWS[0] | {"label": "revised"})["labelled"] == 0
    assert api.every(PATH)[0]["label"] is None


def test_a_files_labels_can_be_left_out(api):
    reply = api.post(PATH, b'{"text": "a", "label": "x", "meta": "note"}', label_column="")
    assert (reply["labelled"], reply["classes"]) == (0, [])
    assert api.every(PATH)[0]["meta"] == {"label": "x", "meta": "note"}


def test_removal_takes_the_labels_too_and_can_be_repeated(api):
    add(api, *ROWS[:3])
    assert api.post(f"{PATH}/delete", {"ids": ["d1", "d1", "unknown"]})["deleted"] == 1
    assert api.post(f"{PATH}/delete", {"ids": ["d1"]})["deleted"] == 0
    add(api, {"id": "d1", "text": "another text"})
    assert [(d["id"], d["label"]) for d in api.every(PATH)] == [
        ("d0", "sport"),
        ("d2", "sport"),
        ("d1", None),
    ]
    assert "ids: Missing" in api.refusal(422, "POST", f"{PATH}/delete", {})


def test_a_cursor_outlives_a_deletion(api):
    add(api, *ROWS[:5])
    first = api.get(PATH, limit=2)
    api.post(f"{PATH}/delete", {"ids": ["d0", "d2"]})
    assert [d["id"] for d in api.get(PATH, cursor=first["next"])["items"]] == ["d3", "d4"]


def test_limits_count_across_appends(replica):
    api = replica(max_documents=10, max_classes=2, max_text_length=100)
    add(api, *ROWS[:6])
    add(api, *ROWS[2:10])
    before = api.everything()
    for rows, limit in [
        (ROWS[10:11], "NEXTLABEL_MAX_DOCUMENTS, 10"),
        ([ROWS[0] | {"label": "third"}], "NEXTLABEL_MAX_CLASSES, 2"),
        ([{"text": "x" * 101}], "NEXTLABEL_MAX_TEXT_LENGTH is 100"),
    ]:
        assert limit in api.refusal(413, "POST", PATH, {"documents": rows})
    assert api.everything() == before


CLEAN = [{"id": "007", "text": "café\u2028au lait", "label": "x"}, {"id": "b", "text": "tea"}]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in CLEAN)
FILES = {
    "lines": LINES.encode(),
    "windows": f"\ufeff{LINES}\n\n".replace("\n", "\r\n").encode(),
    "old mac": LINES.replace("\n", "\r").encode(),
    "blank lines": f"\n \n{LINES}".replace("\n", "\n\n").encode(),
    "utf-16": LINES.encode("utf-16"),
    "gzip": gzip.compress(LINES.encode()),
    "array": json.dumps(CLEAN).encode(),
    "indented array": json.dumps(CLEAN, indent=2).encode(),
    "indented envelope": json.dumps({"documents": CLEAN}, indent=2).encode("utf-8-sig"),
    "comma first": ("[" + LINES.replace("\n", "\n,") + "]").encode(),
    "closed on the last line": json.dumps({"documents": CLEAN}).replace("}]", "}\n]").encode(),
    "other case": LINES.replace('"text"', '" Text"').replace('"id"', '"ID"').encode(),
    "empty label": LINES.replace('"tea"', '"tea", "label": ""').encode(),
}


@pytest.mark.parametrize("form", FILES)
def test_a_file_as_people_save_it_gives_the_same_documents(api, form):
    api.post(PATH, FILES[form])
    found = [(d["id"], d["text"], d["label"], d["meta"]) for d in api.every(PATH)]
    assert found == [("007", "café\u2028au lait", "x", {}), ("b", "tea", None, {})]


def test_a_file_can_be_a_multipart_field(api):
    assert (
        api.send("POST", PATH, data={"file": (io.BytesIO(FILES["gzip"]), "a")}).json["added"] == 2
    )
    wrong = api.send("POST", PATH, data={"upload": (io.BytesIO(FILES["lines"]), "a")})
    assert "field `file`" in wrong.json["detail"]


def test_columns_can_be_named_and_the_rest_are_kept(api):
    row = {"ID": "upper", "id": "exact", "Review": "café", "text": "not this", "Stars": 5}
    data = json.dumps(row, ensure_ascii=False).encode("cp1252")
    reply = api.post(PATH, data, text_column="review", label_column="Stars", encoding="cp1252")
    used = {"text": "Review", "label": "Stars", "id": "id"}
    assert reply["columns"] == {"used": used, "meta": ["ID", "text"]}
    (stored,) = api.every(PATH)
    assert (stored["id"], stored["text"], stored["label"]) == ("exact", "café", "5")
    assert stored["meta"] == {"ID": "upper", "text": "not this"}


@pytest.mark.parametrize(
    ("data", "status", "cause"),
    [
        (b"", 400, "The file is empty"),
        (b'{"text": "a"}\n\n{"text": "b"\n', 400, "Line 3 is not valid JSON"),
        (b'{"text": a}\n{"text": "b"}', 400, "Line 1 is not valid JSON"),
        (b'{"text": "a"}{"text": "b"}', 400, "--data-binary"),
        (b'{"text": Infinity}', 400, "not valid JSON"),
        (b'{"text": "\\ud800"}', 400, "not valid JSON"),
        (FILES["gzip"][:-9], 400, "cut short"),
        (b"[" * 100_000, 400, "far past the limit of 32"),
        (b'{"text": "a", "k": ' + b"[" * 40 + b"]" * 40 + b"}", 422, "limit of 32 levels"),
        (b'{"body": "a", "n": 1}', 422, "columns are 'body', 'n'. If the texts are there, add"),
        (b'{"Text": "a", "TEXT": "b"}', 422, "'Text', 'TEXT' could be the text"),
        (b'{"text": "a"}\n{"id": 1}', 422, "line 2.text: Missing"),
        (b'{"text": "a"}\n{"text": 7}', 422, "line 2.text"),
        (b'{"text": "a"}\n"b"', 422, "line 2: Expected an object"),
        (b'{"text": "a", "id": 1.5}', 422, "line 1.id: Must be a string or an integer"),
        (b'{"documents": [{"text": "a", "lable": "x"}]}', 422, "documents[0].lable: Unknown"),
        (b'{"documents": {"text": "a"}}', 422, "holds a list, and nothing else"),
        (b'{"documents": [], "name": "c"}', 422, "holds a list, and nothing else"),
        (b'{"id":1,"text":"","label":1}\n{"id":1,"text":"","label":2}', 409, "another label"),
        (b'{"documents": [5]}', 422, "documents[0]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_whole_with_its_cause(api, data, status, cause):
    assert cause in api.refusal(status, "POST", PATH, data)
    assert api.every(PATH) == []


@pytest.mark.parametrize("encoding", ["nonsense", "hex", "a\0b", "unicode_escape", "idna"])
def test_an_unusable_encoding_is_refused(api, encoding):
    api.refusal(400, "POST", PATH, b'{"text": "\\ud800 \xe9"}', encoding=encoding)


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ("REFUND", [0, 4]),
        ("refund*", [0, 1, 4]),
        ("late refund", [0]),
        ("fund", []),
        ("cafe\u0301", [2]),
        ("阴天", [3]),
        ("天阴", []),
        ("e-mail", [4]),
    ],
)
def test_a_search_finds_whole_words_however_rare(api, q, expected):
    rows = [
        "Late. Refund, please!",
        "refunded",
        "Café",
        "今天是个阴天",
        "refund by e-mail",
        "e mail",
    ]
    add(api, *({"id": at, "text": text} for at, text in enumerate(rows)))
    assert [int(d["id"]) for d in api.every(PATH, limit=1, q=q)] == expected


def test_a_list_can_keep_to_one_state(api):
    add(api, *texts.unlabelled(ROWS[:3]))
    api.label("d0", "sport")
    api.label("d1", None, skip=True)
    for state, id_ in {"labelled": "d0", "skipped": "d1", "unlabelled": "d2"}.items():
        assert [d["id"] for d in api.every(PATH, state=state)] == [id_]
    assert "Each term" in api.refusal(422, "GET", PATH, q="*")
