import pytest

from nextlabel.loop.reports.reviewing import review, triage
from tests.support import texts

A, B, C = map(frozenset, [[0], [1], [2]])


def test_the_posterior_is_bayes_rule():
    # Two votes of equal weight cancel out, and leave the model's odds.
    assert triage._posterior(A, {A: 0.2, B: 0.8}, {A: 2, B: 2}, 2) == pytest.approx(0.2)
    # With no model and votes that weigh nothing, any of four classes is as likely.
    assert triage._posterior(A, {}, {A: 0, B: 0}, 4) == pytest.approx(0.25)
    assert triage._posterior(A, {C: 0.9}, {A: 5000, B: 2}, 3) == 1


def test_a_wrong_label_comes_before_a_conflict_that_was_settled_rightly(api, service):
    rows = texts.documents(80)
    rows[0]["label"] = "food"
    api.register(rows, labelled=80)
    # The latest vote breaks a tie. So d2 has the right label now, and d4 the wrong one.
    api.label("d2", "food", annotator="a")
    api.label("d2", "sport")
    api.label("d2", "sport", annotator="b")
    api.label("d4", "food", annotator="b")

    work = review.worklist(service, service.truth.corpus("c"), review.MIN_CHANCE)
    cases = triage.cases(service, work, None, slice(None))
    chances = {case.item.id: case.chance_wrong for case in cases}
    assert list(chances.values()) == sorted(chances.values(), reverse=True)
    assert chances.keys() == {"d0", "d2", "d4"}
    assert chances["d2"] < 0.1 < min(chances["d0"], chances["d4"])
    (second,) = triage.cases(service, work, "conflict", slice(1, 2))
    assert second.item.id == "d2"
