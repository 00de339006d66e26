"""The status page in each state. tests/slow/test_browser.py looks at it in a browser."""

import html
import json
import re
import subprocess

import pytest

from nextlabel.api.status import filters
from nextlabel.api.status.chart import Axis, Scale
from nextlabel.learning.quality.evaluation import Interval
from nextlabel.loop import access
from tests.support import screening, texts

ANCHORS = {"x": "middle", "y": "end"}
AWKWARD = """<b>it's "其他" $(echo x) `echo y` \\ &amp;"""


def page(api, **params):
    return api.download("/", **params).decode()


def plain(markup):
    """As it reads."""
    return " ".join(
        html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", "", markup, flags=re.S)).split()
    )


def tiles(markup):
    """Each tile's text by its title, in order. The last is the advice."""
    found = re.findall(r'<h2>([^<]*)</h2>\s*(<p class="figure.*?)</section>', markup, re.S)
    return {title: plain(body) for title, body in found}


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


def test_it_says_what_to_do_next(api, replica):
    assert "No corpus yet" in page(api)
    api.register([])
    assert "No documents yet" in page(api)
    api.post("/corpora/c/documents", {"documents": texts.unlabelled(texts.documents(9))})
    assert "No labels yet" in page(api)
    api.post("/corpora/c/documents", {"documents": texts.documents(12)})
    assert "earlier models" in page(api)
    assert "Waiting for a job worker" in page(
        replica(background_size=0), corpus=api.register(texts.documents(5), name="d")["name"]
    )


def test_it_shows_how_to_move_a_models_labels(api):
    api.register(rows := texts.unlabelled(texts.documents(9)))
    name = "<gpt's>"
    labels = [{"id": row["id"], "label": "sport", "annotator": name} for row in rows]
    api.post("/corpora/c/labels", {"labels": labels})
    path, body = re.search(r"curl \S+(/corpora\S+) -d '([^'<]+)'</pre>", page(api)).groups()
    assert api.post(path, json.loads(body))["moved"] == 9
    assert "from-annotator" not in page(api)


def test_a_multi_label_conflict_is_shown(api):
    api.register(texts.tagged(30), labelled=20, multi_label=True)
    api.post("/corpora/c/labels", {"labels": [{"id": "d1", "labels": [], "annotator": "a"}]})
    assert "no class" in page(api)


def test_it_needs_a_key_and_shows_only_that_keys_corpora(api, service):
    for name in "mine", "theirs":
        api.register([], name=name)
    reader = api.using(access.create_key(service, "reader", "read-only", ["mine"]))
    api.refusal(401, "GET", "/")
    reader.refusal(403, "GET", "/", corpus="theirs")
    assert ("mine" in page(reader), "theirs" in page(reader)) == (True, False)


@pytest.mark.parametrize(
    ("goal", "aim", "unknown"),
    [
        ({"kind": "classify"}, "Classify new texts", "Accuracy on new texts"),
        (
            {"kind": "detect", "class": AWKWARD},
            "Detect '{}' with the best F1",
            "Precision and recall",
        ),
        (
            {"kind": "detect", "class": AWKWARD, "precision": 0.995},
            "Detect '{}' with a precision of 99.5%",
            "Precision and recall",
        ),
        ({"kind": "find", "class": AWKWARD}, "Find 95% of '{}'", "Recall is at least"),
        ({"kind": "complete"}, "Label every document, and get 95% right", "Corpus accuracy"),
    ],
)
def test_each_goal_is_named_and_says_why_it_has_no_figure_yet(api, goal, aim, unknown):
    api.register([], classes=[AWKWARD, "food"], goal=goal)
    assert aim.format(AWKWARD) in plain(page(api))

    rows = texts.documents(40)
    api.post("/corpora/c/documents", {"documents": texts.unlabelled(rows)})
    for labels in [], [("d0", AWKWARD), ("d1", "food")]:
        for id_, label in labels:
            api.label(id_, label)
        markup, progress = page(api), api.get("/corpora/c/progress")
        reason = " ".join(progress["goal"].get("reason", progress["reason"]).split())
        assert tiles(markup)[unknown] == f"Not yet known {reason}"
        assert tiles(markup)["Can we stop?"].startswith("Too early")
        assert ("No labels yet" in markup) == (not labels)
        assert "share of the corpus is not known" in markup
        assert "Share of the corpus" not in markup
        assert "<b>it" not in markup


