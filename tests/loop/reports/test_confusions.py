import pytest

from nextlabel.api.schemas.confusions import ModelConfusionsSchema
from nextlabel.learning.quality.audit import confusion
from nextlabel.learning.quality.audit.confusion import Check
from nextlabel.loop.reports import progress
from tests.support import screening, texts


def report(service):
    return progress.report(service, service.truth.corpus("c")).confusions


def test_a_share_follows_the_weights_and_a_count_does_not():
    a, b = frozenset("a"), frozenset("b")
    checks = [Check(a, b, 3), Check(a, a, 0.5), Check(a, a, 0.5), Check(b, b, 9)]
    (found,) = confusion.commonest(checks, 5, multi_label=False)
    assert (found.label, found.answer, found.count, found.out_of) == ("a", "b", 1, 3)
    assert (found.share.estimate, found.share.low) == (pytest.approx(0.75), 0)


def test_the_mistakes_on_a_test_set_are_counted(api, service):
    rows = texts.documents(60)
    tested = [row | {"selectable": False} for row in rows[30:]]
    for row in tested[:6:2]:  # texts about sport
        row["label"] = "food"
    api.register(rows[:30] + tested[:19], labelled=49)
    assert report(service) is None

    api.post("/corpora/c/documents", {"documents": tested[19:]})
    found = ModelConfusionsSchema().dump(report(service))
    (item,) = found.pop("items")
    assert found == {"labels": 30}
    assert item.pop("share")["estimate"] == pytest.approx(3 / 18)
    assert item == {"label": "food", "predicted": "sport", "count": 3, "out_of": 18}


def test_a_classs_mistakes_and_its_recall_add_up_under_an_uneven_audit(api, service):
    rows = texts.blurred(600)
    api.register(rows, labelled=8, goal={"kind": "detect", "class": "food"})
    screening.screen(api, rows, 200)
    items = report(service).items
    assert any(abs(each.share.estimate - each.count / each.out_of) > 0.01 for each in items)
    for figures in api.get("/corpora/c/progress")["classes"]:
        missed = sum(each.share.estimate for each in items if each.label == figures["name"])
        assert missed + figures["recall"]["estimate"] == pytest.approx(1)
