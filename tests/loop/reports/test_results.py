"""Progress and exports."""

import csv
import io
import json
import re

import numpy as np
import pytest
from scipy import stats

from tests.support import texts

ROWS = texts.documents(600)
PROGRESS = "/corpora/c/progress"


@pytest.mark.parametrize(("n", "labelled"), [(0, 0), (5, 0), (5, 1), (5, 5), (50, 30)])
def test_with_too_little_to_tell_it_says_so(api, n, labelled):
    api.register(ROWS[:n], labelled)
    found = api.get(PROGRESS)
    assert found["accuracy"] is None
    assert ("Too little to tell" if labelled > 1 else "Nothing is learnt") in found["reason"]
    assert found["stopping"]["advice"] == ("stop" if n == labelled > 0 else "too_early")


@pytest.mark.parametrize("propagate", [False, True])
def test_a_test_set_gives_its_plain_accuracy_with_wilsons_interval(api, propagate):
    test = [row | {"selectable": False} for row in ROWS[:40]]
    test[:8] = [row | {"label": "food"} for row in test[:8]]  # four of which are about sport
    api.register(test + ROWS[40:100], labelled=72)
    found = api.get(PROGRESS, propagate=propagate)
    low, high = stats.binomtest(36, 40).proportion_ci(0.9, "wilson")
    assert found["accuracy"] == pytest.approx({"estimate": 0.9, "low": low, "high": high})
    assert (found["labels"], found["test"], found["audit"]) == (32, 40, 0)
    assert [point["labels"] for point in found["curve"]] == list(range(4, 33, 4))
    food, sport = found["classes"]
    assert (food["precision"]["estimate"], food["recall"]["estimate"]) == (1, 20 / 24)
    assert set(sport["words"][:4]) <= set(texts.TOPICS["sport"])


def test_it_says_what_the_model_relies_on_and_every_replica_agrees(api, replica, database):
    noise = np.random.default_rng(0).normal(size=(100, 32)).tolist()
    rows = ROWS[:40] + texts.unlabelled(ROWS[40:100])
    api.register([row | {"vector": each} for row, each in zip(rows, noise, strict=True)], 100)
    found = api.get(PROGRESS)["relies_on"]
    views = {each.pop("view"): each for each in found["views"]}
    assert list(views) == ["words", "characters", "topics", "clusters", "vectors", "anchors"]
    assert sum(each["share"] for each in views.values()) == pytest.approx(1)
    assert views["vectors"]["share"] < 0.2 < 0.5 < views["vectors"]["usual_share"]
    assert (views["vectors"]["encoder"], found["propagation"]) == (None, None)

    propagated = api.get(PROGRESS, propagate=True)["relies_on"]
    assert 0 < propagated["propagation"] < 0.7
    database.delete(*database.keys("*derived*"))
    assert replica().get(PROGRESS, propagate=True)["relies_on"] == propagated


def test_an_audit_gives_an_estimate_and_a_settled_model_the_advice_to_stop(api):
    api.register(ROWS)
    truth = {row["id"]: row["label"] for row in ROWS}
    for n in 20, 230:
        labels = [{"id": id_, "label": truth[id_]} for id_ in api.leased("a", n=n)]
        api.post("/corpora/c/labels", {"labels": labels})
    found = api.get(PROGRESS)
    assert (found["labels"], found["audit"], found["stopping"]["advice"]) == (250, 25, "stop")
    assert 0.85 < found["accuracy"]["low"] < 0.97 < found["accuracy"]["estimate"]


def test_a_model_that_is_still_changing_gets_the_advice_to_go_on(api):
    """Each word has a class of its own, and only the labels can tell which."""
    classes = np.random.default_rng(0).integers(2, size=400).tolist() * 3
    rows = [{"id": at, "text": chr(0x4E00 + at % 400), "label": c} for at, c in enumerate(classes)]
    api.register(rows, labelled=240)
    assert api.get(PROGRESS)["stopping"]["advice"] == "continue"
    assert api.get(PROGRESS, min_gain=0.5)["stopping"]["advice"] == "stop"


ODD = [
    "=1+1",
    "'=1",
    "''-2",
    " @x",
    "\tx",
    "+",
    "a\r\nb\r",
    ' "q", ',
    "007",
    "",
    "\x00",
    "[1]",
    "1.0",
]


