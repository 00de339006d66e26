"""The corpus of `serve --demo`."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nextlabel.errors import Unavailable
from nextlabel.loop.corpus import documents, example
from nextlabel.loop.corpus.example import reviews
from nextlabel.loop.models import snapshots
from nextlabel.store.records import State
from tests.support import EXAMPLE

REVIEWS = {f"r{number}": review for number, review in enumerate(reviews.write(), 1)}


def labels(api):
    """Without their times, which count back from the registration."""
    return [label | {"time": None} for label in api.every("/corpora/example/labels")]


def test_the_released_documents_are_kept(service, api):
    example.register(service)
    texts = {each["id"]: each["text"] for each in api.every("/corpora/example/documents")}
    released = [json.loads(line) for line in EXAMPLE.read_text().splitlines()]
    labelled = {label["id"] for label in labels(api)}

    assert len(set(texts.values())) == reviews.SIZE
    assert [texts[row["id"]] for row in released] == [row["text"] for row in released]
    assert {row["id"] for row in released[:12]} <= labelled
    assert "r90" not in labelled


def test_its_figures_are_true_and_show_a_project_in_mid_flight(service, api):
    example.register(service)
    progress = api.get("/corpora/example/progress")
    labelled = {label["id"] for label in labels(api)}
    unseen = [review for id_, review in REVIEWS.items() if id_ not in labelled][:1000]
    predicted = api.post("/predict", {"texts": [review.text for review in unseen]})["items"]
    is_right = np.array([p["label"] == r.label for p, r in zip(predicted, unseen, strict=True)])
    is_social = np.array([review.meta["channel"] == "social" for review in unseen])

    assert progress["accuracy"]["low"] < is_right.mean() < progress["accuracy"]["high"]
    assert progress["curve"][0]["accuracy"]["estimate"] < progress["accuracy"]["low"]
    assert progress["stopping"]["advice"] == "continue"
    assert is_right[is_social].mean() < is_right[~is_social].mean() - 0.05

    doubted = api.get("/corpora/example/review")["items"]
    assert {item["kind"] for item in doubted} == {"conflict", "suspect"}
    assert sum(item["label"] != REVIEWS[item["id"]].label for item in doubted) >= 10
    annotators = api.get("/corpora/example/annotators")["items"]
    assert min(annotators, key=lambda a: a["reliability"])["annotator"] == "simulated-careless"
    (teacher,) = api.get("/corpora/example/teachers")["items"]
    assert teacher["accuracy"]["estimate"] < progress["accuracy"]["estimate"]


def test_a_lease_carries_the_audit_on(service, api):
    example.register(service)
    batch = api.post("/select", annotator="newcomer", n=25)["items"]
    corpus = service.truth.corpus("example")
    keys = snapshots.current(service, corpus).random_keys("audit")
    drawn = service.truth.states(corpus).serials(State.AUDIT)

    assert sorted(item["purpose"] for item in batch) == ["audit"] * 5 + ["learn"] * 20
    assert set(drawn) == set(np.argsort(keys)[:105])


def test_a_start_that_was_cut_short_is_completed_even_by_two_replicas(service, api, monkeypatch):
    example.register(service)
    whole = labels(api)
    api.call("DELETE", "/corpora/example")

    def fail(*arguments):
        raise Unavailable("Stopped.")

    with monkeypatch.context() as patch:
        patch.setattr(documents, "add", fail)
        with pytest.raises(Unavailable):
            example.register(service)
    assert labels(api) == []
    with ThreadPoolExecutor() as pool:
        list(pool.map(example.register, [service, service]))
    assert labels(api) == whole


def test_an_example_that_exists_is_left_as_it_is(service, api):
    api.post("/corpora", {"name": "example", "documents": [{"text": "My own."}]})
    example.register(service)
    assert api.get("/corpora/example")["counts"]["documents"] == 1

    api.call("DELETE", "/corpora/example")
    example.register(service)
    api.post("/corpora/example/documents/delete", {"ids": ["r1"]})
    version = api.get("/corpora/example")["version"]
    example.register(service)
    assert api.get("/corpora/example")["version"] == version
