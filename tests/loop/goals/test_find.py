"""The `find` goal: it stops once the recall is reached, and for no other reason."""

import random

import pytest

from tests.support import texts
from tests.support.screening import post, screen, until_stop

GOAL = {"kind": "find", "class": "space"}


def pile(n=400, n_sought=30, seed=0):
    """The sought come first. Each has three words of their subject, and some others have one."""
    rng = random.Random(seed)
    rows = texts.noise(n, seed)
    for i, row in enumerate(rows):
        words = rng.sample(texts.TOPICS["space"], 3 if i < n_sought else i % 5 == 0)
        row["id"] = f"d{seed}-{i}"
        row["text"] = " ".join([row["text"], *words, *rng.sample(texts.FILLER, 2)])
        row["label"] = "space" if i < n_sought else "other"
    return rows


def start(api, rows, goal=GOAL):
    api.register(rows, classes=["other", "space"], goal=goal)


def progress(api):
    reply = api.get("/corpora/c/progress")
    return reply["stopping"]["advice"], reply["goal"]


def test_screening_stops_with_its_recall_and_resumes_for_new_documents(api):
    rows = pile()
    start(api, [*rows, rows[0] | {"id": "copy"}, {"id": "blank", "text": " ", "label": "other"}])
    post(api, [rows[0], rows[-1]])
    reply = until_stop(api, [*rows, rows[0] | {"id": "copy"}], 40)
    goal = reply["goal"]
    assert goal["found"] == 30
    assert goal["read"] + goal["unread"] == 402
    assert goal["unread"] > 100  # a test that ignored the ranking would leave under 90
    assert (goal["screened"], goal["passed_over"], goal["copies"]) == (goal["read"] - 2, 0, 2)
    assert 0.95 <= goal["recall"]["low"] <= goal["recall"]["estimate"] <= goal["recall"]["high"]
    assert goal["curve"][:2] == [{"read": 0, "found": 0}, {"read": 2, "found": 1}]
    assert goal["curve"][-1] == {"read": goal["read"], "found": 30}
    statement = f"We read {goal['read']} of 402 documents and found 30 relevant"
    assert reply["stopping"]["reason"].startswith(statement)

    later = pile(5, 5, seed=1)
    api.post("/corpora/c/documents", {"documents": texts.unlabelled(later)})
    advice, goal = progress(api)
    assert advice == "continue"
    assert goal["recall"]["low"] <= 30 / 35
    screen(api, rows + later, 10)
    assert progress(api)[1]["found"] == 35


def test_skipped_documents_count_as_missed(api):
    rows = pile(150)
    start(api, rows)
    post(api, [rows[0], rows[-1]])
    skips = [{"id": row["id"], "skip": True, "annotator": "ann"} for row in rows[1:6]]
    api.post("/corpora/c/labels", {"labels": skips})
    for _ in range(3):
        screen(api, rows, 50)
    advice, goal = progress(api)
    assert (advice, goal["unread"], goal["passed_over"]) == ("continue", 5, 5)
    assert goal["recall"]["low"] == 25 / 30

    api.patch(goal=GOAL | {"recall": 0.8})
    assert progress(api)[0] == "stop"
    api.patch(goal=GOAL | {"recall": 1})
    post(api, rows[1:6])
    advice, goal = progress(api)
    assert (advice, goal["recall"]["low"]) == ("stop", 1)


@pytest.mark.parametrize("per_request", [400, 40])
def test_labels_sorted_by_class_are_no_evidence(api, per_request):
    """Half of the class, and then a long run without it, look like the end of a search."""
    rows = pile()
    start(api, rows)
    assert progress(api)[0] == "too_early"
    given = rows[:15] + rows[60:]
    for first in range(0, len(given), per_request):
        post(api, given[first : first + per_request])
    advice, goal = progress(api)
    assert (advice, goal["found"], goal["recall"]) == ("too_early", 15, None)
    assert "none came from screening" in goal["reason"]

    screen(api, rows, 20)
    advice, goal = progress(api)
    assert (advice, goal["screened"]) == ("continue", 20)


def test_a_class_of_a_multi_label_corpus(api):
    rows = pile(200, 20)
    api.register(rows, classes=["odd", "space"], multi_label=True, goal=GOAL | {"recall": 0.9})
    classes = {row["id"]: ["odd"] * (i % 2) + ["space"] * (i < 20) for i, row in enumerate(rows)}
    ids = [rows[0]["id"], rows[-1]["id"]]
    while progress(api)[0] != "stop":
        api.post("/corpora/c/labels", {"labels": [{"id": i, "labels": classes[i]} for i in ids]})
        ids = api.selected(n=40)
    _, goal = progress(api)
    assert goal["found"] == 20
    assert goal["unread"] > 0
