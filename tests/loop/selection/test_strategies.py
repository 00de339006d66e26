"""The strategies' options, costs and suggestions, over HTTP."""

import pytest

from nextlabel.learning.selection.strategies import STRATEGIES
from tests.support import texts

ROWS = texts.documents(90, topics=3)
CHOICES = [
    *({"strategy": name} for name in STRATEGIES),
    {"strategy": "qbc", "committee": "posterior", "disagreement": "kl"},
    {"strategy": "eer", "loss": "zero_one"},
    {"strategy": "density", "beta": 3},
]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_every_strategy_gives_the_same_batch_on_another_replica(api, replica, preset):
    api.register(ROWS, labelled=9, preset=preset)
    other = replica()
    batches = []
    for choice in CHOICES:
        reply = api.get("/select", **choice)
        assert (reply["strategy"], len(reply["items"])) == (choice["strategy"], 10)
        assert other.get("/select", **choice) == reply
        batches.append(tuple(item["score"] for item in reply["items"]))
    assert len(set(batches)) == len(CHOICES)  # so each option had an effect


def test_deleting_a_corpus_leaves_nothing_that_a_strategy_made(api, database):
    api.register(ROWS, labelled=9)
    for choice in CHOICES:
        api.get("/select", **choice)
    api.post("/select/stream", {"text": "goal"}, budget=0.5)
    api.call("DELETE", "/corpora/c")
    assert database.keys("*{c}*") == []


def test_an_option_of_another_strategy_is_refused(api):
    api.register(ROWS)
    assert "relevant" in api.refusal(422, "GET", "/select", target="food")
    assert "kl" in api.refusal(422, "GET", "/select", strategy="qbc", disagreement="loud")


def test_items_suggest_what_predict_says_once_anything_is_learnt(api):
    api.register(ROWS, classes=["sport", "food", "space"])
    assert {(i["suggested_label"], i["confidence"]) for i in api.get("/select")["items"]} == {
        (None, None)
    }
    api.post("/corpora/c/labels", {"labels": texts.labels(ROWS[:9])})
    for item in api.get("/select")["items"]:
        (predicted,) = api.get("/predict", id=item["id"])["items"]
        assert item["suggested_label"] == predicted["label"]
        assert item["confidence"] == pytest.approx(max(predicted["probabilities"].values()))


def test_relevant_seeks_the_named_class_or_else_the_rarest(api):
    rows = [row for i, row in enumerate(texts.documents(300, 3)) if i % 3 or i < 30]
    truth = {row["id"]: row["label"] for row in rows}
    api.register(rows, labelled=3)
    for asked, found in ({"target": " Food"}, "food"), ({}, "sport"):
        reply = api.get("/select", strategy="relevant", n=3, **asked)
        assert {reply["target"], *(truth[item["id"]] for item in reply["items"])} == {found}
    assert "'sport'" in api.refusal(422, "GET", "/select", strategy="relevant", target="cars")


def test_conflict_says_what_each_view_thinks(api):
    rows = ROWS[:9] + texts.unlabelled(ROWS[9:])
    api.register([row | {"vector": [i % 2, 1]} for i, row in enumerate(rows)], len(rows))
    conflict = api.get("/select", strategy="conflict")["items"][0]["conflict"]
    views = {each["view"]: each["label"] for each in conflict["views"]}
    assert list(views) == ["words", "characters", "vectors", "graph"]
    assert len(set(views.values())) > 1
    assert api.get("/select")["items"][0]["conflict"] is None


LONG_AND_SHORT = [
    row | {"text": (row["text"] + " ") * (1 + 20 * (i % 2))} for i, row in enumerate(ROWS)
]


def test_per_second_prefers_short_texts_and_a_budget_is_filled(api):
    api.register(LONG_AND_SHORT, labelled=9)
    plain, thrifty = (api.get("/select", seconds=100, per_second=p) for p in (False, True))
    for reply in plain, thrifty:
        assert 70 < sum(item["seconds"] for item in reply["items"]) <= 100
        assert reply["reason"] is None
    assert len(thrifty["items"]) > 2 * len(plain["items"])
    assert len(api.selected(seconds=100, n=2)) == 2
    assert "quickest document" in api.get("/select", seconds=1)["reason"]
    assert "left to offer: 81" in api.get("/select", seconds=10**6)["reason"]


def test_seconds_are_learnt_from_labels_for_each_annotator(api):
    api.register(LONG_AND_SHORT)
    for who, seconds in ("quick", 20), ("slow", 60):
        timed = [each | {"annotator": who, "seconds": seconds} for each in texts.labels(ROWS[:40])]
        api.post("/corpora/c/labels", {"labels": timed})
    for who, seconds in ("quick", 20), ("slow", 60), ("new", 40):
        found = [item["seconds"] for item in api.get("/select", n=50, annotator=who)["items"]]
        assert found == pytest.approx([seconds] * 50, rel=0.25)
