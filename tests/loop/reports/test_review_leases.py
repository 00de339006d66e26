"""A team shares the review list."""

from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from nextlabel.store.keys import Contents
from nextlabel.store.records import Lease
from tests.support import texts

ROWS = texts.documents(100)
OTHER = {"sport": "food", "food": "sport"}
REVIEW, LEASES = "/corpora/c/review", "/corpora/c/leases"


@pytest.fixture
def listed(api):
    """The review list: a conflict in the test set, then six slips by `a`."""
    api.register(ROWS)
    api.post("/corpora/c/documents", {"documents": [ROWS[0] | {"selectable": False}]})
    labels = [
        {"id": row["id"], "label": OTHER[row["label"]] if at % 13 == 0 else row["label"]}
        for at, row in enumerate(ROWS[:80])
    ]
    api.post("/corpora/c/labels", {"labels": [each | {"annotator": "a"} for each in labels]})
    ids = [item["id"] for item in api.every(REVIEW)]
    assert (ids[0], len(ids)) == ("d0", 7)
    return ids


def leased(api, who, **params):
    return [item["id"] for item in api.post(REVIEW, annotator=who, **params)["items"]]


def test_reviewers_get_the_top_in_turn_until_a_vote_or_a_release(api, listed):
    assert leased(api, "b", n=3) == leased(api, "b", n=3) == listed[:3]
    batch = api.post(REVIEW, annotator="c")
    assert [item["id"] for item in batch["items"]] == listed[3:]
    assert "other leases: 3" in batch["reason"]
    assert [item["id"] for item in api.every(REVIEW)] == listed
    held = {(each["id"], each["purpose"], each["review"]) for each in api.every(LEASES)}
    assert held == {(id_, "overlap", True) for id_ in listed}

    api.label(listed[0], "sport", final=True)
    api.label(listed[1], None, skip=True, annotator="b")
    assert leased(api, "b") == [listed[2]]
    assert api.post(f"{LEASES}/delete", {"annotator": "c"})["deleted"] == 4
    assert set(leased(api, "d")) == {listed[1], *listed[3:]}


def test_nobody_reviews_their_own_label_unless_they_ask(api, listed):
    batch = api.post(REVIEW, annotator="a")
    assert (batch["items"], batch["expires"]) == ([], None)
    assert "own label: 7" in batch["reason"]
    assert leased(api, "a", include_own=True, kind="suspect") == listed[1:]


def test_a_review_is_no_part_of_a_batch_for_this_release_or_an_earlier(
    api, service, database, listed
):
    leased(api, "b")
    stored = database.hvals(Contents(service.truth.corpus("c")).leases)
    assert [msgspec.json.decode(each, type=Lease).expires for each in stored] == [0] * 7

    batch = api.leased("b", n=5)
    assert (len(batch), set(batch) & set(listed)) == (5, set())
    assert leased(api, "b") == listed
    assert len(api.every(LEASES)) == 12


def test_reviewers_at_several_replicas_get_different_documents(replica, listed):
    replicas = {who: replica() for who in "bcd"}
    with ThreadPoolExecutor() as pool:
        batches = pool.map(lambda who: leased(replicas[who], who, n=3), replicas)
    assert sorted(id_ for batch in batches for id_ in batch) == sorted(listed)
