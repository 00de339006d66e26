from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from nextlabel.loop.selection import candidates, choosing
from nextlabel.store.records import Lease
from tests.support import texts
from tests.support.processes import eventually

ROWS = texts.documents(400, topics=4)
TRUTH = {row["id"]: row["label"] for row in ROWS}
LEASES = "/corpora/c/leases"


def work(api, who, n, **params):
    items = api.post("/select", annotator=who, n=n, **params)["items"]
    labels = [{"id": item["id"], "label": TRUTH[item["id"]], "annotator": who} for item in items]
    api.post("/corpora/c/labels", {"labels": labels})
    return items


def test_sixteen_annotators_at_once_through_two_replicas_get_full_disjoint_batches(
    serve, server, database
):
    replicas = [serve(redis_url=server.url, job_workers=0).api for _ in range(2)]
    replicas[0].register(ROWS, labelled=16)
    with ThreadPoolExecutor(32) as pool:  # each of them also reloads, through the other replica
        batches = list(pool.map(lambda at: replicas[at % 2].leased(at // 2, n=24), range(32)))
    assert batches[::2] == batches[1::2]
    assert sorted(id_ for batch in batches[::2] for id_ in batch) == sorted(list(TRUTH)[16:])


def test_the_store_itself_refuses_what_is_taken_or_labelled(api, service):
    api.register(ROWS[:4], labelled=1)
    before = service.leases.holdings(corpus := service.truth.corpus("c"))

    def take(who, *serials, now=0):
        leases = {at: Lease(who, "learn", "auto", 0, 0, now + 10) for at in serials}
        return service.leases.take(corpus, leases, replace(before, now=now))

    assert take("a", 1)
    assert not any([take("b", 2, 1), take("b", 2, 0), take("b", 2, 9)])
    assert take("c", 2)
    assert take("b", 1, now=11)


def test_a_renewal_does_not_bring_back_a_lease_that_a_skip_has_just_ended(api, service):
    api.register(ROWS[:4])
    (id_,) = api.leased("a", n=1)
    before = service.leases.holdings(corpus := service.truth.corpus("c"))
    api.label(id_, None, skip=True, annotator="a")
    assert not service.leases.take(corpus, before.leases, before)


def test_a_repeat_gives_what_is_left_of_the_lease_unless_it_is_topped_up(api):
    api.register(ROWS[:60], labelled=8)
    first = api.post("/select", annotator="a", n=5)
    ids = [item["id"] for item in first["items"]]
    again = api.post("/select", annotator="a", n=5, seed=1)
    assert (again["items"], again["reason"]) == (first["items"], None)
    assert again["expires"] > first["expires"]

    api.label(ids[0], "food")
    api.label(ids[1], None, skip=True, annotator="a")
    api.post("/corpora/c/documents/delete", {"ids": [ids[2]]})
    assert api.leased("a", n=5) == ids[3:]
    assert "top_up" in api.post("/select", annotator="a", n=5)["reason"]
    topped = api.leased("a", n=5, top_up=True)
    assert (topped[:2], len({*topped, *ids})) == (ids[3:], 8)


def test_when_everything_is_leased_it_says_so_until_a_release_or_an_expiry(api):
    api.register(ROWS[:6])
    held = api.leased("a", n=6)
    for reply in api.post("/select", annotator="b"), api.get("/select"):
        assert (reply["items"], reply["reason"][:12]) == ([], "All reserved")
    assert sorted(api.selected(annotator="a")) == sorted(held)

    assert api.post(f"{LEASES}/delete", {"annotator": "b"})["deleted"] == 0
    assert api.post(f"{LEASES}/delete", {"ids": held[:1]})["deleted"] == 1
    assert api.leased("b", lease_seconds=1) == held[:1]
    assert eventually(lambda: api.leased("c")) == held[:1]
    assert Counter(lease["annotator"] for lease in api.every(LEASES, 2)) == {"a": 5, "c": 1}
    assert api.post(f"{LEASES}/delete", {"annotator": "a"})["deleted"] == 5
    api.refusal(422, "POST", f"{LEASES}/delete", {})


@pytest.mark.parametrize("strategy", ["auto", "bng", "graph_cut", "coreset"])
def test_batches_of_one_are_as_varied_as_one_batch(api, strategy):
    words = [(topic, each) for topic, each in texts.TOPICS.items() for _ in range(6)]
    rows = [{"id": f"{t} {at}", "text": " ".join(w) + f" {at}"} for at, (t, w) in enumerate(words)]
    known = [{"text": "yes indeed", "label": "a"}, {"text": "hardly ever", "label": "b"}] * 2
    api.register(known + rows, labelled=4, settings={"audit_share": 0, "mu": 20})
    topics = {api.leased(who, n=1, strategy=strategy)[0].split()[0] for who in "abcd"}
    assert topics == set(texts.TOPICS)


def test_a_copy_of_a_leased_text_comes_last(api):
    api.register([{"id": at, "text": text} for at, text in enumerate(["aa", "aa", "bb", "bb"])])
    assert {int(api.leased(who, n=1, strategy="random")[0]) // 2 for who in "ab"} == {0, 1}


@pytest.mark.parametrize("n", [1, 7, 40])
def test_a_tenth_is_an_audit_that_sways_predictions_but_not_selection(api, n):
    api.register(ROWS)
    items = [item for _ in range(40 // n) for item in work(api, "a", n)]
    audit = [item for item in items if item["purpose"] == "audit"]
    assert len(audit) == len(items) // 10
    assert {item["suggested_label"] for item in audit} == {None}
    flagged = {d["id"] for d in api.every("/corpora/c/documents") if d["audit"]}
    assert flagged == {item["id"] for item in audit}

    before, offered = api.probabilities("goal"), api.get("/select")["items"]
    api.label(
        audit[0]["id"], next(c for c in texts.TOPICS if c != TRUTH[audit[0]["id"]]), final=True
    )
    assert api.probabilities("goal") != before
    assert api.get("/select")["items"] == offered
    found = api.get("/corpora/c/progress")
    assert (found["labels"], found["audit"]) == (len(items), len(audit))


def test_the_audit_is_the_same_whatever_the_strategy_has_taken(api):
    drawn = []
    for strategy in "margin", "random":
        api.register(ROWS, labelled=8)
        items = [item for _ in range(5) for item in work(api, "a", 50, strategy=strategy)]
        drawn.append([item["id"] for item in items if item["purpose"] == "audit"])
        api.call("DELETE", "/corpora/c")
    assert drawn[0] == drawn[1] != []


def test_a_test_set_or_screening_needs_no_audit(api):
    api.register(ROWS[:300], labelled=8)
    assert {item["purpose"] for item in work(api, "a", 30, strategy="relevant")} == {"learn"}
    api.post("/corpora/c/documents", {"documents": [r | {"selectable": False} for r in ROWS[300:]]})
    assert {item["purpose"] for item in work(api, "a", 30)} == {"learn"}


def test_a_lease_keeps_to_a_time_budget(api):
    api.register(ROWS, labelled=8)
    items = api.post("/select", annotator="a", seconds=100)["items"]
    assert 90 < sum(item["seconds"] for item in items) <= 100
    assert {item["purpose"] for item in items} == {"learn", "audit"}


def test_the_overlap_goes_to_as_many_people_as_are_set_and_never_twice_to_one(api):
    api.register(ROWS[:200], settings={"overlap_share": 0.3, "overlap_annotators": 3})
    while sum(len(work(api, who, 25, strategy="random")) for who in "abcd"):
        pass
    votes = Counter(vote["id"] for vote in api.every("/corpora/c/labels"))
    sizes = Counter(votes.values())
    assert (len(votes), sizes.keys()) == (200, {1, 3})
    assert 40 < sizes[3] < 80


def test_a_decided_or_retracted_document_needs_no_second_opinion(api):
    api.register(ROWS[:2], settings={"overlap_share": 1})
    api.label("d0", "sport", annotator="lead", final=True)
    api.label("d1", "food", annotator="a")
    assert [(i["id"], i["purpose"]) for i in api.post("/select", annotator="b")["items"]] == [
        ("d1", "overlap")
    ]
    api.post("/corpora/c/labels/delete", {"ids": ["d1"]})
    assert [item["purpose"] for item in api.post("/select", annotator="b")["items"]] == ["learn"]


def test_a_filter_holds_for_selections_and_leases_and_is_named_in_a_short_batch(api, monkeypatch):
    def odd_rows(request):
        return np.arange(len(request.snapshot.build.index)) % 2 == 1

    monkeypatch.setitem(candidates.FILTERS, "odd", odd_rows)
    api.register(ROWS[:20])
    for reply in api.get("/select", n=20), api.post("/select", n=20):
        assert {item["id"] for item in reply["items"]} == {row["id"] for row in ROWS[:20:2]}
        assert reply["reason"] == "Documents left to offer: 10; odd: 10."


def test_a_repeated_selection_is_chosen_again_only_when_it_could_differ(api, monkeypatch):
    api.register(texts.blurred(60), labelled=9, settings={"audit_share": 0})
    calls = []
    choose = choosing.choose
    monkeypatch.setattr(choosing, "choose", lambda *given: calls.append(1) or choose(*given))
    first = api.get("/select")
    assert (api.get("/select"), len(calls)) == (first, 1)
    assert len(api.selected(n=3)) == 3

    (leased,) = api.leased("a", n=1, lease_seconds=2)
    assert leased not in api.selected(n=60)
    eventually(lambda: leased in api.selected(n=60))
    assert api.get("/select") == first

    best = first["items"][0]
    changed = {"id": best["id"], "text": best["text"], "meta": {"new": 1}}
    api.post("/corpora/c/documents", {"documents": [changed]})
    assert api.get("/select")["items"][0]["meta"] == {"new": 1}


def test_a_document_of_the_audit_has_no_suggestion_however_it_is_offered(api):
    api.register(ROWS, labelled=12, settings={"audit_share": 0.5})
    leased = api.post("/select", annotator="a")["items"]
    audit = {item["id"] for item in leased if item["purpose"] == "audit"}
    api.post("/corpora/c/leases/delete", {"annotator": "a"})
    offered = api.get("/select", n=len(ROWS))["items"]
    assert audit
    assert {item["id"] for item in offered if item["suggested_label"] is None} == audit


def test_replicas_agree_on_a_selection_after_a_lease_has_drawn_an_audit(replica):
    first, second = replica(), replica()
    first.register(texts.documents(40), labelled=10, name="c2", settings={"audit_share": 0.5})
    before = first.get("/select", corpus="c2", n=40)
    first.leased("a", corpus="c2", n=20)
    first.post("/corpora/c2/leases/delete", {"annotator": "a"})
    assert first.get("/select", corpus="c2", n=40) == second.get("/select", corpus="c2", n=40)
    assert first.get("/select", corpus="c2", n=40) != before
