"""Under the default preset: predictions before the first label, and the words behind them."""

import pytest

from tests.support import texts

ROWS = texts.documents(90, topics=3)
DESCRIPTIONS = {"sport": "A goal in a match", "food": "Soup recipe", "space": "Rockets and planets"}


def accuracy(api):
    pairs = zip(api.every("/predict", propagate=True), ROWS, strict=True)
    return sum(item["label"] == row["label"] for item, row in pairs) / len(ROWS)


def test_the_defaults_are_the_default_preset_and_auto(api):
    assert api.register(ROWS, labelled=9)["preset"] == "default"
    assert api.get("/select")["strategy"] == "auto"


def test_descriptions_predict_with_no_label_and_can_be_changed(api):
    assert api.register(ROWS, descriptions=DESCRIPTIONS)["classes"] == list(DESCRIPTIONS)
    assert accuracy(api) > 0.8
    assert api.get("/select")["cold_start"]
    change = {"descriptions": {"Sport": "Soup recipe", "food": None}}
    described = api.call("PATCH", "/corpora/c", change)["descriptions"]
    assert described == {"sport": "Soup recipe", "space": DESCRIPTIONS["space"]}
    assert accuracy(api) < 0.6
    assert api.call("PATCH", "/corpora/c", {"classes": ["sport"]})["descriptions"].keys() == {
        "sport"
    }


def test_words_reach_the_classifier(api):
    api.register(ROWS)
    words = [{"word": w, "label": topic} for topic in DESCRIPTIONS for w in texts.TOPICS[topic][:2]]
    api.post("/corpora/c/words", {"words": words})
    assert api.probabilities("goal")["sport"] > 0.5
    assert accuracy(api) > 0.8


def test_vader_predicts_with_no_label(api):
    rows = [{"id": i, "text": t} for i, t in enumerate(["lovely mug", "terrible pan", "a mug"])]
    api.register(rows, classes=["neg", "pos"], lexicon="vader")
    assert [item["label"] for item in api.get("/predict")["items"][:2]] == ["pos", "neg"]


def test_the_paper_preset_refuses_what_it_would_ignore(api):
    for more in (
        {"descriptions": DESCRIPTIONS},
        {"embeddings": True},
        {"documents": [{"text": "", "vector": [1]}]},
    ):
        assert "`paper` preset" in api.refusal(
            422, "POST", "/corpora", {"name": "c", "preset": "paper"} | more
        )


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("propagate", [False, True])
def test_a_prediction_names_the_words_that_drove_it(api, preset, propagate):
    api.register(ROWS, labelled=45, preset=preset)
    long = "Garlic soup, " + " ".join(f"x{i}" for i in range(50))
    asked = {"texts": ["A GARLIC soup, with quinces", long, ""]}
    short, padded, empty = api.post("/predict", asked, explain=True, propagate=propagate)["items"]
    for item in short, padded:
        assert {each["word"] for each in item["words"][:2]} == {"garlic", "soup"}
    assert empty["words"] == []
    assert (
        api.get("/predict", id="d50", explain=True)["items"][0]["words"][0]["word"]
        in texts.TOPICS["space"]
    )
    assert api.get("/predict", id="d50")["items"][0]["words"] is None
    assert "limit is 100" in api.refusal(
        413, "POST", "/predict", {"texts": [""] * 101}, explain=True
    )