def test_classify_shows_the_baseline_and_true_shares(api):
    rows = texts.documents(400, topics=4)
    api.register(rows, labelled=8, settings={"audit_share": 0.3})
    screening.screen(api, rows, 220)
    markup, progress = page(api), api.get("/corpora/c/progress")
    shown = tiles(markup)
    assert list(shown) == ["Labelled", "Accuracy on new texts", "Baseline", "Can we stop?"]
    assert shown["Baseline"].startswith(f"{progress['baseline']:.0%}")
    assert shown["Can we stop?"].startswith("Yes")
    assert drawn(markup, "level")[1] == near(100 * progress["baseline"])
    for each in progress["classes"]:
        share = Interval(**each["share"])
        assert f"{each['name']} {filters.estimate(share)} ({filters.span(share)})" in plain(markup)


def test_detect_shows_its_rates_and_marks_the_threshold(api):
    rows = texts.blurred(900)
    api.register(rows, labelled=8, goal={"kind": "detect", "class": "food", "precision": 0.8})
    screening.screen(api, rows, 100)
    more = api.get("/corpora/c/progress")["goal"]["more_labels"]
    assert f"about {more:,} more labels" in tiles(page(api))["Precision certified?"]

    screening.screen(api, rows, 200)
    api.patch(goal={"kind": "detect", "class": "food", "precision": 0.5})
    markup, goal = page(api), api.get("/corpora/c/progress")["goal"]
    shown = tiles(markup)
    assert list(shown)[:4] == ["Precision", "Recall", "Threshold", "Precision certified?"]
    assert shown["Precision certified?"].startswith("Yes")
    assert float(shown["Threshold"].split()[0]) == pytest.approx(goal["threshold"], rel=1e-3)
    precision, recall = Interval(**goal["precision"]), Interval(**goal["recall"])
    assert filters.span(precision) in shown["Precision"]
    assert filters.span(recall) in shown["Recall"]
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
    assert tiles(markup)["Can we stop?"].startswith("Keep going")
    assert "<blockquote" not in markup

    progress = screening.until_stop(api, rows, 40)
    markup, goal = page(api), progress["goal"]
    shown = [text.split()[0] for text in tiles(markup).values()]
    assert shown == ["30", str(goal["read"]), filters.at_least(goal["recall"]["low"]), "Yes"]
    assert drawn(markup, "marker") == (near(goal["read"]), near(30))
    assert (
        plain(re.search("<blockquote.*</blockquote>", markup)[0]) == progress["stopping"]["reason"]
    )
    assert not re.search("accuracy|audit|held-out", plain(markup), re.I)

    api.post("/corpora/c/labels", {"labels": texts.labels(rows)})
    markup = page(api)
    assert "Every document that can be offered" in tiles(markup)["Can we stop?"]
    assert "<blockquote" not in markup


def test_complete_shows_who_labels_what_and_a_forecast(api):
    rows = texts.blurred(400)
    api.register(rows, labelled=8, goal={"kind": "complete", "accuracy": 0.99})
    screening.screen(api, rows, 142)
    markup, goal = page(api), api.get("/corpora/c/progress")["goal"]
    shown, accuracy = tiles(markup), Interval(**goal["accuracy"])
    assert filters.span(accuracy) in shown["Corpus accuracy"]
    assert (shown["By people"][:3], shown["By the model"][:3]) == ("150", "250")
    assert f"about {goal['more_labels']} more labels" in shown["Accuracy confirmed?"]
    assert "Forecast, not measured" in markup
    assert drawn(markup, "marker") == (near(150), near(100 * accuracy.estimate))
    assert drawn(markup, "level")[1] == near(99)
    assert "new texts" not in plain(markup)

    api.post("/corpora/c/labels", {"labels": texts.labels(rows)})
    markup = page(api)
    shown = [text.split()[0] for text in tiles(markup).values()]
    assert shown == ["100.0%", "400", "0", "Yes", "Yes"]
    assert "Forecast" not in markup
    assert "sport 25.0% 100" in plain(markup)


def test_the_command_for_a_suggested_goal_works_in_a_shell(serve):
    api = serve().api
    rows = texts.documents(600)
    api.register(rows, labelled=20)
    for _ in range(2):
        chosen = api.selected(n=100, strategy="relevant", target="food")
        screening.post(api, [row for row in rows if row["id"] in chosen])
    api.patch(rename={"food": AWKWARD})
    command = plain(re.search("<pre[^>]*>curl -X PATCH.*</pre>", page(api))[0])
    subprocess.run(["sh", "-c", command], check=True, capture_output=True, timeout=60)
    assert api.get("/corpora/c")["goal"] == {"kind": "find", "class": AWKWARD, "recall": 0.95}
    assert "curl -X PATCH" not in page(api)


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
