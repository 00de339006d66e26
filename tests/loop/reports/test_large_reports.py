"""Reports on many classes and many votes. tests/slow/test_many_classes.py has the full size."""

import pytest

from tests.support import texts


def test_with_many_classes_the_curve_has_quarters_and_advice_is_from_the_last(api):
    api.register(texts.many_classes(1100, 201), labelled=1010)
    report = api.get("/corpora/c/progress")
    assert [point["labels"] for point in report["curve"]] == [252, 505, 757, 1010]
    assert report["stopping"]["recent_labels"] == 1010 - 757


def test_a_document_with_a_thousand_votes(api):
    api.register(texts.documents(40))
    votes = [
        {"id": "d0", "label": "sport" if i < 900 else "food", "annotator": f"a{i}"}
        for i in range(1000)
    ]
    api.post("/corpora/c/labels", {"labels": votes + texts.labels(texts.documents(20)[1:])})

    team = api.get("/corpora/c/annotators", limit=1000)
    alike_pairs = 900 * 899 + 100 * 99
    assert team["agreement"]["observed"] == pytest.approx(alike_pairs / (1000 * 999))
    assert (team["agreement"]["documents"], team["agreement"]["conflicts"]) == (1, 1)
    by_name = {each["annotator"]: each for each in team["items"]}
    assert by_name["a0"]["agreement"] == pytest.approx(899 / 999)
    assert by_name["a0"]["reliability"] is None
    assert "Too few" in by_name["a0"]["reason"]

    (conflict,) = api.get("/corpora/c/review", kind="conflict")["items"]
    assert (conflict["label"], len(conflict["votes"])) == ("sport", 1000)
    assert "and 990 more" in api.download("/status/review").decode()
