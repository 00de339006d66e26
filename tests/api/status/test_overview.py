"""The front page under each goal. tests/slow/test_browser.py looks at it in a browser."""

import re

import pytest

from nextlabel.api.status import filters, tables
from nextlabel.api.status.chart import Axis, Scale
from nextlabel.learning.quality.evaluation import Interval
from tests.support import pages, screening, texts
from tests.support.pages import AWKWARD, cards, plain, shown, tiles

ANCHORS = {"x": "middle", "y": "end"}


def drawn(markup, part):
    """The x and y of the chart's `level` or `marker`, read off its axes. A level's x is None."""
    shape = re.search(rf'<(?:line|circle) class="{part}"[^>]*%"', markup)[0]

    def read(axis, attribute):
        if not (place := re.search(rf' {attribute}="([\d.]+)%"', shape)):
            return None
        ticks = re.findall(rf'<text[^>]* {axis}="([\d.]+)%"[^>]*{ANCHORS[axis]}">([\d,]+)', markup)
        (start, low), *_, (end, high) = [(float(at), int(n.replace(",", ""))) for at, n in ticks]
        return low + (high - low) * (float(place[1]) - start) / (end - start)

    return read("x", "cx"), read("y", "(?:cy|y1)")


def near(value):
    return pytest.approx(value, abs=0.05)


def page(api):
    """Each must explain every heading of its tiles and tables, and show no API's notation."""
    markup = pages.get(api)
    for card in cards(markup).values():
        headings = re.findall(r'<th scope="col">([^<]+)</th>|class="tile">\s*<h3>([^<]+)', card)
        explained = re.findall("<dt>([^<]+)</dt>", card)
        obvious = {"Class", "Name", "Mistake", "People say"}
        assert {"".join(each) for each in headings} - obvious <= set(explained)
    prose = plain(re.sub("<pre.*?</pre>|<bdi>.*?</bdi>", "", markup, flags=re.S))
    assert not re.search(
        r"[`{]|PATCH|POST|\bNone\b|(?<![\d,.])\b1 (more )?(doc|lab|class)\w*s\b", prose
    )
    assert " title=" not in markup
    return markup


@pytest.mark.parametrize(
    ("goal", "aim", "unknown"),
    [
        ({"kind": "classify"}, "a classifier for new texts", "Accuracy"),
        ({"kind": "detect", "class": AWKWARD}, "‘{}’ in new texts, with the best F1", "Precision"),
        (
            {"kind": "detect", "class": AWKWARD, "precision": 0.995},
            "detect ‘{}’ in new texts, with a precision of 99.5%",
            "Recall",
        ),
        ({"kind": "find", "class": AWKWARD}, "find 95% of the documents of ‘{}’", "Share found"),
        ({"kind": "complete"}, "every document, with 95% of them right", "Corpus accuracy"),
    ],
)
def test_each_goal_is_named_and_has_no_figure_from_a_few_labels(api, goal, aim, unknown):
    api.register([], classes=[AWKWARD, "food"], goal=goal)
    assert aim.format(AWKWARD) in plain(page(api))

    api.post("/corpora/c/documents", {"documents": texts.unlabelled(texts.documents(40))})
    for id_, label in ("d0", AWKWARD), ("d1", "food"):
        api.label(id_, label)
        markup = page(api)
        assert tiles(markup)[unknown].startswith("Not yet known")
        assert tiles(markup)["Can we stop?"].startswith("Too early")
        assert "Label the next batch" in pages.steps(markup)
        assert "%" not in shown(cards(markup)["Classes"])
        assert "<svg" not in markup
        assert "<b>it" not in markup


def test_a_small_corpus_is_not_asked_for_more_labels_than_it_has_documents(api):
    api.register(texts.documents(1))
    assert tiles(page(api))["Labelled"] == "0 of 1 document"
    api.post("/corpora/c/documents", {"documents": texts.unlabelled(texts.documents(100))})
    assert "Label its 100 remaining documents" in tiles(page(api))["Can we stop?"]


def test_classify_shows_the_baseline_true_shares_and_a_confusion_table(api):
    rows = texts.documents(400, topics=4)
    api.register(rows, labelled=8, settings={"audit_share": 0.3})
    screening.screen(api, rows, 220)
    markup, progress = page(api), api.get("/corpora/c/progress")
    found = tiles(markup)
    assert list(found) == ["Can we stop?", "Labelled", "Accuracy", "Baseline"]
    assert found["Can we stop?"].startswith("Yes")
    assert found["Labelled"].startswith(f"228 of 400 documents {progress['audit']} of them")
    assert found["Baseline"].startswith(f"{progress['baseline']:.0%}")
    assert drawn(markup, "level")[1] == near(100 * progress["baseline"])
    shares = {row[0]: row[2] for row in pages.rows(cards(markup)["Classes"])}
    for each in progress["classes"]:
        share = Interval(**each["share"])
        assert shares[each["name"]] == f"{filters.estimate(share)} {filters.short_span(share)}"
    matrix = pages.rows(cards(markup)["What the model mixes up"])
    assert [row[1 + at].split()[0] for at, row in enumerate(matrix)] == ["100%"] * 4


