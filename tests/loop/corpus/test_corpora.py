import pytest

from tests.support import texts

ROWS = texts.documents(20)


def test_a_corpus_can_start_empty(api):
    created = api.call("POST", "/corpora", {"name": "c"}, status=[201])
    assert (created["status"], created["classes"]) == ("ready", [])
    assert api.get("/select")["reason"] == "Documents left to offer: 0."
    assert api.get("/predict")["items"] == []
    assert api.post("/predict", {"text": "hi"}, propagate=True)["items"] == [
        {"id": None, "label": None, "probabilities": {}, "words": None}
        | {"confidence": None, "abstained": False, "unfamiliar": None}
    ]
    assert not api.post("/corpora/c/rounds")["ended"]


def test_counts(api):
    api.register(ROWS, labelled=4)
    api.post("/corpora/c/documents", {"documents": [{"text": "test", "selectable": False}]})
    api.label("d9", None, skip=True)
    api.post("/corpora/c/words", {"words": [{"word": "goal", "label": "sport"}]})
    counts = {"documents": 21, "selectable": 20, "labelled": 4, "skipped": 1, "words": 1}
    assert counts.items() <= api.get("/corpora/c")["counts"].items()


def test_registering_again_is_harmless_and_other_content_is_a_conflict(api):
    body = {"name": "c", "documents": ROWS}
    api.call("POST", "/corpora", body, status=[201])
    api.label("d0", "food")
    before = api.everything()
    assert api.call("POST", "/corpora", body, status=[200])["upload"] is None
    assert "other content" in api.refusal(409, "POST", "/corpora", body | {"documents": ROWS[:3]})
    assert api.everything() == before


def test_a_refused_registration_leaves_no_key(api, database):
    body = {"name": "c", "classes": ["sport"], "documents": ROWS}
    assert "documents[1]: 'food' is not a class" in api.refusal(422, "POST", "/corpora", body)
    assert database.keys() == []


def test_deleting_leaves_no_key(api, database):
    api.register(ROWS, labelled=6)
    api.post("/corpora/c/words", {"words": [{"word": "goal", "label": "sport"}]})
    api.post("/corpora/c/rounds")
    api.call("DELETE", "/corpora/c")
    assert database.keys() == []
    assert "no corpus 'c'" in api.refusal(404, "GET", "/corpora/c")


def test_a_name_used_again_is_a_new_corpus_to_every_replica(api, replica):
    other = replica()
    api.register(ROWS, labelled=6)
    assert other.probabilities("goal")["sport"] > 0.5
    api.call("DELETE", "/corpora/c")
    api.register([row | {"label": ROWS[i + 1]["label"]} for i, row in enumerate(ROWS[:-1])], 6)
    assert other.probabilities("goal")["sport"] < 0.5


def test_corpora_are_listed_by_name_in_pages(api):
    for name in "cab":
        api.post("/corpora", {"name": name})
    assert [corpus["name"] for corpus in api.every("/corpora", limit=2)] == ["a", "b", "c"]


def test_the_default_corpus(api, replica):
    assert "no corpus yet" in api.refusal(404, "GET", "/select")
    api.register(ROWS, name="one")
    assert api.get("/select")["corpus"] == "one"
    api.register(ROWS, name="two")
    assert "'one', 'two'" in api.refusal(422, "GET", "/select")
    assert api.get("/predict", corpus="one")["corpus"] == "one"
    assert replica(default_corpus="two").get("/select")["corpus"] == "two"


def test_classes_come_from_labels_unless_declared(api):
    api.register(ROWS)
    for id_, typed in [("d0", "Positive"), ("d1", " positive\u00a0"), ("d2", 0), ("d3", True)]:
        api.label(id_, typed)
    assert api.get("/corpora/c")["classes"] == ["Positive", "0", "true"]

    api.register(ROWS, name="declared", classes=["positive", "negative"])
    api.label("d0", "Positive ", "declared")
    assert api.every("/corpora/declared/labels")[0]["label"] == "positive"
    body = {"labels": [{"id": "d1", "label": "postive"}]}
    detail = api.refusal(422, "POST", "/corpora/declared/labels", body)
    assert "'postive' is not a class" in detail
    assert "'positive', 'negative'" in detail


