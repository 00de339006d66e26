"""Only the likeliest classes, and nothing else changed."""

import pytest

from nextlabel.learning import arrays
from nextlabel.loop.models import predicting
from tests.support import texts

ROWS = texts.documents(24, topics=4)
IDS, WORDS = ([row[key] for row in ROWS] for key in ("id", "text"))


def assert_is_cut(cut, whole, k):
    for short, full in zip(cut["items"], whole["items"], strict=True):
        ranked = sorted(full["probabilities"].items(), key=lambda pair: -pair[1])
        assert list(short["probabilities"].items()) == ranked[:k]
        assert short | {"probabilities": None} == full | {"probabilities": None}


@pytest.mark.parametrize("labelled", [0, 12])  # with none, every class ties
def test_every_form_gives_the_likeliest_first(api, labelled):
    api.register(ROWS, labelled, classes=list(texts.TOPICS))
    for ask in [
        lambda **query: api.get("/predict", min_confidence=0.8, **query),
        lambda **query: api.get("/predict", id=IDS, propagate=True, **query),
        lambda **query: api.get("/predict", text=WORDS, **query),
        lambda **query: api.post("/predict", {"ids": IDS[:4]}, explain=True, **query),
        lambda **query: api.post("/predict", {"texts": WORDS}, **query),
    ]:
        for k in 1, 3, 9:
            assert_is_cut(ask(top_k=k), ask(), k)


def test_a_set_of_labels_is_not_cut(api):
    api.register(texts.tagged(40), labelled=20, multi_label=True)
    cut = api.get("/predict", top_k=1)
    assert any(len(item["labels"]) > 1 for item in cut["items"])
    assert_is_cut(cut, api.get("/predict"), 1)


def test_the_limit_counts_only_the_probabilities_that_are_given(api, monkeypatch):
    api.register(ROWS, labelled=12)
    monkeypatch.setattr(predicting, "MAX_PROBABILITIES", 80)
    assert "`top_k`" in api.refusal(413, "POST", "/predict", {"ids": IDS})
    assert len(api.post("/predict", {"ids": IDS}, top_k=3)["items"]) == 24
    assert [len(api.get("/predict", top_k=k)["items"]) for k in (1, 4, 9)] == [8, 2, 2]


@pytest.mark.parametrize("body", [{"ids": IDS}, {"texts": WORDS}])
def test_blocks_give_the_answers_of_the_whole(api, monkeypatch, body):
    api.register(ROWS, labelled=12)
    whole = api.post("/predict", body, top_k=2)["items"]
    monkeypatch.setattr(arrays, "BLOCK_CELLS", 20)
    for item, expected in zip(api.post("/predict", body, top_k=2)["items"], whole, strict=True):
        assert (item["id"], item["label"]) == (expected["id"], expected["label"])
        assert item["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-5)


def test_a_corpus_with_no_classes_has_none_to_give_and_k_must_be_positive(api):
    api.register(ROWS)
    assert api.probabilities("soup", top_k=2) == {}
    for wrong in "0", "-1", "1.5", "all":
        assert "top_k" in api.refusal(422, "GET", "/predict", top_k=wrong)
