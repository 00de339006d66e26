"""Batches of a few documents, which come from a shortlist between refits."""

import random
from itertools import pairwise

import pytest

from nextlabel.learning.selection.shortlist import Shortlist
from nextlabel.learning.selection.strategies import variance
from nextlabel.loop.models import set_points
from nextlabel.loop.models.fits import Lesson
from nextlabel.loop.selection import preparing
from nextlabel.store import keys
from tests.support import texts

ROWS = [row | {"meta": {"third": i % 3}} for i, row in enumerate(texts.blurred(500))]
ANSWERS = {row["id"]: row["label"] for row in ROWS}


@pytest.fixture(autouse=True)
def small_scale(monkeypatch):
    monkeypatch.setattr(preparing, "FEWEST_DOCUMENTS", 100)
    monkeypatch.setattr(variance, "SHORTLIST", 100)


@pytest.fixture
def fits(monkeypatch):
    """How many labels each fit has learnt from."""
    sizes = []
    train = Lesson.train
    monkeypatch.setattr(
        Lesson, "train", lambda self, some: sizes.append(len(some)) or train(self, some)
    )
    return sizes


@pytest.fixture
def scans(monkeypatch):
    """Has an entry for each shortlist that is made."""
    made = []
    make = Shortlist.of
    monkeypatch.setattr(Shortlist, "of", lambda *given: made.append(1) or make(*given))
    return made


def forget_all_but_the_index(database):
    for kind in "set_point", "fit", "teacher":
        for key in database.keys(f"{keys.ALL_DERIVED}:{kind}*"):
            database.delete(key)


def test_set_points_are_near_and_each_is_reached():
    points = sorted({n - n % set_points.step(n) for n in range(32, 3000)})
    assert points[:3] == [32, 36, 40]
    for point, following in pairwise(points):
        assert following - point == set_points.step(point) <= min(point / 8, 128)


def test_it_refits_and_scans_only_at_set_points(api, fits, scans):
    api.register(ROWS, labelled=130, settings={"audit_share": 0})
    done = api.work(ROWS, *[1] * 32)
    assert len({item["id"] for item in done}) == 32
    assert fits == [128, 144, 160]
    assert len(scans) == 3


def test_teams_with_different_filters_keep_their_shortlists(api, scans):
    rows = [row | {"meta": {"team": i % 10}} for i, row in enumerate(ROWS)]
    api.register(rows, labelled=128)
    for team in [*range(10)] * 2:
        api.selected(n=1, where=f"team={team}")
    assert len(scans) == 10


def test_a_label_counts_at_once(api, fits):
    alike = [{"id": f"q{i}", "text": f"quasar pulsar nebula w{i} w{i + 1}"} for i in range(8)]
    api.register(ROWS + [row | {"meta": {"third": "q"}} for row in alike], labelled=128)
    for label in "food", "money":
        labels = [{"id": row["id"], "label": label} for row in alike[:4]]
        api.post("/corpora/c/labels", {"labels": labels})
        reply = api.get("/select", n=1, where="third=q")
        assert reply["version"] == api.get("/corpora/c")["version"]
        assert reply["items"][0]["suggested_label"] == label
    assert fits == [128]


def test_a_change_to_what_the_set_point_learnt_from_is_learnt_at_once(api, fits):
    api.register(ROWS, labelled=130)
    api.selected(n=1)
    api.label("d0", "money")
    api.selected(n=1)
    api.post("/corpora/c/words", {"words": [{"word": "goal", "label": "sport"}]})
    api.selected(n=1)
    api.answer(*texts.labels(ROWS[::3]))
    api.selected(n=1)
    api.answer({"id": "d400", "label": "money"})
    api.selected(n=1)
    assert fits == [128] * 5


@pytest.mark.parametrize("where", [{}, {"where": "third=1"}], ids=["all", "filtered"])
@pytest.mark.parametrize("has_teacher", [False, True], ids=["alone", "taught"])
def test_replicas_with_different_histories_agree(api, replica, database, where, has_teacher):
    """One has served every request, one only some, and the last starts from nothing each time."""
    rng = random.Random(0)
    seldom_used = replica()
    api.register(ROWS, labelled=60, settings={"overlap_share": 0.2})
    if has_teacher:
        api.answer(*texts.labels(ROWS[::3]))
    for step in range(24):
        annotator = "abc"[step % 3]
        for id_ in api.leased(annotator, n=1, **where)[: rng.randrange(4)]:
            api.label(id_, ANSWERS[id_], annotator=annotator, seconds=rng.uniform(1, 9))
        api.label(f"d{rng.randrange(500)}", rng.choice(list(texts.TOPICS)), annotator="d")
        expected = api.get("/select", n=3, **where)
        if step % 6 == 5:
            assert seldom_used.get("/select", n=3, **where) == expected
            forget_all_but_the_index(database)
            assert replica().get("/select", n=3, **where) == expected


def test_a_team_gets_distinct_texts_and_the_audit_its_share(api):
    copies = [row | {"id": f"copy-{row['id']}"} for row in ROWS]
    api.register(ROWS + copies, labelled=64)
    items = [api.post("/select", annotator=f"a{i}", n=1)["items"][0] for i in range(30)]
    texts_given = {item["text"] for item in items} | {row["text"] for row in ROWS[:64]}
    assert len(texts_given) == 64 + 30
    audit = [item for item in items if item["purpose"] == "audit"]
    assert len(audit) == 3
    assert all((item["suggested_label"] is None) == (item in audit) for item in items)


def test_every_document_of_a_filter_is_reached(api):
    few = [row | {"meta": {"third": "few"}} for row in ROWS[-12:]]
    api.register(ROWS[:-12] + few, labelled=128)
    done = api.work(ROWS, *[1] * 12, where="third=few")
    assert sorted(item["id"] for item in done) == [row["id"] for row in few]
    assert "Documents left to offer: 0" in api.get("/select", n=1, where="third=few")["reason"]


def test_a_skipped_document_is_not_offered_again(api):
    api.register(ROWS, labelled=128)
    (first,) = api.selected(n=1, annotator="a")
    api.post("/corpora/c/labels", {"labels": [{"id": first, "skip": True, "annotator": "a"}]})
    assert api.selected(n=1, annotator="a") != [first]
    assert api.selected(n=1, annotator="b") == [first]


def test_a_multi_label_corpus_takes_the_shortcut_too(api, fits):
    rows = texts.tagged(300)
    api.register(rows, labelled=128, multi_label=True, settings={"audit_share": 0})
    answers = {row["id"]: row["labels"] for row in rows}
    for _ in range(5):
        (id_,) = api.leased("a", n=1)
        api.post("/corpora/c/labels", {"labels": [{"id": id_, "labels": answers[id_]}]})
    assert fits == [128]


def test_the_first_labels_with_no_class_count_at_once(api, fits):
    rows = texts.tagged(600)
    some, none = ([row for row in rows if bool(row["labels"]) == has] for has in (True, False))
    vague = [row | {"meta": {"kind": "vague"}} for row in none]
    api.register(some + vague, labelled=256, multi_label=True)
    api.post("/corpora/c/labels", {"labels": [{"id": r["id"], "labels": []} for r in none[:30]]})
    (item,) = api.get("/select", n=1, where="kind=vague")["items"]
    assert item["suggested_labels"] == []
    assert fits == [256]