def test_labels_survive_classes_being_added_and_reordered(api):
    api.register(ROWS, labelled=8)
    api.post("/corpora/c/rounds")
    labels = api.every("/corpora/c/labels")
    api.call("PATCH", "/corpora/c", {"classes": ["new", "food", "sport"]})
    assert api.every("/corpora/c/labels") == labels
    for propagate in False, True:
        found = api.probabilities("goal team", propagate=propagate)
        assert list(found) == ["new", "food", "sport"]
        assert max(found, key=found.get) == "sport"


def test_a_class_can_be_dropped_only_while_nothing_uses_it(api):
    api.register(ROWS, labelled=2)
    api.label("d5", "typo")
    api.post("/corpora/c/words", {"words": [{"word": "w", "label": "other"}]})
    change = {"classes": ["sport", "food"]}
    assert "'typo', 'other'" in api.refusal(409, "PATCH", "/corpora/c", change)
    api.label("d5", "food")
    api.post("/corpora/c/words/delete", {"words": ["w"]})
    assert api.call("PATCH", "/corpora/c", change)["classes"] == ["sport", "food"]


@pytest.mark.parametrize(
    "change",
    [
        {"min_frequency": 5},
        {"bigrams": False},
        {"stop_words": False},
        {"negation": False},
        {"edge_weight": "idf"},
        {"c": 3},
        {"alpha": 0.3},
        {"mu": 9},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_setting_takes_effect(api, change):
    rows = [*ROWS, {"id": "x", "text": "not the goal"}, {"id": "y", "text": "the soup"}]
    api.register(rows, labelled=6, preset="paper")

    def answers():
        return api.get("/select", strategy="bng")["items"], api.every("/predict", propagate=True)

    before = answers()
    assert (
        change.items() <= api.call("PATCH", "/corpora/c", {"settings": change})["settings"].items()
    )
    assert answers() != before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "a/b"}, "name: Use up to 64"),
        ({"name": "a\n"}, "name: Use up to 64"),
        ({"classes": ["Pos", "pos "]}, "'Pos', 'pos' are one class"),
        ({"classes": [" "]}, "classes[0]: Must not be blank"),
        ({"preset": "best"}, "preset: Must be one of"),
        ({"settings": {"alpha": 1}}, "settings.alpha: Must be from 0 to 0.99"),
        ({"settings": {"c": "nan"}}, "settings.c"),
        ({"settings": {"aplha": 0.5}}, "settings.aplha: Unknown field"),
        ({"lexicon": "vader", "classes": ["yes", "no"]}, "Say which of 'yes', 'no'"),
        ({"polarity": {"positive": "a", "negative": "b"}}, 'Add "lexicon"'),
        ({"lexicon": "vader", "polarity": {"positive": "a", "negative": "A"}}, "must differ"),
    ],
)
def test_bad_options_are_named(api, options, cause):
    assert cause in api.refusal(422, "POST", "/corpora", {"name": "c"} | options)
    assert api.get("/corpora")["items"] == []


def test_the_list_of_classes_opens_and_closes(api):
    documents = [{"id": "d", "text": "mug", "label": "new"}]
    corpus = api.register(documents, labelled=1, classes=["old"], open_classes=True)
    assert (corpus["classes"], corpus["open_classes"]) == (["old", "new"], True)

    assert api.patch(open_classes=False)["open_classes"] is False
    third = {"labels": [{"id": "d", "label": "third"}]}
    assert "'third' is not a class" in api.refusal(422, "POST", "/corpora/c/labels", third)
    assert api.patch(open_classes=True)["open_classes"] is True
    api.post("/corpora/c/labels", third)

    assert api.patch(classes=["third", "new"], open_classes=True)["open_classes"] is True
    assert api.patch(classes=["new", "third"])["open_classes"] is False


def test_an_empty_list_of_classes_cannot_be_closed(api):
    assert "no classes" in api.refusal(
        422, "POST", "/corpora", {"name": "c", "open_classes": False}
    )
    api.register([])
    assert "no classes" in api.refusal(422, "PATCH", "/corpora/c", {"open_classes": False})
