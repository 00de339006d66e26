import pytest

from tests.support import pages, texts


def teacher(api):
    (only,) = api.get("/corpora/c/teachers")["items"]
    return only


def confusions(found):
    return [(c["label"], c["answer"], c["count"], c["out_of"]) for c in found["confusions"]]


def test_it_is_measured_on_the_held_out_labels_that_it_has_answered(api):
    rows = texts.documents(60, topics=3)
    for row in rows[:15]:
        row["selectable"] = False
    for row in rows[15:36]:
        row["audit"] = True
    api.register(rows, labelled=60)
    api.patch(rename={"food": "<b>food"})

    def answer(some):  # it takes all space for food
        api.answer(*({"id": r["id"], "label": r["label"].replace("space", "food")} for r in some))

    answer(rows[:19] + rows[36:])
    found = teacher(api)
    assert (found["answers"], found["held_out"], found["accuracy"]) == (43, 19, None)
    assert "there are 19. Other documents have 17." in found["reason"]

    answer(rows[19:30])
    found = teacher(api)
    wilson = {"estimate": 0.6667, "low": 0.5166, "high": 0.7891}
    assert (found["accuracy"], found["reason"]) == (pytest.approx(wilson, abs=1e-4), None)
    assert confusions(found) == [("space", "<b>food", 10, 10)]
    cards = pages.cards(pages.get(api))
    (row,) = pages.rows(cards["Teachers"])
    assert row[2:] == ["67% 51–79%", "space taken for <b>food 10 of 10"]
    assert "With a teacher" in pages.tiles(cards["Can we stop?"])
    assert '<span class="word"><bdi>&lt;b&gt;food</bdi>' in cards["What the model relies on"]


def test_a_multi_label_teacher_misses_and_adds_classes(api):
    rows = [
        {"id": i, "text": "x", "selectable": False, "labels": ["a"][: i % 4]} for i in range(20)
    ]
    api.register(rows, labelled=20, multi_label=True, classes=["a", "b"])
    said = {0: {"b": 0.9}, 1: {"a": 0.4}, 2: {"a": 0.2, "b": 0.1}}
    api.answer(*({"id": i, "probabilities": p} for i, p in said.items()))
    api.answer(*({"id": row["id"], "labels": row["labels"]} for row in rows[3:]))
    found = teacher(api)
    assert found["accuracy"]["estimate"] == 0.85
    assert confusions(found) == [("a", None, 2, 15), (None, "b", 1, 20)]
    assert found["confusions"][1]["share"]["low"] == 0  # seen once, it may be as rare as any
