"""The `detect` goal: its threshold, its uneven audit and its advice."""

import io
import json

import numpy as np
import pytest

from nextlabel import offline
from tests.support import texts

ROWS = texts.rare(2000, seed=2)
NEW = texts.rare(3000, seed=1)
CLASSES = ["common", "rare"]
GOAL = {"kind": "detect", "class": "rare"}
PROGRESS = "/corpora/c/progress"


def true_rates(api):
    items = api.post("/predict", {"texts": [row["text"] for row in NEW]})["items"]
    is_flagged = np.array([item["label"] == "rare" for item in items])
    is_rare = np.array([row["label"] == "rare" for row in NEW])
    hits = (is_flagged & is_rare).sum()
    return {"precision": hits / is_flagged.sum(), "recall": hits / is_rare.sum()}


def holds(interval, truth):
    return interval["low"] <= truth <= interval["high"]


def test_a_rare_class_is_measured_by_an_uneven_audit_that_is_weighted_back(api):
    api.register(ROWS, classes=CLASSES, goal=GOAL)
    # This teacher is right about every common text, and wrong about every rare one.
    api.answer(*({"id": row["id"], "label": "common"} for row in ROWS))
    audit = {item["id"] for item in api.work(ROWS, 50, 150, 200) if item["purpose"] == "audit"}
    share = np.mean([row["label"] == "rare" for row in ROWS])
    assert len(audit) == 100
    assert np.mean([row["label"] == "rare" for row in ROWS if row["id"] in audit]) > 2 * share

    found = api.get(PROGRESS)
    for name, truth in true_rates(api).items():
        assert holds(found["goal"][name], truth)
    recalls = [point["recall"]["estimate"] for point in found["goal"]["curve"]]
    assert recalls == sorted(recalls)
    assert recalls[-1] - recalls[0] > 0.5
    assert found["baseline"] == pytest.approx(1 - share, abs=0.04)
    assert holds(api.get("/corpora/c/teachers")["items"][0]["accuracy"], 1 - share)

    api.patch(goal={"kind": "classify"})  # the audit is still uneven
    assert holds(api.get(PROGRESS)["classes"][1]["share"], share)


@pytest.mark.parametrize(("preset", "propagate"), [("default", True), ("paper", False)])
def test_predictions_the_export_and_the_model_file_use_the_threshold(api, preset, propagate):
    rows = texts.rare(500, hint=0.3)
    api.register(rows, labelled=150, classes=CLASSES, goal=GOAL, preset=preset)
    threshold = api.get(PROGRESS, propagate=propagate)["goal"]["threshold"]
    items = api.every("/predict", propagate=propagate)
    labels = [item["label"] for item in items]
    chances = np.array([item["probabilities"]["rare"] for item in items])
    assert labels == np.where(chances >= threshold, "rare", "common").tolist()
    assert 0 < labels.count("rare") != (chances > 0.5).sum()

    export = api.download("/corpora/c/export", format="jsonl", propagate=propagate)
    assert [json.loads(line)["predicted_label"] for line in export.splitlines()] == labels
    model = offline.load(io.BytesIO(api.download("/corpora/c/model", propagate=propagate)))
    assert model.about.format == 2
    assert model.predict([row["text"] for row in rows[150:]]) == labels[150:]


def test_a_precision_is_certified_only_once_the_labels_show_it(api):
    api.register(ROWS, classes=CLASSES, goal=GOAL | {"precision": 0.6})
    api.work(ROWS, 50, 50)
    early = api.get(PROGRESS)["goal"]
    assert not early["certified"]
    assert 0 < early["more_labels"] < 1000

    api.work(ROWS, 200, 200)
    late = api.get(PROGRESS)["goal"]
    assert (late["certified"], late["more_labels"]) == (True, 0)
    assert late["precision"]["low"] >= 0.6
    assert true_rates(api)["precision"] > 0.57  # which has a sampling error of its own

    api.patch(goal=GOAL | {"precision": 0.999})
    found = api.get(PROGRESS, min_gain=1)
    assert (found["goal"]["certified"], found["goal"]["more_labels"]) == (False, None)
    assert found["stopping"]["advice"] == "continue"
    assert "beyond this model" in found["stopping"]["reason"]


@pytest.mark.parametrize(("hint", "advice"), [(0.5, "stop"), (0, "continue")])
def test_a_settled_model_is_stopped_only_if_it_beats_flagging_everything(api, hint, advice):
    rows = texts.rare(1000, share=0.25, hint=hint, seed=1)
    api.register(rows, classes=CLASSES, goal=GOAL)
    api.work(rows, 100, 200)
    assert api.get(PROGRESS, min_gain=1)["stopping"]["advice"] == advice


def test_the_audit_corrects_the_threshold_when_the_labels_were_half_of_each_class(api):
    rows = texts.rare(3000, share=0.05, hint=0.35)
    balanced = [row for name in CLASSES for row in [r for r in rows if r["label"] == name][:80]]
    api.register(rows, classes=CLASSES, goal=GOAL, settings={"audit_share": 1})
    api.post("/corpora/c/labels", {"labels": texts.labels(balanced)})

    def flagged():
        items = api.post("/predict", {"texts": [row["text"] for row in rows[2000:]]})["items"]
        return np.mean([item["label"] == "rare" for item in items])

    assert flagged() > 0.3
    api.work(rows, 60)
    assert flagged() < 0.2


def test_one_class_of_a_multi_label_corpus_gets_the_threshold(api):
    goal = {"kind": "detect", "class": "food"}
    api.register(texts.tagged(120), labelled=30, multi_label=True, goal=goal)
    threshold = api.get(PROGRESS)["goal"]["threshold"]
    items = api.every("/predict")
    assert all(("food" in i["labels"]) == (i["probabilities"]["food"] >= threshold) for i in items)
    assert ["food", "space"] in [sorted(item["labels"]) for item in items]


def test_the_chances_of_an_uneven_audit_add_up_to_the_corpus(api, service):
    """A document that had one chance in ten of being drawn stands for ten."""
    api.register(ROWS, classes=CLASSES, settings={"audit_share": 0.5})
    api.work(ROWS, 100)
    api.patch(goal=GOAL)
    api.work(ROWS, 100, 300, 100)
    reaches = np.array(
        [r.now for r in service.leases.audit_reaches(service.truth.corpus("c")).values()]
    )
    assert len(reaches) == 300
    assert reaches.max() == 0.5 > 5 * reaches.min()
    assert (1 / reaches).sum() == pytest.approx(len(ROWS), rel=0.15)


def test_neither_a_lease_nor_a_smaller_audit_share_moves_the_figures(api, replica, database):
    api.register(ROWS[:800], classes=CLASSES, goal=GOAL)
    api.work(ROWS, 60, 140)
    before = api.get(PROGRESS)
    api.leased("b", n=200)
    database.delete(*database.keys("*derived*"))
    assert replica().get(PROGRESS) == before

    api.patch(settings={"audit_share": 0.25, "mu": 2})
    wide = api.get(PROGRESS)
    api.patch(settings={"audit_share": 0.02})
    assert api.get(PROGRESS)["accuracy"] == wide["accuracy"]
