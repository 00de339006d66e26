from functools import partial

import pytest

from tests.support import texts

ROWS = texts.documents(30)
PATH = "/corpora/c/words"
REVIEWS = [{"id": i, "text": t} for i, t in enumerate(["lovely mug", "terrible pan", "a mug"])]


@pytest.fixture
def api(api):
    """These are the paper's uses of words. test_hints.py has the default preset's."""
    api.register = partial(api.register, preset="paper")
    return api


def post(api, *pairs):
    return api.post(PATH, {"words": [{"word": word, "label": label} for word, label in pairs]})


def test_words_are_listed_replaced_and_removed(api):
    api.register(ROWS)
    post(api, ("Goal", "food"), ("both", "sport"), ("both", "food"), ("é&", "food"))
    version = post(api, ("goal ", "sport"))["version"]
    assert post(api, ("goal", "sport"))["version"] == version
    assert [tuple(item.values()) for item in api.every(PATH, limit=1)] == [
        ("both", "food", False),
        ("both", "sport", False),
        ("goal", "sport", False),
        ("é&", "food", False),
    ]
    assert api.post(f"{PATH}/delete", {"words": ["BOTH", "absent"]})["deleted"] == 1
    assert len(api.every(PATH)) == 2


def test_words_reach_the_graph_and_not_the_classifier(api):
    api.register(ROWS, classes=["sport", "food"])
    assert api.probabilities("goal", propagate=True)["sport"] == pytest.approx(0.5)
    post(api, ("goal", "sport"), ("soup", "food"))
    assert api.probabilities("goal")["sport"] == 0.5
    assert api.probabilities("goal", propagate=True)["sport"] > 0.51
    api.post(f"{PATH}/delete", {"words": ["goal", "soup"]})
    assert api.probabilities("goal", propagate=True)["sport"] == pytest.approx(0.5)


def test_the_number_of_words_is_limited(replica):
    api = replica(max_words=1)
    api.register(ROWS)
    post(api, ("goal", "sport"))
    body = {"words": [{"word": "soup", "label": "food"}]}
    assert "NEXTLABEL_MAX_WORDS" in api.refusal(413, "POST", PATH, body)


@pytest.mark.parametrize(
    ("options", "positive"),
    [
        ({"classes": ["negative", "neutral", "Positive"]}, "Positive"),
        ({"classes": ["neg", "pos"]}, "pos"),
        ({"polarity": {"positive": "👍", "negative": "👎"}}, "👍"),
    ],
)
def test_vader_knows_its_classes(api, options, positive):
    assert api.register(REVIEWS, lexicon="vader", **options)["polarity"]["positive"] == positive
    lovely, terrible, mug = api.get("/predict", propagate=True)["items"]
    assert lovely["label"] == mug["label"] == positive != terrible["label"]


def test_vader_waits_for_its_classes_yields_to_own_words_and_can_be_removed(api):
    assert api.register(REVIEWS, lexicon="vader")["polarity"] is None
    post(api, ("zzz", "positive"), ("yyy", "negative"))
    assert api.probabilities("lovely", propagate=True)["positive"] > 0.51
    post(api, ("lovely", "negative"))
    assert api.probabilities("lovely", propagate=True)["positive"] < 0.49
    api.call("PATCH", "/corpora/c", {"lexicon": None})
    assert api.probabilities("terrible", propagate=True)["positive"] == pytest.approx(0.5)


def test_a_round_carries_the_words_posteriors_and_needs_new_labels(api, database):
    api.register(ROWS, labelled=6)
    before = api.probabilities("goal team", propagate=True)["sport"]
    first = api.post("/corpora/c/rounds")
    after = api.probabilities("goal team", propagate=True)["sport"]
    assert (first["ended"], first["round"]) == (True, 1)
    assert after > before
    assert api.post("/corpora/c/rounds") == first | {"ended": False}

    api.call("PATCH", "/corpora/c", {"classes": ["food", "sport"]})
    assert api.probabilities("goal team", propagate=True)["sport"] == pytest.approx(after, abs=1e-4)
    assert not api.post("/corpora/c/rounds")["ended"]
    api.label("d7", "food")
    assert api.post("/corpora/c/rounds")["round"] == 2


def test_a_round_after_retracting_every_label_forgets_them(api):
    api.register(ROWS, labelled=6)
    api.post("/corpora/c/rounds")
    api.post("/corpora/c/labels/delete", {"ids": [row["id"] for row in ROWS]})
    assert api.post("/corpora/c/rounds")["ended"]
    assert api.probabilities("goal", propagate=True)["sport"] == pytest.approx(0.5)


def test_a_lexicon_that_awaits_its_polarity_blocks_no_other_change(api):
    api.register(REVIEWS, lexicon="vader")
    post(api, ("a", "happy"), ("b", "sad"))
    assert api.call("PATCH", "/corpora/c", {"settings": {"c": 1}})["polarity"] is None
