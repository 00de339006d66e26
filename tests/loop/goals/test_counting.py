"""The `complete` goal, the shares of classes, and the honesty of an audit that is learnt from."""

import json

import numpy as np
import pytest

from tests.support import texts

ROWS = texts.rare(1000, share=0.33, hint=0.4)
SHARE = np.mean([row["label"] == "rare" for row in ROWS])
CLASSES = ["common", "rare"]
PROGRESS = "/corpora/c/progress"


def test_people_label_until_the_audit_confirms_the_accuracy_of_the_export(api):
    api.register(ROWS, classes=CLASSES, goal={"kind": "complete", "accuracy": 0.9})
    api.work(ROWS, 50)
    assert "20 labels of the audit" in api.get(PROGRESS)["stopping"]["reason"]
    api.work(ROWS, 100)
    found = api.get(PROGRESS)
    assert found["stopping"]["advice"] == "continue"
    while found["stopping"]["advice"] != "stop":
        api.work(ROWS, max(50, found["goal"]["more_labels"] // 2))
        found = api.get(PROGRESS)

    export = map(json.loads, api.download("/corpora/c/export", format="jsonl").splitlines())
    sources, n_right = [], 0
    for exported, row in zip(export, ROWS, strict=True):
        sources.append(exported["source"])
        n_right += (exported["label"] or exported["predicted_label"]) == row["label"]
    goal = found["goal"]
    assert 0.9 <= goal["accuracy"]["low"] <= n_right / len(ROWS)
    assert (sources.count("human"), sources.count("model")) == (goal["by_people"], goal["by_model"])
    assert goal["by_model"] > 300
    assert goal["curve"][-1] == {"by_people": len(ROWS), "expected_accuracy": 1}


def test_a_test_set_does_not_replace_the_audit_of_a_corpus_that_is_to_be_completed(api):
    test = [row | {"selectable": False} for row in ROWS[:100]]
    api.register(test + ROWS[100:300], labelled=100, goal={"kind": "complete"})
    assert [item["purpose"] for item in api.work(ROWS, 20)].count("audit") == 4


def test_a_share_is_right_where_the_predicted_share_is_far_off(api):
    rows = texts.rare(1500, share=0.33, hint=0.12)
    api.register(rows, classes=CLASSES, settings={"audit_share": 0.3, "c": 0.2})
    found = api.get(PROGRESS)
    assert found["classes"][1]["share"] is None
    assert "20 labels of the audit" in found["share_reason"]

    api.work(rows, 100, 300)
    common, rare = api.get(PROGRESS)["classes"]
    truth = np.mean([row["label"] == "rare" for row in rows])
    assert rare["predicted_share"] < rare["share"]["low"] < truth < rare["share"]["high"]
    assert common["share"]["estimate"] + rare["share"]["estimate"] == pytest.approx(1)


def test_a_corpus_that_is_labelled_whole_has_exact_shares_and_an_accuracy(api):
    copies = [{"id": f"copy{at}", "text": ROWS[0]["text"]} for at in range(100)]
    api.register(ROWS[:400] + copies, labelled=400, classes=CLASSES)
    n_rare = sum(row["label"] == "rare" for row in ROWS[:400] + 100 * ROWS[:1])
    share = api.get(PROGRESS)["classes"][1]["share"]
    assert list(share.values()) == pytest.approx([n_rare / 500] * 3)

    api.register(ROWS[:400], labelled=400, name="d")
    assert 0.6 < api.get("/corpora/d/progress")["accuracy"]["estimate"] < 0.95


def test_learning_the_audit_by_heart_does_not_raise_the_estimate(api):
    """Each text is a word of its own, and its class is a toss of a coin."""
    classes = np.random.default_rng(0).integers(2, size=400).tolist()
    rows = [
        {"id": at, "text": f"{chr(0x4E00 + at)} {chr(0x4E00 + at)}", "label": str(label)}
        for at, label in enumerate(classes)
    ]
    api.register(rows, classes=["0", "1"], settings={"audit_share": 0.5, "min_frequency": 1})
    audit = [item["id"] for item in api.work(rows, 200) if item["purpose"] == "audit"]
    predicted = api.post("/predict", {"ids": audit})["items"]
    assert [item["label"] for item in predicted] == [rows[int(id_)]["label"] for id_ in audit]
    assert api.get(PROGRESS)["accuracy"]["estimate"] == pytest.approx(0.5, abs=0.15)


def test_hard_documents_that_were_labelled_before_the_audit_still_count(api):
    """GET /select does not spare the audit's pool, and leaves only easy documents in it."""
    api.register(ROWS, labelled=50, classes=CLASSES, settings={"audit_share": 0.3})
    answers = {row["id"]: row for row in ROWS}
    hard = [answers[id_] for id_ in api.selected(n=500, strategy="margin")]
    api.post("/corpora/c/labels", {"labels": texts.labels(hard)})
    audit = [item["id"] for item in api.work(ROWS, 100) if item["purpose"] == "audit"]

    new = texts.rare(2000, share=0.33, hint=0.4, seed=1)
    items = api.post("/predict", {"texts": [row["text"] for row in new]})["items"]
    truth = np.mean([item["label"] == row["label"] for item, row in zip(items, new, strict=True)])
    accuracy = api.get(PROGRESS)["accuracy"]
    assert len(audit) >= 20
    assert accuracy["low"] < truth < accuracy["high"] < 0.9


def test_copies_of_a_text_that_the_model_gets_wrong_count_against_the_corpus(api):
    rows = texts.documents(100)
    rows[0] |= {"label": "food"}  # of a text about sport
    copies = [{"id": f"copy{at}", "text": rows[0]["text"]} for at in range(100)]
    api.register(rows + copies, labelled=100, goal={"kind": "complete"}, settings={"c": 0.1})
    found = api.get(PROGRESS)
    assert (found["goal"]["accuracy"]["high"], found["stopping"]["advice"]) == (0.5, "continue")


@pytest.mark.parametrize("kind", ["added", "blank", "skipped"])
def test_documents_that_the_audit_says_nothing_of_are_not_confirmed(api, kind):
    rows = texts.documents(500)
    odd = [{"id": f"odd{at}", "text": f"goal match team {at}"} for at in range(150)]
    odd = [row | {"text": ""} for row in odd] if kind == "blank" else odd
    goal = {"kind": "complete", "accuracy": 0.88}
    api.register(rows if kind == "added" else rows + odd, classes=["sport", "food"], goal=goal)
    answers = {row["id"]: row for row in rows}
    for n in 20, 230:
        ids = api.leased("a", n=n)
        labels = [{"id": i, "label": answers[i]["label"]} for i in ids if i in answers]
        skips = [{"id": i, "skip": True, "annotator": "a"} for i in ids if i not in answers]
        api.post("/corpora/c/labels", {"labels": labels + skips})
    if kind == "added":
        assert api.get(PROGRESS)["stopping"]["advice"] == "stop"
        api.post("/corpora/c/documents", {"documents": odd})
    if kind == "blank":
        api.label("odd0", "food")

    found = api.get(PROGRESS)
    assert found["goal"]["unmeasured"] == pytest.approx(150, abs=75)
    assert found["stopping"]["advice"] == "continue"
    assert "blank, skipped or newly added" in found["stopping"]["reason"]


def test_a_small_corpus_that_is_labelled_whole_has_an_accuracy(api):
    rows = texts.documents(40)
    api.register(rows)
    api.work(rows, 39)
    assert api.get("/corpora/c/progress")["accuracy"] is None
    api.work(rows, 1)
    progress = api.get("/corpora/c/progress")
    assert progress["accuracy"]["low"] > 0.8
    assert progress["confusions"] == {"labels": 40, "items": []}
