"""The loop on public corpora, over HTTP. docs/benchmarks/README.md gives their sources."""

import pytest

from tests.support import calibration, screening, texts


def test_mr(serve, corpora_folder):
    rows = texts.read_corpus(corpora_folder, "mr")
    api = serve().api
    api.register(rows, preset="paper", classes=["positive", "negative"], lexicon="vader")
    api.post("/corpora/c/labels", {"labels": texts.labels(rows[:1000])})

    batch = api.get("/select", strategy="bng", n=250)
    assert batch["strategy"] == "bng"
    assert len({item["id"] for item in batch["items"]} - {row["id"] for row in rows[:1000]}) == 250

    def accuracy(propagate):
        pairs = zip(api.every("/predict", 10_000, propagate=propagate), rows, strict=True)
        return sum(item["label"] == row["label"] for item, row in list(pairs)[1000:]) / 9662

    assert accuracy(True) > accuracy(False) > 0.65


@pytest.mark.parametrize("name", ["subj", "amazon_kitchen", "banking77"])
def test_confidence_is_calibrated_after_500_chosen_labels(corpora_folder, serve, name):
    rows = texts.read_corpus(corpora_folder, name)
    new, pool = rows[:1500], rows[1500:5500]
    api = serve().api
    calibration.label_chosen(api, pool, batch=25, rounds=20)

    items = calibration.predicted(api, new)
    assert calibration.error(items, new) < 0.05
    assert 0.002 < sum(item["unfamiliar"] for item in items) / len(new) < 0.025
    # With propagation, the confidence in new texts of `banking77` is about 6 points too low.
    assert calibration.error(calibration.predicted(api, new, propagate=True), new) < 0.07


def test_a_review_is_not_stopped_where_its_finds_dry_up(serve, corpora_folder):
    """Cohen et al. (2006). A quarter of the 51 papers come after a long run of almost none."""
    rows = texts.read_corpus(corpora_folder, "screening_ppi")
    api = serve().api
    classes = ["excluded", "included"]
    api.register(rows, classes=classes, goal={"kind": "find", "class": "included"})
    screening.post(api, [next(row for row in rows if row["label"] == name) for name in classes])
    goal = screening.until_stop(api, rows, 100)["goal"]
    assert goal["found"] >= 0.95 * 51
    assert goal["unread"] > 0.15 * len(rows)


def test_a_rare_class_is_caught_and_measured_under_detect(serve, corpora_folder):
    """With 8% of the texts offensive, the likeliest class catches one in twenty of them."""
    rows = texts.read_corpus(corpora_folder, "offensive")
    common = [row for row in rows if row["label"] != "offensive"]
    rare = [row for row in rows if row["label"] == "offensive"]
    pool = sorted(common[:4600] + rare[:400], key=lambda row: row["text"])
    api = serve().api
    api.register(
        pool,
        goal={"kind": "detect", "class": "offensive"},
        classes=[common[0]["label"], "offensive"],
    )
    api.work(pool, *[100] * 6)
    found = api.get("/corpora/c/progress")
    recall = (
        sum(item["label"] == "offensive" for item in calibration.predicted(api, rare[400:1400]))
        / 1000
    )
    assert recall > 0.15
    assert found["goal"]["recall"]["estimate"] == pytest.approx(recall, abs=0.25)
    assert found["goal"]["precision"]["low"] > 0.08
    assert found["stopping"]["advice"] != "stop"
