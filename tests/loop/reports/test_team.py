"""Consensus, decisions, agreement, review, and changes to the classes."""

import pytest

from nextlabel.loop import access
from tests.support import texts

ROWS = texts.documents(80)
OTHER = {"sport": "food", "food": "sport"}
LABELS, REVIEW = "/corpora/c/labels", "/corpora/c/review"


def cast(api, who, rows, wrong=()):
    said = [OTHER[row["label"]] if at in wrong else row["label"] for at, row in enumerate(rows)]
    labels = [
        {"id": r["id"], "label": c, "annotator": who} for r, c in zip(rows, said, strict=True)
    ]
    api.post(LABELS, {"labels": labels})


def labels(api):
    return {d["id"]: d["label"] for d in api.every("/corpora/c/documents", limit=7)}


def test_one_careful_annotator_outweighs_two_careless_ones(api):
    api.register(ROWS)
    for who, wrong in {"a": (), "b": (), "x": range(0, 60, 2), "y": range(0, 60, 3)}.items():
        cast(api, who, ROWS[:60], wrong)
    for who, wrong in {"a": (), "x": [0], "y": [0]}.items():
        cast(api, who, ROWS[60:61], wrong)
    assert labels(api)["d60"] == "sport"

    team = api.get("/corpora/c/annotators")
    a, b, x, y = (each["reliability"] for each in team["items"])
    assert (min(a, b), x, y) == pytest.approx((1, 0.5, 0.67), abs=0.04)
    assert (team["agreement"]["documents"], team["agreement"]["conflicts"]) == (61, 41)


def test_each_annotators_figures(api):
    api.register(ROWS)
    cast(api, "a", ROWS[:4])
    cast(api, "b", ROWS[:4], wrong=[3])
    api.label("d5", "food", annotator="b", seconds=3)
    api.label("d6", None, skip=True, annotator="b")
    api.leased("b", n=2)
    api.label("d7", "food", final=True)
    unnamed, _, b = api.every("/corpora/c/annotators", limit=2)
    expected = {"labels": 5, "skips": 1, "shared": 4, "agreement": 0.75, "median_seconds": 3}
    assert expected.items() <= b.items()
    assert (unnamed["annotator"], unnamed["decisions"], unnamed["agreement"]) == (None, 1, None)
    assert b["leased"] == len(api.every("/corpora/c/leases")) > 0


def test_a_leads_decision_is_final_and_only_an_admin_can_make_or_undo_it(api, service):
    api.register(ROWS)
    tool, lead = (api.using(access.create_key(service, r, r, [])) for r in ("annotator", "admin"))
    decision = {"labels": [{"id": "d0", "label": "food", "annotator": "a", "final": True}]}
    tool.refusal(403, "POST", LABELS, decision)
    lead.label("d0", "sport", annotator="earlier lead", final=True)
    lead.post(LABELS, decision)
    for who in "abc":
        tool.label("d0", "sport", annotator=who)
    assert (labels(tool)["d0"], len(tool.every(LABELS))) == ("food", 4)
    assert tool.post(f"{LABELS}/delete", {"ids": ["d0"]})["deleted"] == 3
    assert labels(tool)["d0"] == "food"
    assert lead.post(f"{LABELS}/delete", {"ids": ["d0"]})["deleted"] == 1
    lead.refusal(422, "POST", LABELS, {"labels": [{"id": "d0", "skip": True, "final": True}]})


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_review_has_conflicts_then_wrong_labels_until_they_are_decided(api, preset):
    api.register(ROWS, preset=preset)
    assert api.get(REVIEW)["items"] == []
    cast(api, "a", ROWS, wrong=[3, 10, 21])
    api.label("d5", "sport", annotator="b")
    api.post(
        "/corpora/c/documents",
        {"documents": [{"id": "d21", "text": ROWS[21]["text"], "selectable": False}]},
    )

    conflict, *suspects = api.every(REVIEW, limit=2)
    assert (conflict["id"], conflict["kind"]) == ("d5", "conflict")
    assert [vote["label"] for vote in conflict["votes"]] == ["food", "sport"]
    found = {(s["id"], s["label"], s["suggested_label"]) for s in suspects}
    assert found == {("d3", "sport", "food"), ("d10", "food", "sport")}
    assert api.every(REVIEW, kind="suspect") == suspects

    api.label("d5", "food", final=True)
    api.label("d3", "sport", final=True)
    assert [item["id"] for item in api.every(REVIEW)] == ["d10"]


def test_a_renamed_class_keeps_its_labels_and_its_old_name_still_works(api):
    api.register(ROWS, labelled=6, descriptions={"food": "Cooking"})
    before = api.probabilities("soup")["food"]
    renamed = api.patch(rename={"Food": "meals"})
    assert (renamed["classes"], renamed["descriptions"]) == (
        ["meals", "sport"],
        {"meals": "Cooking"},
    )
    assert api.patch(rename={"Food": "meals"}) == renamed
    assert api.probabilities("soup")["meals"] == before
    api.label("d7", "food")
    assert labels(api)["d1"] == labels(api)["d7"] == "meals"
    assert "use `merge`" in api.refusal(409, "PATCH", "/corpora/c", {"rename": {"meals": "sport"}})
    assert "not among" in api.refusal(422, "PATCH", "/corpora/c", {"rename": {"fod": "x"}})

    api.patch(classes=["meals", "sport", "food"])
    api.label("d7", "food")
    assert (labels(api)["d1"], labels(api)["d7"]) == ("meals", "food")


def test_merged_classes_bring_their_labels_and_words_and_end_their_conflicts(api):
    rows = texts.documents(40, topics=4)
    api.register(rows, labelled=12)
    api.label("d2", "money", annotator="a")
    api.post("/corpora/c/words", {"words": [{"word": "orbit", "label": "space"}]})
    api.patch(merge={"space": "money"})
    merged = api.patch(merge={"money": "food"})
    assert api.patch(merge={"space": "food", "money": "food"}) == merged
    assert list(labels(api).values())[:4] == ["sport", "food", "food", "food"]
    assert api.every("/corpora/c/words")[0]["label"] == "food"
    assert api.probabilities("orbit").keys() == {"sport", "food"}
    assert api.get(REVIEW)["conflicts"] == 0
    assert (
        api.post("/corpora/c/documents", {"documents": rows[:12]})["version"] == merged["version"]
    )


def test_a_merge_may_not_break_a_rule(api):
    rules = [{"if": "sport", "excludes": "x"}]
    api.register(
        texts.tagged(20), multi_label=True, classes=["sport", "food", "space", "x"], rules=rules
    )
    api.post(LABELS, {"labels": [{"id": "d0", "labels": ["sport", "food"]}]})
    assert "breaks the rule" in api.refusal(409, "PATCH", "/corpora/c", {"merge": {"food": "x"}})
    assert api.patch(merge={"food": "sport"})["rules"] == rules
    assert api.every(LABELS)[0]["labels"] == ["sport"]
