"""Reliability, suspects and accuracy claim no more than the labels show."""

import random

import pytest

from tests.support import texts

ROWS = texts.documents(300)
OTHER = {"sport": "food", "food": "sport"}
LABELS, REVIEW = "/corpora/c/labels", "/corpora/c/review"


def cast(api, who, rows, skill=1, **more):
    """Exactly this share of the labels is right. Returns the ids of the others."""
    wrong = random.Random(who).sample([row["id"] for row in rows], round((1 - skill) * len(rows)))
    labels = [
        {"id": row["id"], "label": OTHER[row["label"]] if row["id"] in wrong else row["label"]}
        for row in rows
    ]
    api.post(LABELS, {"labels": [label | {"annotator": who, **more} for label in labels]})
    return set(wrong)


def rows_of(items):
    return [ROWS[int(item["id"][1:])] for item in items]


def team(api):
    return {each["annotator"]: each for each in api.every("/corpora/c/annotators")}


def holds(interval, truth):
    return interval["low"] <= truth <= interval["high"]


def assert_reliabilities(api, **skills):
    found = team(api)
    for who, skill in skills.items():
        interval = found[who]["reliability_interval"]
        assert (found[who]["reliability"], found[who]["reason"]) == (interval["estimate"], None)
        assert interval["estimate"] == pytest.approx(skill, abs=0.05)
        assert holds(interval, skill)


@pytest.mark.parametrize("arbiter", ["a third annotator", "a lead"])
def test_two_annotators_cannot_be_told_apart_without_an_arbiter(api, arbiter):
    api.register(ROWS)
    cast(api, "a", ROWS[:200], 0.99)
    cast(api, "b", ROWS[:200], 0.58)
    for each in team(api).values():
        assert (each["reliability"], each["reliability_interval"]) == (None, None)
        assert "only two annotators" in each["reason"]
    assert "only two annotators" in api.download("/").decode()

    if arbiter == "a lead":
        cast(api, "lead", rows_of(api.every(REVIEW, kind="conflict")), final=True)
    else:
        cast(api, "c", ROWS[:200], 0.95)
    found = team(api)
    assert found["a"]["reliability_interval"]["low"] > 0.85
    assert_reliabilities(api, b=0.58)


def test_decisions_that_came_first_measure_an_annotator(api):
    api.register(ROWS)
    cast(api, "lead", ROWS[:100], final=True)
    cast(api, "a", ROWS, 1)
    cast(api, "a", ROWS[:100], 0.8)
    assert_reliabilities(api, a=0.8)


@pytest.mark.parametrize("final", [True, False])
def test_checking_only_suspects_does_not_skew_reliability(api, final):
    api.register(ROWS)
    cast(api, "a", ROWS[:100], 0.81)
    cast(api, "a", ROWS[100:], 0.81)
    suspects = api.post(REVIEW, annotator="lead", n=30)["items"]
    for _ in range(2):  # a request may be sent twice
        cast(api, "lead", rows_of(suspects), final=final)
    assert team(api)["a"]["reliability"] is None
    assert "`overlap_share`" in team(api)["a"]["reason"]

    cast(api, "b", ROWS[:100], 0.97)
    cast(api, "c", ROWS[:100], 0.95)
    assert_reliabilities(api, a=0.81)


def test_hard_labels_that_were_chosen_are_not_suspects_but_slips_are(api):
    rows = texts.blurred(900)
    truth = {row["id"]: row["label"] for row in rows}
    api.register(rows)
    for _ in range(5):
        labels = [{"id": id_, "label": truth[id_]} for id_ in api.leased("a", n=50)]
        api.post(LABELS, {"labels": labels})
    doubted = api.every(REVIEW, min_chance=0)
    assert len(api.every(REVIEW)) < 250 / 10 < len(doubted)
    audit = {each["id"] for each in api.every("/corpora/c/documents") if each["audit"]}
    assert audit
    assert not audit & {each["id"] for each in doubted}


def test_chances_add_up_to_the_wrong_labels_and_follow_each_annotators_rate(api):
    api.register(ROWS)
    wrong = cast(api, "careful", ROWS[:150], 0.98) | cast(api, "careless", ROWS[150:], 0.8)
    listed = api.every(REVIEW)
    chances = [item["chance_wrong"] for item in listed]
    assert chances == sorted(chances, reverse=True)
    assert {item["id"] for item in listed} >= wrong
    assert sum(chances) == pytest.approx(len(wrong), rel=0.2)
    assert listed[0]["votes"][0]["annotator"] == "careless"

    # Correcting most of them leaves the rest as likely to be wrong.
    cast(api, "lead", rows_of(listed[:25]), final=True)
    rest = {item["id"]: item["chance_wrong"] for item in api.every(REVIEW)}
    assert min(rest[id_] for id_ in wrong - {item["id"] for item in listed[:25]}) > 0.5


def work(api, skills):
    """Each leases batches in turn, until all is labelled."""
    for _ in range(5):
        for who, skill in skills.items():
            cast(api, who, rows_of(api.post("/select", annotator=who, n=30)["items"]), skill)


def test_accuracy_says_when_a_careless_annotator_limits_it(api):
    api.register(ROWS, settings={"audit_share": 0.3, "overlap_share": 0.3})
    assert "Too little" in api.get("/corpora/c/progress")["label_noise"]["reason"]
    work(api, {"a": 0.97, "b": 0.97, "c": 0.6})
    audit = [each for each in api.every("/corpora/c/documents") if each["audit"]]
    right = [a["label"] == b["label"] for a, b in zip(audit, rows_of(audit), strict=True)]
    noise = api.get("/corpora/c/progress")["label_noise"]
    assert holds(noise["ceiling"], sum(right) / len(right))
    assert "true accuracy is probably higher" in noise["warning"]
    assert "true accuracy is probably higher" in api.download("/").decode()

    cast(api, "lead", rows_of(audit), final=True)
    noise = api.get("/corpora/c/progress")["label_noise"]
    assert (noise["ceiling"]["low"], noise["warning"]) == (1, None)


@pytest.mark.parametrize("skill", [0.6, 1])
def test_with_no_overlap_the_model_shows_up_a_careless_annotator(api, skill):
    api.register(ROWS, settings={"audit_share": 0.3})
    work(api, {"a": 1, "b": 1, "c": skill})
    noise = api.get("/corpora/c/progress")["label_noise"]
    assert noise["ceiling"] is None
    assert "`overlap_share`" in noise["reason"]
    assert noise["warning"] is None if skill == 1 else "labels by 'c'" in noise["warning"]
