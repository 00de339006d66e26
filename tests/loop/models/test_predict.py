"""Confidence, abstaining, and the flag on texts that are unlike the corpus."""

import random

import numpy as np
import pytest

from tests.support import calibration, texts
from tests.support.counting_server import CountingServer

ROWS = texts.blurred(150)


def flags(api, **body):
    return [item["unfamiliar"] for item in api.post("/predict", body)["items"]]


def test_every_form_withholds_just_the_labels_below_min_confidence(api):
    api.register(ROWS[:30], labelled=12)
    ids, words = ([row[key] for row in ROWS[:30]] for key in ("id", "text"))
    for ask in [
        lambda **query: api.get("/predict", **query),
        lambda **query: api.get("/predict", id=ids, propagate=True, **query),
        lambda **query: api.get("/predict", text=words, **query),
        lambda **query: api.post("/predict", {"ids": ids[:3]}, explain=True, **query),
        lambda **query: api.post("/predict", {"texts": words}, **query),
    ]:
        plain = ask()["items"]
        for item in plain:
            assert item["confidence"] == item["probabilities"][item["label"]]
            assert item["abstained"] is False
        least = sorted(item["confidence"] for item in plain)[len(plain) // 2]
        withheld = {"label": None, "abstained": True}
        expected = [item | withheld if item["confidence"] < least else item for item in plain]
        assert ask(min_confidence=least)["items"] == expected != plain


def test_in_a_multi_label_corpus_confidence_is_in_the_whole_set(api):
    api.register(texts.tagged(40), labelled=20, multi_label=True)
    (item,) = api.get("/predict", text="goal match soup oven")["items"]
    each = [p if name in item["labels"] else 1 - p for name, p in item["probabilities"].items()]
    assert item["confidence"] == pytest.approx(np.prod(each))
    (unsure,) = api.get("/predict", text="goal match soup oven", min_confidence=1)["items"]
    assert unsure == item | {"labels": None, "abstained": True}


def test_a_label_given_at_under_a_half_has_that_confidence(api):
    api.register(ROWS, labelled=24, goal={"kind": "detect", "class": "food"})
    items = api.every("/predict")
    unlikely = [i for i in items if i["confidence"] < max(i["probabilities"].values())]
    assert unlikely
    for item in unlikely:
        assert item["confidence"] == item["probabilities"][item["label"]]


def test_a_model_that_has_learnt_nothing_is_sure_of_nothing(api):
    api.register(ROWS[:10], labelled=1)
    (item,) = api.get("/predict", text="soup", min_confidence=0.01)["items"]
    assert item["probabilities"] == {"sport": 1}
    assert (item["label"], item["confidence"], item["abstained"]) == (None, None, True)
    for wrong in "90", "-0.1", "nan", "90%":
        assert "min_confidence" in api.refusal(422, "GET", "/predict", min_confidence=wrong)


def test_confidence_is_calibrated_after_500_chosen_labels(api):
    """Chosen labels are the hardest, so a model that trusts them alone is too modest."""
    rng = random.Random(0)
    rows = []
    for i in range(4500):
        label = i % 2
        leanings = [label if rng.random() < 0.72 else 1 - label for _ in range(rng.randint(4, 16))]
        text = " ".join(f"{'ab'[side]}{rng.randrange(150)}" for side in leanings)
        rows.append({"id": f"d{i}", "text": text, "label": "ab"[label]})
    pool, new = rows[:2500], rows[2500:]
    calibration.label_chosen(api, pool, batch=50, rounds=10)
    assert calibration.error(calibration.predicted(api, new), new) < 0.035


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_strange_texts_are_unfamiliar_on_every_replica(api, replica, preset):
    api.register(ROWS, preset=preset)
    strange = ["Das Essen war kalt.", "今天是个阴天", "asdfgh", "", " ?! "]
    for each in api, replica():
        assert flags(each, texts=["goal team w1 match", *strange]) == [False] + [True] * 5
    assert flags(api, ids=["d0"]) == [None]
    assert flags(api, texts=[]) == []


def test_a_corpus_with_too_few_distinct_texts_cannot_tell(api):
    api.register(ROWS[:99] + [row | {"id": f"copy-{row['id']}"} for row in ROWS[:99]])
    assert flags(api, texts=["asdfgh", ""]) == [None, None]
    api.post("/corpora/c/documents", {"documents": texts.unlabelled(ROWS[99:100])})
    assert flags(api, texts=["asdfgh", ""]) == [True, True]


def test_vectors_are_tested_with_their_texts_or_alone(api):
    vectors = np.random.default_rng(0).normal([3, 0, 0], 0.5, (150, 3)).tolist()
    rows = [row | {"vector": vector} for row, vector in zip(ROWS, vectors, strict=True)]
    api.post("/corpora", {"name": "c", "documents": rows})
    near, far = [3, 0, 0], [0, 3, 0]
    assert flags(api, vectors=[near, far]) == [False, True]
    usual = ROWS[0]["text"]
    asked = {"texts": [usual, usual, "asdfgh"], "vectors": [near, far, near]}
    assert flags(api, **asked) == [False, True, True]


def test_an_encoder_notices_what_the_wording_does_not(replica):
    rows = [row for row in texts.documents(300) if row["label"] == "sport"]
    rows = [row | {"text": f"{row['text']} {row['id']}"} for row in rows]
    # It has no more new terms than the documents have, but the encoder takes it to be about food.
    asked = [rows[0]["text"], "goal match team" + " kiwi" * 30 + " " + rows[0]["text"]]
    with CountingServer() as encoder:
        api = replica(embedding_models=encoder.models)
        api.register(rows)
        assert flags(api, texts=asked) == [False, False]
        api.patch(embeddings=True)
        assert flags(api, texts=asked) == [False, True]