def fill(api, multi_label):
    key = "labels" if multi_label else "label"
    rows = texts.tagged(20) if multi_label else ROWS[:20]
    api.register(rows, labelled=8, multi_label=multi_label)
    odd = [{"id": each, "text": each, "meta": {"=k": [each]}} for each in ODD]
    odd += [{"id": "t", "text": "t", "selectable": False}, {"id": "u", "text": "u", "audit": True}]
    api.post("/corpora/c/documents", {"documents": odd})
    votes = [
        ("d9", "a", "-1"),
        ("d9", "b", "-1"),
        ("d9", "c", "food"),
        ("t", "a", "a, b"),
        ("u", "a", "food"),
    ]
    labels = [{"id": i, "annotator": a, key: [c] if multi_label else c} for i, a, c in votes]
    labels += [{"id": "d10", "skip": True, "seconds": 2}, labels[2] | {"id": "d0", "final": True}]
    api.post("/corpora/c/labels", {"labels": labels})


def undated(export):
    """Without `exported_at`, with which each row ends."""
    return re.sub(rb'\d{4}-[-\dT:.]+Z("}\n|\r\n)', rb"\1", export)


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_export_imports_again_unchanged(api, form, multi_label):
    fill(api, multi_label)
    file, before = api.download("/corpora/c/export", format=form), api.everything()
    assert api.post("/corpora/c/documents", file)["file"]["tool"] == "nextlabel"
    assert api.everything()[1:] == before[1:]

    api.post("/corpora", {"name": "d", "multi_label": multi_label, "classes": before[0]["classes"]})
    api.post("/corpora/d/documents", file)
    assert api.everything("d")[1:] == before[1:]
    assert undated(api.download("/corpora/d/export", format=form)) == undated(file)


def test_a_spreadsheet_gets_no_formula_and_each_row_says_whose_its_label_is(api):
    fill(api, multi_label=False)
    file = api.download("/corpora/c/export", propagate=True).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(file, newline="")))
    assert not [c for row in rows for c in row.values() if c.lstrip().startswith(tuple("=+-@"))]
    assert [(row["label"], row["source"]) for row in rows[7:11]] == [
        ("food", "human"),
        ("", "model"),
        ("'-1", "human"),
        ("", "model"),
    ]
    predicted = [item["label"] for item in api.every("/predict", propagate=True)]
    assert [row["predicted_label"].lstrip("'") for row in rows] == predicted


@pytest.mark.parametrize("route", ["documents", "labels"])
def test_an_edit_of_an_export_is_a_decision_and_the_rest_undoes_no_later_correction(api, route):
    api.register(ROWS[:3])
    for id_, who, label in ("d0", "a", "food"), ("d0", "b", "sport"), ("d1", "a", "sport"):
        api.label(id_, label, annotator=who)
    rows = list(csv.DictReader(io.StringIO(api.download("/corpora/c/export").decode("utf-8-sig"))))
    api.label("d1", "food", annotator="a")
    rows[0]["label"] = rows[2]["label"] = "food"
    csv.writer(file := io.StringIO(), delimiter=";").writerows([rows[0], *map(dict.values, rows)])
    api.post(f"/corpora/c/{route}", file.getvalue().encode())
    assert [d["label"] for d in api.every("/corpora/c/documents")] == ["food"] * 3
    assert [v["final"] for v in api.every("/corpora/c/labels")] == [
        False,
        False,
        True,
        False,
        False,
    ]


def test_with_no_classes_there_is_no_model_but_there_is_an_export(api):
    api.register(ROWS[:2])
    assert "no classes yet" in api.refusal(409, "GET", "/corpora/c/model")
    assert len(api.download("/corpora/c/export").splitlines()) == 3


def test_a_label_typed_into_an_export_beside_a_skip_is_a_decision(api):
    api.register([{"id": "x", "text": "soup"}], name="skipped", classes=["good", "bad"])
    api.post("/corpora/skipped/labels", {"labels": [{"id": "x", "skip": True}]})
    edited = api.download("/corpora/skipped/export").replace(b"x,soup,,", b"x,soup,good,")
    api.post("/corpora/skipped/documents", edited)
    assert api.every("/corpora/skipped/documents")[0]["label"] == "good"


def test_the_model_file_has_the_settings_of_now(api):
    api.register(ROWS, labelled=8)
    api.download("/corpora/c/model")
    api.patch(settings={"c": 0.5})
    file = np.load(io.BytesIO(api.download("/corpora/c/model")))
    assert json.loads(file["header"].tobytes())["recipe"]["c"] == 0.5
