"""Selecting, leasing, reviewing and exporting under a filter, and what the audit then says."""

import io
import json

import pytest

from nextlabel.loop.corpus import backups, restoring
from tests.support import texts

CHAT, EMAIL = "channel=chat", "channel=email"
PROGRESS = "/corpora/c/progress"


def channelled(n):
    rows = texts.documents(n)
    return [
        row | {"meta": {"channel": ["chat", "email"][at // 2 % 2]}} for at, row in enumerate(rows)
    ]


def channels(items):
    return {item["meta"]["channel"] for item in items}


def test_every_way_of_selecting_keeps_to_the_filter(api):
    rows = channelled(80)
    api.register(rows, labelled=20)
    for params in {}, {"strategy": "random"}, {"teacher": "m"}, {"seconds": 20}:
        for channel in "chat", "email":
            items = api.get("/select", where=f"channel={channel}", **params)["items"]
            assert channels(items) == {channel}
    reply = api.post("/select", where=CHAT, n=50, annotator="a")
    assert (len(reply["items"]), channels(reply["items"])) == (30, {"chat"})
    assert "filtered out: 30" in reply["reason"]

    word = rows[70]["text"].split()[0]
    with_word = {row["id"] for row in rows[20:] if word in row["text"].split()}
    assert set(api.selected(q=word, n=80, annotator="a")) == with_word


def test_a_lease_returns_only_what_passes_and_keeps_the_rest(api):
    api.register(channelled(80), labelled=20)
    chat = api.leased("a", where=CHAT, n=5)
    email = api.post("/select", annotator="a", where=EMAIL, n=5)["items"]
    assert channels(email) == {"email"}
    assert len(api.every("/corpora/c/leases")) == 10
    assert api.leased("a", where=CHAT, n=5) == chat


def test_second_opinions_keep_to_the_filter(api):
    rows = channelled(40)
    api.register(rows, settings={"overlap_share": 1})
    api.work(rows, 20)
    items = api.post("/select", annotator="b", where=CHAT, n=40)["items"]
    assert channels(items) == {"chat"}
    assert "overlap" in {item["purpose"] for item in items}


def test_review_and_export_keep_to_the_filter(api):
    rows = channelled(40)
    api.register(rows, labelled=30)
    for row in rows[:4]:
        api.label(row["id"], "food" if row["label"] == "sport" else "sport", annotator="b")
    review = api.get("/corpora/c/review", where=EMAIL, kind="conflict")
    assert ({item["id"] for item in review["items"]}, review["conflicts"]) == ({"d2", "d3"}, 2)
    leased = api.post("/corpora/c/review", where=CHAT, annotator="c", kind="conflict")["items"]
    assert {item["id"] for item in leased} == {"d0", "d1"}

    def exported(**params):
        lines = api.download("/corpora/c/export", format="jsonl", **params).splitlines()
        return [json.loads(line) | {"exported_at": None} for line in lines]

    assert exported(where=CHAT) == [each for each in exported() if channels([each]) == {"chat"}]
    assert api.download("/corpora/c/export", where="channel=post").count(b"\n") == 1


@pytest.fixture
def rows(api):
    """Chats are easy. The labels of emails have nothing to do with their texts."""
    rows = channelled(400)
    for at, row in enumerate(rows):
        if row["meta"]["channel"] == "email":
            row["label"] = ["food", "sport"][at // 4 % 2]
    api.register(rows, settings={"audit_share": 0.4})
    return rows


def test_an_audit_under_a_filter_speaks_only_for_what_it_covers(api, rows, service):
    done = api.work(rows, 50, 50, where=CHAT)
    assert sum(item["purpose"] == "audit" for item in done) == 40
    whole, chat = api.get(PROGRESS), api.get(PROGRESS, where=CHAT)
    assert whole["accuracy"] is None
    assert whole["audit"] + whole["filtered_audit"] == 40
    assert "under a filter" in whole["reason"]
    assert (chat["documents"], chat["labels"], chat["audit"]) == (200, 100, 40)
    assert chat["accuracy"]["estimate"] > 0.9
    assert (chat["confusions"]["labels"], whole["confusions"]) == (40, None)
    assert api.get(PROGRESS, where=EMAIL)["accuracy"] is None

    backup = io.BytesIO()
    backups.save(service, "c", backup)
    api.call("DELETE", "/corpora/c")
    backup.seek(0)
    restoring.restore(service, backup)
    assert api.get(PROGRESS, where=CHAT)["audit"] == 40

    # Two filters that cover the corpus between them make one audit of it.
    api.work(rows, 50, 50, where=EMAIL)
    whole = api.get(PROGRESS, by="channel")
    assert whole["audit"] > 60
    chat, email = (group["accuracy"]["estimate"] for group in whole["breakdown"]["items"])
    assert chat > email + 0.2
    assert whole["accuracy"]["estimate"] == pytest.approx((chat + email) / 2, abs=0.03)
    for group in whole["breakdown"]["items"]:
        part = api.get(PROGRESS, where=group["where"])
        assert (group["documents"], group["labelled"], group["held_out"]) == (200, 100, 40)
        assert group["accuracy"] == part["accuracy"]
    lines = api.download("/corpora/c/export", format="jsonl").splitlines()
    assert sum(json.loads(line)["audit"] for line in lines) == whole["audit"]


def test_labelling_one_part_whole_does_not_tilt_the_audit_of_the_corpus(api, rows):
    api.work(rows, 100, 100, where=CHAT)
    done = api.work(rows, 50, 50)
    progress = api.get(PROGRESS)
    n_emails = sum(item["purpose"] == "audit" for item in done)
    assert 1.6 * n_emails < progress["audit"] < 2.5 * n_emails
    assert progress["accuracy"]["low"] < 0.75 < progress["accuracy"]["high"]


def test_an_uneven_audit_draws_nothing_under_a_filter_and_says_so(api, rows):
    api.patch(classes=["food", "sport"], goal={"kind": "detect", "class": "food"})
    assert {item["purpose"] for item in api.work(rows, 30, 30, where=CHAT)} == {"learn"}
    assert "no filter" in api.get(PROGRESS, where=CHAT)["goal"]["reason"]
    api.work(rows, 120)
    assert api.get(PROGRESS)["goal"]["precision"]


@pytest.mark.parametrize(
    "goal",
    [
        {"kind": "classify"},
        {"kind": "complete"},
        {"kind": "find", "class": "food"},
        {"kind": "detect", "class": "food"},
    ],
    ids=lambda goal: goal["kind"],
)
def test_each_goal_is_assessed_for_the_documents_that_pass(api, goal):
    rows = channelled(60)
    api.register(rows, labelled=4, goal=goal)
    api.work(rows, 28, where=CHAT)
    chat, email = api.get(PROGRESS, where=CHAT), api.get(PROGRESS, where=EMAIL)
    assert (chat["stopping"]["advice"], chat["labels"]) == ("stop", 30)
    assert (email["stopping"]["advice"] == "stop", email["labels"]) == (False, 2)
    assert [each["share"]["estimate"] for each in chat["classes"]] == [0.5, 0.5]
    assert [each["labels"] for each in chat["classes"]] == [15, 15]
    nothing = api.get(PROGRESS, where="channel=post", by="channel")
    assert (nothing["documents"], nothing["accuracy"], nothing["breakdown"]["items"]) == (
        0,
        None,
        [],
    )
    assert nothing["stopping"]["reason"] == "No document passes the filter."


def test_a_breakdown_groups_values_as_conditions_compare_them(api):
    values = ["b", " B", 10, "10.0", 9, "2026-11-02", "2026-11-30T10:00", None, "<i>", ["b", "007"]]
    api.register([{"text": f"text {at}", "meta": {"x": x}} for at, x in enumerate(values)])
    items = api.get(PROGRESS, by="x")["breakdown"]["items"]
    counts = [(each["value"], each["documents"]) for each in items]
    assert counts == [
        ("2026-11", 2),
        ("007", 1),
        ("9", 1),
        ("10", 2),
        ("<i>", 1),
        ("b", 3),
        (None, 1),
    ]
    for each in items:
        assert len(api.every("/corpora/c/documents", where=each["where"])) == each["documents"]


def test_a_breakdown_has_only_the_commonest_values(api):
    api.register([{"text": f"text {at}", "meta": {"x": min(at, 59)}} for at in range(70)])
    breakdown = api.get(PROGRESS, by="x")["breakdown"]
    assert (len(breakdown["items"]), breakdown["left_out"]) == (50, 10)
    assert breakdown["items"][-1]["documents"] == 11


def test_draws_with_no_filter_bring_in_the_filtered_ones_that_they_passed(api, rows):
    api.work(rows, 60, where=CHAT)
    api.leased("slow", n=40)  # whose audit leaves a gap among the lowest keys
    api.work(rows, 100)
    progress = api.get(PROGRESS, by="channel")
    assert progress["filtered_audit"] == 0
    assert progress["audit"] == sum(each["held_out"] for each in progress["breakdown"]["items"])


def test_work_on_one_part_says_nothing_of_a_teacher_or_of_stopping_elsewhere(api):
    rows = channelled(560)
    api.register(rows, classes=["food", "sport"])
    api.answer(*texts.labels(rows))
    api.work(rows, 120, 120, where=CHAT)
    assert api.get("/corpora/c/teachers")["items"][0]["accuracy"] is None
    assert api.get(PROGRESS, where=CHAT)["stopping"]["advice"] == "stop"
    assert "had filters" in api.get(PROGRESS)["stopping"]["reason"]
    assert api.get(PROGRESS, where=EMAIL)["stopping"]["advice"] == "too_early"
