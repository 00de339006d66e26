"""Each reason why the `classify` goal does not say `stop`."""

import json
import re

import pytest

from tests.support import texts

ROWS = texts.documents(600)
ANY_GAIN = {"min_gain": 1}  # so that only an objection can hold back `stop`


def progress(api, **params):
    found = api.get("/corpora/c/progress", **params)
    return found["stopping"]["advice"], found["stopping"]["reason"], found["goal"]


def label_batches(api, rows, n_batches, size, method, **options):
    truth = {str(row["id"]): row["label"] for row in rows}
    for _ in range(n_batches):
        items = api.call(method, "/select", n=size, annotator="a", **options)["items"]
        labels = [{"id": item["id"], "label": truth[item["id"]]} for item in items]
        api.post("/corpora/c/labels", {"labels": labels})


def assert_suggests(api, kind, name, **params):
    """The first body in the reason sets that goal."""
    advice, reason, figures = progress(api, **params)
    goal = {"kind": kind, "class": name}
    assert (advice, figures["suggested"]) == ("continue", goal)
    body = json.loads(re.search(r"PATCH the corpus with (.*?}})", reason)[1])
    assert api.patch(**body)["goal"].items() >= goal.items()
    return reason


def relabelled(rows, every, label):
    return [row | {"label": label} if at % every == 0 else row for at, row in enumerate(rows)]


def test_a_quiet_last_quarter_is_not_enough(api):
    """Two classes come only in the third quarter of the labels."""
    rows = texts.documents(800, topics=4)
    api.register(rows)
    first_two, last_two = rows[0:200:4] + rows[1:200:4], rows[2:100:4] + rows[3:100:4]
    for part in first_two, last_two, rows[200:250]:
        api.post("/corpora/c/labels", {"labels": texts.labels(part)})
    found = api.get("/corpora/c/progress")
    assert found["stopping"]["gain"] < 0.005 < 0.2 < found["goal"]["doubling_gain"]
    assert (found["stopping"]["advice"], found["stopping"]["recent_labels"]) == ("continue", 50)


def test_a_stray_class_is_named_and_both_ways_out_work(api):
    api.register(relabelled(ROWS, 600, "spotr"), labelled=240)
    advice, reason, figures = progress(api)
    assert (advice, figures["weak_classes"]) == ("continue", ["spotr"])
    assert "'spotr' has 1 of the 5 labels" in reason
    assert progress(api, min_recall=0)[0] == "stop"
    api.patch(merge={"spotr": "sport"})
    assert progress(api)[0] == "stop"


def test_a_class_that_the_model_almost_never_finds_is_named(api):
    api.register(relabelled(ROWS, 13, 'the "其他"'), labelled=240)
    assert progress(api, **ANY_GAIN)[2]["weak_classes"] == ['the "其他"']
    assert "it finds about" in assert_suggests(api, "detect", 'the "其他"', **ANY_GAIN)


def test_a_multi_label_corpus_lists_all_its_weak_classes_and_names_a_few(api):
    unused = [f"unused {number}" for number in range(7)]
    classes = ["sport", "food", "space", *unused]
    api.register(texts.tagged(400), labelled=240, multi_label=True, classes=classes)
    advice, reason, figures = progress(api, **ANY_GAIN)
    assert (advice, figures["weak_classes"]) == ("continue", unused)
    assert "lists 2 more" in reason
    assert progress(api, min_recall=0, **ANY_GAIN)[0] == "stop"


def test_a_model_no_better_than_the_baseline_is_found_out_with_no_held_out_labels(api):
    rows = relabelled([row | {"label": "fine"} for row in ROWS], 13, "rude")
    api.register(rows, labelled=240)
    reason = assert_suggests(api, "detect", "rude", min_recall=0, **ANY_GAIN)
    assert "hardly better than always answering 'fine'" in reason


def test_held_out_labels_can_overrule_the_models_own_estimate(api):
    test = [row | {"selectable": False, "label": "food"} for row in ROWS[:40]]
    api.register(test + ROWS[40:], labelled=280)
    advice, reason, _ = progress(api)
    assert advice == "continue"
    assert "at 50%, is better than always giving the commonest label, at 100%" in reason


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_search_is_told_to_set_the_goal_find_although_the_model_is_good(api, method):
    api.register(ROWS, labelled=20)
    label_batches(api, ROWS, 2, 100, method, strategy="relevant", target="food")
    assert_suggests(api, "find", "food", **ANY_GAIN)


def test_labelling_by_doubt_with_no_audit_is_not_taken_for_a_search(api):
    api.register(ROWS, labelled=20)
    label_batches(api, ROWS, 2, 100, "GET")
    advice, _, figures = progress(api)
    assert (advice, figures["suggested"]) == ("stop", None)


@pytest.mark.parametrize(
    ("name", "target"),
    [("screening_ppi", "included"), ("screening_estrogens", "included"), ("sms_spam", "spam")],
)
def test_a_real_search_gets_no_stop(corpora_folder, serve, name, target):
    api = serve(background_size=10**9).api
    rows = texts.read_corpus(corpora_folder, name)
    api.register(rows)
    one_of_each = {row["label"]: row for row in rows}.values()
    api.post("/corpora/c/labels", {"labels": texts.labels(one_of_each)})
    label_batches(api, rows, 8, 25, "GET", strategy="relevant", target=target)
    assert_suggests(api, "find", target)


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_model_that_misses_most_offensive_tweets_gets_no_stop(corpora_folder, serve, method):
    api = serve(background_size=10**9).api
    rows = texts.read_corpus(corpora_folder, "offensive")
    offensive = [row["id"] for row in rows if row["label"] == "offensive"]
    dropped = set(offensive[(len(rows) - len(offensive)) * 8 // 92 :])
    rows = [row for row in rows if row["id"] not in dropped]
    api.register(rows, classes=sorted({row["label"] for row in rows}))
    label_batches(api, rows, 6, 100, method)
    assert_suggests(api, "detect", "offensive")
