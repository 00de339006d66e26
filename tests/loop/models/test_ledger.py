"""A ledger that is brought up to date is the one that a new process would read."""

import random

import pytest

from nextlabel.loop.models import ledger
from nextlabel.loop.service import Service
from nextlabel.store import journal, keys
from nextlabel.store.truth import Truth
from tests.support import texts

ROWS = texts.documents(12, topics=3)
CLASSES = list(texts.TOPICS)[:3]


def contents(service):
    found = ledger.current(service, service.truth.corpus("c"))
    decisions, timings = found.decisions, found.timings
    names = [timings.names[number] for number in timings.annotators]
    return {
        "moment": found.corpus.moment,
        "labels": [decisions.serials.tolist(), decisions.targets.toarray().tolist()],
        "times": decisions.times.tolist(),
        "opinions": decisions.opinions.tolist(),
        "timings": [timings.serials.tolist(), timings.seconds.tolist(), names],
        "others": [found.skipped, found.shared, found.words, dict(found.consensus.weights)],
    }


def assert_up_to_date(service):
    assert contents(service) == contents(Service.connect(service.settings))


@pytest.fixture
def full_reads(service, monkeypatch):
    """Has an entry for each time that `service` reads all the votes."""
    reads = []
    monkeypatch.setattr(
        service.truth,
        "labelling",
        lambda corpus: reads.append(corpus.version) or Truth.labelling(service.truth, corpus),
    )
    return reads


def vote_at_random(api, rng):
    id_, annotator = rng.choice(ROWS)["id"], rng.choice("abc")
    more = {"annotator": annotator, "seconds": rng.choice([None, 2, 7.5])}
    match rng.choice(["label"] * 5 + ["skip", "final", "retract"]):
        case "label":
            api.label(id_, rng.choice(CLASSES), **more)
        case "skip":
            api.post("/corpora/c/labels", {"labels": [{"id": id_, "skip": True, **more}]})
        case "final":
            api.label(id_, rng.choice(CLASSES), final=True)
        case "retract":
            api.post("/corpora/c/labels/delete", {"ids": [id_]})


@pytest.mark.parametrize("seed", range(3))
def test_it_follows_any_votes_and_reads_only_those(api, service, full_reads, seed):
    rng = random.Random(seed)
    api.register(ROWS, classes=CLASSES)
    for _ in range(30):
        for _ in range(rng.randrange(4)):
            vote_at_random(api, rng)
        assert_up_to_date(service)
    assert len(full_reads) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda api: api.post("/corpora/c/documents/delete", {"ids": ["d0"]}),
        lambda api: api.post("/corpora/c/documents", {"documents": [ROWS[1] | {"id": "new"}]}),
        lambda api: api.post("/corpora/c/words", {"words": [{"word": "goal", "label": "sport"}]}),
        lambda api: api.label("d9", "a new class"),
    ],
    ids=["deletion", "upload", "word", "class"],
)
def test_it_sees_other_writes_between_votes(api, service, change):
    api.register(ROWS, labelled=6)
    contents(service)
    api.label("d7", "food")
    change(api)
    api.label("d8", "food")
    assert_up_to_date(service)


def test_its_words_follow_a_merge_that_came_during_the_request(api, service):
    api.register(ROWS, labelled=6)
    api.post("/corpora/c/words", {"words": [{"word": "goal", "label": "sport"}]})
    before = service.truth.corpus("c")
    api.patch(merge={"sport": "food"})
    ledger.current(service, before)
    assert_up_to_date(service)


def test_it_sees_a_vote_by_a_release_that_keeps_no_journal(api, service, database):
    api.register(ROWS, labelled=6)
    api.label("d6", "food")
    contents(service)
    api.label("d7", "food")
    database.rpop(keys.Contents(service.truth.corpus("c")).journal)
    api.label("d8", "food")
    assert_up_to_date(service)


def test_the_journal_stays_small(api, service, database, monkeypatch):
    monkeypatch.setattr(journal, "MOST_ENTRIES", 3)
    monkeypatch.setattr(journal, "MOST_SERIALS", 2)
    api.register(ROWS, labelled=3)
    key = keys.Contents(service.truth.corpus("c")).journal
    contents(service)
    api.post("/corpora/c/labels", {"labels": texts.labels(ROWS[3:6])})
    assert database.llen(key) == 0
    assert_up_to_date(service)

    for row in ROWS[6:]:
        api.label(row["id"], row["label"])
    assert database.llen(key) == 3
    assert_up_to_date(service)
