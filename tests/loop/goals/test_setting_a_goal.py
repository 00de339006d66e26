"""Giving a corpus a goal, changing it, and keeping it."""

import io
import json

import pytest

from nextlabel.loop.corpus import backups, restoring
from tests.support import texts

ROWS = texts.documents(40, topics=3)
CLASSES = ["sport", "food", "space"]
DETECT = {"kind": "detect", "class": "food", "precision": 0.9}


@pytest.mark.parametrize(
    ("given", "shown", "audit_share"),
    [
        ({}, {"kind": "classify"}, 0.1),
        ({"goal": DETECT}, DETECT, 0.25),
        ({"goal": {"kind": "find", "class": " FOOD"}}, {"class": "food", "recall": 0.95}, 0),
        ({"goal": {"kind": "complete"}, "settings": {"audit_share": 0.1}}, {"accuracy": 0.95}, 0.1),
    ],
)
def test_a_goal_is_shown_with_its_defaults(api, given, shown, audit_share):
    corpus = api.register(ROWS, classes=CLASSES, **given)
    assert corpus["goal"] == given.get("goal", {}) | shown
    assert corpus["settings"]["audit_share"] == audit_share


def test_a_new_goal_changes_the_audits_share_unless_the_user_has_set_it(api):
    api.register(ROWS, classes=CLASSES)
    assert api.patch(goal=DETECT)["settings"]["audit_share"] == 0.25
    assert api.patch(settings={"audit_share": 0.4})["goal"] == DETECT
    assert api.patch(goal={"kind": "classify"})["settings"]["audit_share"] == 0.4


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"kind": "rank"}, "Must be one of"),
        ({"kind": "detect"}, "Say which class to detect"),
        ({"kind": "detect", "class": "fod"}, "'fod' is not among"),
        ({"kind": "detect", "class": "food", "precision": 90}, "less than 1"),
        ({"kind": "detect", "class": "food", "recall": 0.9}, "takes no `recall`"),
        ({"kind": "complete", "class": "food"}, "takes no `class`"),
        ({"kind": "complete", "accuracy": 0}, "greater than 0"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(api, goal, message):
    api.register(ROWS, classes=CLASSES, goal=DETECT)
    assert message in api.refusal(422, "PATCH", "/corpora/c", {"goal": goal})
    assert api.get("/corpora/c")["goal"] == DETECT


def test_a_mistyped_class_is_refused_once_labels_have_brought_the_classes(api):
    api.register(ROWS, labelled=9, goal={"kind": "find", "class": "food"})
    goal = {"goal": {"kind": "find", "class": "fod"}}
    assert "'fod' is not among" in api.refusal(422, "PATCH", "/corpora/c", goal)
    body = {"name": "d", "documents": ROWS} | goal
    assert "'fod' is not among" in api.refusal(422, "POST", "/corpora", body)


def test_the_goal_follows_its_class(api):
    api.register(ROWS, classes=CLASSES, goal=DETECT)
    assert api.patch(rename={"food": "meals"})["goal"]["class"] == "meals"
    assert api.patch(merge={"meals": "space"})["goal"]["class"] == "space"
    assert "the goal" in api.refusal(409, "PATCH", "/corpora/c", {"classes": ["sport", "money"]})
    api.patch(classes=["sport", "money"], goal={"kind": "classify"})
    assert api.get("/corpora/c/progress")["goal"]["kind"] == "classify"


@pytest.mark.parametrize("goal", [DETECT, {"kind": "complete"}, {"kind": "find", "class": "food"}])
@pytest.mark.parametrize(("n", "labelled"), [(0, 0), (5, 0), (5, 1), (5, 5), (40, 30)])
def test_with_too_little_to_tell_every_goal_says_so(api, goal, n, labelled):
    api.register(ROWS[:n], labelled, classes=CLASSES, goal=goal)
    found = api.get("/corpora/c/progress")
    assert found["stopping"]["reason"]
    assert (found["stopping"]["advice"] == "stop") == (n == labelled > 0)
    assert api.post("/predict", {"text": "soup"})["items"][0]["label"] in CLASSES
    assert len(api.leased("a", n=5)) == min(5, n - labelled)


def test_a_backup_keeps_the_goal_and_its_figures(api, service):
    rows = texts.rare(300, share=0.3)
    api.register(rows, classes=["common", "rare"], goal={"kind": "detect", "class": "rare"})
    api.work(rows, 40, 60)
    api.patch(goal={"kind": "complete", "accuracy": 0.9})
    file = io.BytesIO()
    backups.save(service, "c", file)
    restoring.restore(service, io.BytesIO(file.getvalue()), "d")
    own, copy = (api.get(f"/corpora/{name}/progress") for name in "cd")
    assert own["goal"]["accuracy"]
    assert (copy["goal"], copy["classes"]) == (own["goal"], own["classes"])


def test_an_older_release_is_kept_from_a_goal_and_from_an_uneven_audit(api, database):
    def format_with(goal):
        api.patch(goal=goal)
        return json.loads(database.get("nextlabel:{c}:corpus"))["format"]

    api.register(ROWS, classes=CLASSES)
    goals = {"kind": "complete"}, {"kind": "classify"}, DETECT, {"kind": "classify"}
    assert list(map(format_with, goals)) == [2, 1, 2, 2]


def test_a_lease_that_is_posted_sorted_by_class_is_still_one_batch_of_a_search(api, service):
    rows = texts.rare(600, share=0.2, hint=0.4)
    answers = {row["id"]: row for row in rows}
    api.register(rows, classes=["common", "rare"], goal={"kind": "find", "class": "rare"})
    api.work(rows, 30, 30)
    leased = [answers[id_] for id_ in api.leased("a", n=200)]
    for name in "rare", "common":
        sorted_out = [row for row in leased if row["label"] == name]
        api.post("/corpora/c/labels", {"labels": texts.labels(sorted_out)})
    found = api.get("/corpora/c/progress")
    assert [point["read"] for point in found["goal"]["curve"]] == [0, 30, 60, 260]
    assert found["stopping"]["advice"] == "continue"

    file = io.BytesIO()
    backups.save(service, "c", file)
    restoring.restore(service, io.BytesIO(file.getvalue()), "d")
    assert api.get("/corpora/d/progress")["goal"] == found["goal"]
