"""Reports whose costly fits leave out the newest few labels."""

import numpy as np
import pytest

from nextlabel.learning import Model
from nextlabel.loop.reports import checkpoints
from tests.support import pages, texts

PROGRESS, REVIEW, LABELS = (f"/corpora/c/{part}" for part in ("progress", "review", "labels"))
ROWS = texts.rare(900, share=0.5, hint=0.4)
TRUTH = {row["id"]: row["label"] for row in ROWS}
COUNTS = "version", "labels", "audit", "filtered_audit", "test", "documents"
N, STEP = 256, 8  # the labels of `project`, and how many more make a checkpoint
NEVER_STOP = {"min_gain": 0}


@pytest.fixture
def project(api, monkeypatch):
    """At a checkpoint, with an audit. Fits to half the usual number of labels are quicker."""
    monkeypatch.setattr(checkpoints, "FEWEST_LABELS", N // 2)
    api.register(ROWS, labelled=16, settings={"audit_share": 0.25})
    api.work(ROWS, 120, 120)
    return api


@pytest.fixture
def fits(monkeypatch):
    """The number of labels in each fit so far."""
    sizes = []
    fit = Model.fit.__func__

    def counting(cls, index, recipe, labels, *args, **kwargs):
        sizes.append(len(labels.rows))
        return fit(cls, index, recipe, labels, *args, **kwargs)

    monkeypatch.setattr(Model, "fit", classmethod(counting))
    return sizes


def forget_reports(database):
    database.delete(*database.keys("nextlabel:*:derived:*"))


def estimates(report):
    """All but the counts."""
    classes = [each | {"labels": 0, "held_out": 0} for each in report["classes"]]
    return report | dict.fromkeys([*COUNTS, "lag"]) | {"classes": classes}


def counts(report):
    of_classes = [(each["labels"], each["held_out"]) for each in report["classes"]]
    return [report[name] for name in COUNTS], of_classes


def other(label):
    return "rare" if label == "common" else "common"


def suspects(api):
    return [item["id"] for item in api.every(REVIEW, min_chance=0, kind="suspect")]


def test_a_small_project_never_lags_and_a_large_one_by_under_a_thirty_second():
    left_out = {n: n - checkpoints.included(np.arange(n)).sum() for n in range(5000)}
    assert not any(left_out[n] for n in range(checkpoints.FEWEST_LABELS + 1))
    assert all(32 * left_out[n] < n for n in range(1, 5000))
    assert [left_out[n] for n in (527, 528, 1023, 1024, 1055, 1056)] == [15, 0, 15, 0, 31, 0]


def test_a_checkpoint_takes_in_the_whole_request_that_reached_it():
    times = np.repeat([3.0, 1.0, 2.0], [2, 1020, 10])
    assert checkpoints.included(times).tolist() == [False] * 2 + [True] * 1030


@pytest.mark.parametrize("propagate", [False, True])
def test_estimates_are_those_of_the_checkpoint_and_counts_are_current(project, fits, propagate):
    asked = NEVER_STOP | {"propagate": propagate}
    then = project.get(PROGRESS, fresh=True, **asked)
    assert then == project.get(PROGRESS, **asked)
    assert then["lag"] is None

    newer = project.work(ROWS, 3, 4)
    assert "audit" in [item["purpose"] for item in newer]
    fits.clear()
    lagging = project.get(PROGRESS, **asked)
    assert len(fits) <= 2  # the current model, with the audit and without
    assert (lagging["lag"]["labels"], lagging["lag"]["left_out"]) == (N, 7)
    assert estimates(lagging) == estimates(then)

    fresh = project.get(PROGRESS, fresh=True, **asked)
    assert fresh["lag"] is None
    assert counts(lagging) == counts(fresh) != counts(then)
    assert estimates(fresh) != estimates(then)

    project.work(ROWS, 1)
    caught_up = project.get(PROGRESS, **asked)
    assert (caught_up["lag"], caught_up["curve"][-1]["labels"]) == (None, N + STEP)


@pytest.mark.parametrize("has_teacher", [False, True])
def test_replicas_with_different_histories_agree(project, replica, database, has_teacher):
    def reports(api):
        page = pages.plain(pages.get(api))
        return api.get(PROGRESS, **NEVER_STOP), api.get(REVIEW, min_chance=0), page

    if has_teacher:
        project.answer(*texts.labels(ROWS[::2]))
    project.work(ROWS, STEP)
    reports(project)
    for _ in range(3):
        project.work(ROWS, 1)
        all_along = reports(project)
    assert all_along[0]["lag"]
    assert all_along[1]["lag"]

    assert reports(replica()) == all_along
    forget_reports(database)
    assert reports(replica()) == all_along


EDITS = {
    "a deleted label": lambda api: api.post(f"{LABELS}/delete", {"ids": ["d0"]}),
    "a corrected label": lambda api: api.label("d0", other(TRUTH["d0"])),
    "a decision": lambda api: api.label("d0", other(TRUTH["d0"]), final=True),
    "a deleted document": lambda api: api.post("/corpora/c/documents/delete", {"ids": ["d0"]}),
    "a setting": lambda api: api.patch(settings={"c": 0.5}),
    "a class": lambda api: api.patch(classes=["common", "rare", "new"]),
    "a word": lambda api: api.post(
        "/corpora/c/words", {"words": [{"word": "w1", "label": "rare"}]}
    ),
    "an answer": lambda api: api.answer(*texts.labels(ROWS[500:])),
}


@pytest.mark.parametrize("edit", EDITS)
def test_no_edit_is_hidden(project, replica, database, edit):
    project.work(ROWS, 1, 2)
    before = project.get(PROGRESS, **NEVER_STOP)
    EDITS[edit](project)
    after = project.get(PROGRESS, **NEVER_STOP)
    assert after["lag"]
    assert estimates(after) != estimates(before)
    forget_reports(database)
    assert replica().get(PROGRESS, **NEVER_STOP) == after


def test_advice_to_stop_is_from_every_label(project):
    lenient = {"min_gain": 1, "min_recall": 0}
    assert project.get(PROGRESS, **lenient)["stopping"]["advice"] == "stop"
    project.work(ROWS, 3)
    assert project.get(PROGRESS, **NEVER_STOP)["lag"]
    assert project.get(PROGRESS, **lenient) == project.get(PROGRESS, fresh=True, **lenient)


def test_other_goals_and_parts_never_lag(project):
    project.work(ROWS, 3)
    assert project.get(PROGRESS, q="orbit", **NEVER_STOP)["lag"] is None
    project.patch(goal={"kind": "complete"})
    report = project.get(PROGRESS)
    assert (report["lag"], report["goal"]["by_people"]) == (None, N + 3)


def test_the_last_label_of_a_corpus_ends_the_lag(api):
    rows = ROWS[:514]
    api.register(rows, labelled=512)
    api.label("d512", TRUTH["d512"])
    assert api.get(PROGRESS, **NEVER_STOP)["lag"]["left_out"] == 1
    api.label("d513", TRUTH["d513"])
    report = api.get(PROGRESS, **NEVER_STOP)
    assert (report["lag"], report["stopping"]["advice"]) == (None, "stop")


def test_each_label_counts_towards_a_first_estimate(api):
    api.register(ROWS, labelled=512, settings={"audit_share": 0.9})
    api.post("/corpora/c/documents", {"documents": [ROWS[0] | {"id": "t", "selectable": False}]})
    api.work(ROWS, 4)
    report = api.get(PROGRESS, **NEVER_STOP)
    assert report["audit"]
    assert f"there are {report['audit'] + 1}." in report["reason"]


def test_a_new_label_is_checked_at_once_and_leaves_the_list_when_settled(api, fits):
    rows = texts.documents(600)
    api.register(rows, labelled=512)
    assert api.get(REVIEW, min_chance=0)["items"] == []
    wrong = ["d512", "d514", "d516"]  # they are about sport
    for id_ in wrong:
        api.label(id_, "food")
    assert sorted(suspects(api)) == wrong

    fits.clear()
    api.label("d512", "sport")
    api.label("d514", "food", final=True)
    assert suspects(api) == ["d516"]
    api.post(f"{LABELS}/delete", {"ids": ["d516"]})
    api.label("d518", "food", annotator="a")
    api.label("d518", "sport", annotator="b")
    listed = api.get(REVIEW, min_chance=0)
    assert [(item["id"], item["kind"]) for item in listed["items"]] == [("d518", "conflict")]
    assert (listed["lag"]["labels"], listed["lag"]["left_out"]) == (512, 3)
    assert len(fits) <= 2  # the current model, for each of two lists


def test_an_older_label_leaves_the_list_when_settled(api, fits):
    rows = texts.documents(600)
    wrong = ["d0", "d2", "d4"]
    api.register([row | {"label": "food"} if row["id"] in wrong else row for row in rows], 520)
    api.label("d520", "sport")
    assert sorted(suspects(api)) == wrong

    fits.clear()
    api.label("d0", "food", final=True)
    assert sorted(suspects(api)) == ["d2", "d4"]
    assert len(fits) <= 1  # confirming a label changes no cross-check
    api.label("d2", "sport")
    assert suspects(api) == ["d4"]
    api.post(f"{LABELS}/delete", {"ids": ["d4"]})
    assert suspects(api) == []


def test_the_status_page_says_what_its_figures_are_of(project):
    assert "The estimates are of" not in pages.get(project)
    project.work(ROWS, 1)
    version = project.get("/corpora/c")["version"]
    note = f"of version {version} without its newest 1 label, and so of {N} labels"
    for path in "/", "/status/classes":
        page = pages.get(project, path)
        assert note in pages.shown(page)
        fresh = "/" + pages.address(page, "Use every label").lstrip("./")
        assert "The estimates are of" not in project.send("GET", fresh).text
    assert pages.tiles(pages.get(project))["Labelled"].startswith(f"{N + 1} ")


def test_words_that_come_during_a_report_are_in_the_next(project, replica, monkeypatch):
    words = [{"word": f"w{i}", "label": "rare"} for i in range(20)]
    rewind = checkpoints.Checkpoint.rewind

    def interrupted(checkpoint, current):
        replica().post("/corpora/c/words", {"words": words})
        return rewind(checkpoint, current)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.Checkpoint, "rewind", interrupted)
        project.get(PROGRESS, **NEVER_STOP)
    assert project.get(PROGRESS, **NEVER_STOP) == project.get(PROGRESS, fresh=True, **NEVER_STOP)