def test_a_model_that_has_settled_is_still_to_be_measured(api):
    api.register(texts.documents(600), labelled=240)
    markup = page(api)
    assert tiles(markup)["Can we stop?"].startswith("Yes")
    assert tiles(markup)["Accuracy"] == "Not yet known It needs 20 held-out labels, and has 0."
    assert "Label a few more batches, to measure the model" in pages.steps(markup)


def test_a_class_with_few_held_out_labels_has_counts_and_no_rates(api):
    rows = [row | {"selectable": at < 30} for at, row in enumerate(texts.documents(60))]
    rows[30]["label"] = rows[32]["label"] = "rare"  # texts about sport
    api.register(rows, labelled=60)
    found = cards(page(api))
    rates = {row[0]: row[-3:-1] for row in pages.rows(found["Classes"])}
    assert (rates["rare"], rates["food"]) == (["–", "–"], ["100% 81–100%"] * 2)
    assert "leave out the test set's 30 labels" in plain(found["Classes"])
    assert pages.rows(found["What the model mixes up"])[2] == [
        "3 rare 2 labels",
        "2 of 2",
        "0",
        "0",
    ]


def test_many_classes_get_a_short_list_and_a_page_of_their_own(api):
    rows = [row | {"selectable": at < 300} for at, row in enumerate(texts.many_classes(440, 110))]
    rows[330]["label"] = "c1"  # these two have the word of c0
    rows.append(rows[0] | {"id": "again", "text": rows[0]["text"] + " again", "label": "c1"})
    rows[-1]["selectable"] = False
    api.register(rows, labelled=441)
    found = cards(page(api))
    assert len(pages.rows(found["Classes"])) == 8
    assert pages.rows(found["What the model mixes up"]) == [["c1 taken for c0", "2 of 3"]]
    assert pages.address(found["Classes"], "See all 110") == "./status/classes?corpus=c"
    listed = [pages.rows(pages.get(api, "/status/classes", page=number)) for number in (1, 2)]
    assert [len(each) for each in listed] == [100, 10]
    assert len({row[0] for each in listed for row in each}) == 110


def test_a_poor_annotator_is_marked_and_the_totals_are_reconciled(api):
    rows = texts.documents(80)
    api.register(rows)
    careless = [row | {"label": "food"} for row in rows]
    for name, given in ("ann", rows), ("bob", rows), ("cyd", careless), ("dee", rows[:2]):
        screening.post(api, given, annotator=name)
    card = cards(page(api))["Annotators"]
    listed = pages.rows(card)
    assert [row[0] for row in listed] == ["cyd Less reliable", "ann", "bob", "dee"]
    assert listed[3][-3:] == ["2", "–", "–"]
    assert "242 labels of 80 documents, since 162 are second opinions" in plain(card)


def test_nobody_is_marked_whom_the_intervals_do_not_set_apart():
    good, vague = Interval(0.98, 0.97, 0.99), Interval(0.8, 0.6, 0.95)
    poor, fine = Interval(0.6, 0.5, 0.7), Interval(0.94, 0.92, 0.96)
    assert tables.is_poor(poor, [poor, good])
    assert not tables.is_poor(poor, [poor, vague])
    assert not tables.is_poor(poor, [poor, good, vague, vague])
    assert not tables.is_poor(fine, [fine, good])


def test_detect_shows_its_rates_and_marks_the_threshold(api):
    rows = texts.blurred(900)
    api.register(rows, labelled=8, goal={"kind": "detect", "class": "food", "precision": 0.8})
    screening.screen(api, rows, 200)
    more = api.get("/corpora/c/progress")["goal"]["more_labels"]
    assert f"about {more:,} more labels" in tiles(page(api))["Can we stop?"]

    screening.screen(api, rows, 100)
    api.patch(goal={"kind": "detect", "class": "food", "precision": 0.5})
    markup, goal = page(api), api.get("/corpora/c/progress")["goal"]
    found = tiles(markup)
    assert list(found)[2:] == ["Precision", "Recall", "Threshold"]
    assert "is confirmed" in found["Threshold"]
    assert float(found["Threshold"].split()[0]) == pytest.approx(goal["threshold"], rel=1e-2)
    precision, recall = Interval(**goal["precision"]), Interval(**goal["recall"])
    assert filters.span(precision) in found["Precision"]
    assert filters.span(recall) in found["Recall"]
    assert drawn(markup, "marker") == (near(100 * recall.estimate), near(100 * precision.estimate))
    assert drawn(markup, "level")[1] == near(50)

    api.patch(goal={"kind": "detect", "class": "food"})
    markup = page(api)
    assert "F1" in tiles(markup)
    assert 'class="level"' not in markup


