"""A few more documents in a large corpus get rows at once, without a full build."""

import numpy as np
import pytest

from nextlabel.learning import Index
from tests.support import texts

ROWS = texts.blurred(300)
NEW = [{"id": f"new{i}", "text": f"quokka wombat {i}"} for i in range(6)]


@pytest.fixture
def full_builds(monkeypatch):
    monkeypatch.setattr("nextlabel.store.edit._FEWEST_DOCUMENTS", 100)
    calls = []
    learn = Index.learn
    monkeypatch.setattr(Index, "learn", lambda *given: calls.append(1) or learn(*given))
    return calls


@pytest.fixture
def added(api, full_builds):
    api.register(ROWS, labelled=30)
    api.selected()
    api.post("/corpora/c/documents", {"documents": NEW})
    assert {row["id"] for row in NEW} <= set(api.selected(n=1000))
    assert len(full_builds) == 1


def test_they_are_offered_with_no_job_worker(api, replica, full_builds):
    api.register(ROWS, labelled=30)
    api.selected()
    large = replica(background_size=1000, build_wait=0)
    assert large.post("/corpora/c/documents", {"documents": NEW})["status"] == "ready"
    assert "new5" in large.selected(n=1000)
    assert len(full_builds) == 1
    long = [{"text": "soup " * 200}]
    assert large.post("/corpora/c/documents", {"documents": long})["status"] == "building"
    assert "new5" in large.selected(n=1000)


def test_the_answers_do_not_depend_on_what_was_built_before(api, replica, database, added):
    before = api.get("/select"), api.get("/predict", propagate=True)
    database.delete(*database.keys("*:derived:*"))
    assert (replica().get("/select"), replica().get("/predict", propagate=True)) == before


@pytest.mark.parametrize(
    ("path", "body", "is_full"),
    [
        ("documents/delete", {"ids": ["new1"]}, False),
        ("documents/delete", {"ids": ["new1", "d40"]}, True),
        ("documents", {"documents": [{"text": f"stew {i}"} for i in range(60)]}, True),
        ("documents", {"documents": [{"text": "stew " * 1000}]}, True),
        ("build", None, True),
    ],
)
def test_when_their_words_are_learnt(api, added, full_builds, path, body, is_full):
    api.post(f"/corpora/c/{path}", body)
    offered = api.selected(n=1000)
    assert len(offered) == api.get("/corpora/c")["counts"]["documents"] - 30
    assert len(full_builds) == 1 + is_full
    assert ("quokka" in [w["word"] for w in api.get("/select/words", n=1000)["items"]]) == is_full


def test_asking_for_a_build_twice_changes_nothing_more(api, added):
    assert api.post("/corpora/c/build")["version"] == api.post("/corpora/c/build")["version"]


def test_their_vectors_count(api, full_builds):
    rows = [row | {"vector": np.eye(4)[i % 4].tolist()} for i, row in enumerate(ROWS)]
    api.register(rows, labelled=len(rows))
    api.selected()
    new = [NEW[0] | {"vector": [0, 1, 0, 0]}, NEW[1] | {"vector": [1, 0, 0, 0]}]
    api.post("/corpora/c/documents", {"documents": new})
    found = api.post("/predict", {"ids": ["new0", "new1"]})["items"]
    assert [item["label"] for item in found] == [ROWS[1]["label"], ROWS[0]["label"]]
    assert len(full_builds) == 1


def test_a_corpus_of_several_shards_answers_as_one_does(api, replica, database, monkeypatch):
    api.register(ROWS, labelled=30)
    whole = api.selected(), api.probabilities("goal w1", propagate=True)
    database.delete(*database.keys("*:derived:*"))
    monkeypatch.setattr("nextlabel.loop.indexing.reading._SHARD_SIZE", 7000)
    assert replica().selected() == whole[0]
    assert replica().probabilities("goal w1", propagate=True) == pytest.approx(whole[1], abs=1e-3)


def test_a_replica_takes_up_a_base_that_was_made_again(api, replica, database, added, monkeypatch):
    """Other shards round differently, and so a topic can come out with the other sign."""
    large = replica(background_size=0, build_wait=0)
    before = large.probabilities("goal w1")
    database.delete(*database.keys("*:derived:*"))
    monkeypatch.setattr("nextlabel.loop.indexing.reading._SHARD_SIZE", 7000)
    api.label("d0", ROWS[0]["label"], annotator="a")
    replica().selected()
    assert large.probabilities("goal w1") == pytest.approx(before, abs=1e-3)

    other = replica()
    other.post("/corpora/c/documents", {"documents": [{"id": "last", "text": "numbat"}]})
    other.selected()
    assert "last" in large.selected(n=1000)