def test_find_ends_in_a_sentence_to_copy_and_asks_for_no_audit(api):
    rows = [row for at, row in enumerate(texts.documents(400)) if at < 60 or at % 2]
    api.register(rows, labelled=2, goal={"kind": "find", "class": "sport"})
    screening.screen(api, rows, 20)
    markup = page(api)
    assert tiles(markup)["Can we stop?"].startswith("Not yet")
    assert "<blockquote" not in markup

    progress = screening.until_stop(api, rows, 40)
    markup, goal = page(api), progress["goal"]
    figures = [text.removeprefix("≥ ").split()[0] for text in tiles(markup).values()]
    assert figures == ["Yes", "30", str(goal["read"]), filters.at_least(goal["recall"]["low"])]
    assert drawn(markup, "marker") == (near(goal["read"]), near(30))
    statement = re.search("<blockquote.*</blockquote>", markup)[0]
    assert plain(statement) == progress["stopping"]["reason"]

    api.answer(*texts.labels(rows[:30]))
    api.post("/corpora/c/labels", {"labels": texts.labels(rows)})
    markup = page(api)
    assert "Every document that can be offered" in tiles(markup)["Can we stop?"]
    assert "<blockquote" not in markup
    assert not re.search("accuracy|audit|held-out", shown(cards(markup)["Teachers"]), re.I)


def test_complete_shows_who_labels_what_and_a_forecast(api):
    rows = texts.blurred(400)
    api.register(rows, labelled=8, goal={"kind": "complete", "accuracy": 0.99})
    screening.screen(api, rows, 142)
    markup, goal = page(api), api.get("/corpora/c/progress")["goal"]
    found, accuracy = tiles(markup), Interval(**goal["accuracy"])
    assert filters.span(accuracy) in found["Corpus accuracy"]
    assert (found["By people"][:3], found["By the model"][:3]) == ("150", "250")
    assert f"about {goal['more_labels']} more labels" in found["Can we stop?"]
    assert "Forecast, not measured" in markup
    assert drawn(markup, "marker") == (near(150), near(100 * accuracy.estimate))
    assert drawn(markup, "level")[1] == near(99)

    api.post("/corpora/c/labels", {"labels": texts.labels(rows)})
    markup = page(api)
    assert [text.split()[0] for text in tiles(markup).values()] == ["Yes", "100.0%", "400", "0"]
    assert "Forecast" not in markup
    assert "sport 100 25.0%" in plain(markup)


def test_code_in_a_message_is_set_as_code_and_a_users_backticks_are_not():
    message = f"The corpus's `goal` is not {AWKWARD!r}."
    assert pages.text(filters.prose(message)) == f"The corpus's goal is not ‘{AWKWARD}’."
    assert re.findall("<code>(.*?)</code>", filters.prose(message)) == ["goal"]


def test_a_name_can_wrap_after_a_separator_and_a_number_cannot():
    parts = filters.breakable("card_not/found.v2 3.16").split("<wbr>")
    assert parts == ["card_", "not/", "found.", "v2 3.16"]


def test_rounding_never_narrows_an_interval_or_raises_a_bound():
    assert filters.span(Interval(0.93, 0.896, 0.961)) == "89% to 97%"
    assert filters.span(Interval(0.4, 0.29, 0.56)) == "29% to 56%"
    assert filters.span(Interval(0.004, 0.0019, 0.0081)) == "0.1% to 0.9%"
    assert (filters.at_least(0.9499), filters.at_least(0.95)) == ("94.9%", "95%")


@pytest.mark.parametrize(
    ("is_share", "values", "ticks"),
    [
        (False, [0, 0], "0 1"),
        (False, [480, 2900], "0 1,000 2,000 3,000"),
        (True, [1, 1], "99% 100%"),
        (True, [0.02, 0.97], "0% 20% 40% 60% 80% 100%"),
    ],
)
def test_an_axis_has_a_few_round_ticks(is_share, values, ticks):
    assert list(Scale.of(Axis("", is_share), values).ticks) == ticks.split()
