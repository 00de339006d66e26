"""A real primary and replica that change places."""

import pytest

from nextlabel.loop.teachers import matrices
from tests.support import texts
from tests.support.replication import Pair

ROWS = texts.documents(40)


@pytest.fixture
def pair(tmp_path):
    with Pair(tmp_path) as started:
        yield started


@pytest.fixture
def connect(replica, server, pair):
    """The cache is another server, so a failover leaves it as it is."""
    return lambda **more: replica(**{"redis_url": pair.url, "cache_url": server.url} | more)


def labelled(api):
    return [vote["id"] for vote in api.every("/corpora/c/labels")]


def add(api, id_, text):
    api.post("/corpora/c/documents", {"documents": [{"id": id_, "text": text}]})


def test_nothing_is_used_that_was_made_from_a_lost_write(connect, pair):
    api = connect()
    api.register(ROWS, labelled=20)
    sport, food = ROWS[0]["text"], ROWS[1]["text"]
    pair.catch_up()
    pair.cut()
    add(api, "lost", sport)
    assert api.every("/predict")[-1]["label"] == "sport"
    api.get("/select", n=50)

    pair.promote()
    pair.follow()
    add(api, "new", food + " again")

    for each in api, connect():  # with the old index in memory, and with it only in the cache
        last = each.every("/predict")[-1]
        assert (last["id"], last["label"]) == ("new", "food")
        assert "new" in each.selected(n=50)


def test_a_model_of_lost_labels_is_dropped_even_with_no_later_write(connect, pair):
    api = connect()
    api.register(ROWS, labelled=6)
    before = api.get("/select", n=50)
    pair.catch_up()
    pair.cut()
    api.post("/corpora/c/labels", {"labels": texts.labels(ROWS[6:])})
    assert api.selected() == []

    pair.promote()
    pair.follow()

    assert connect().get("/select", n=50) == api.get("/select", n=50) == before


@pytest.mark.parametrize("n_later", [1, 2])
def test_a_lost_label_is_forgotten_when_its_version_is_used_again(connect, pair, n_later):
    api = connect()
    api.register(ROWS, labelled=6)
    pair.catch_up()
    pair.cut()
    api.label("d6", "sport")
    assert "d6" not in api.selected(n=50)

    pair.promote()
    pair.follow()
    later = ROWS[7 : 7 + n_later]
    for row in later:
        api.label(row["id"], row["label"])

    offered = api.selected(n=50)
    assert sorted(offered) == sorted(row["id"] for row in ROWS[6:] if row not in later)


def test_a_teacher_is_dropped_if_it_read_an_answer_that_was_then_lost(connect, pair, monkeypatch):
    api = connect()
    api.register(ROWS, labelled=6)
    api.answer(*texts.labels(ROWS))
    pair.catch_up()
    pair.cut()
    read = matrices.of_teacher

    def read_after_an_answer(*arguments):
        monkeypatch.undo()
        api.answer({"id": "d8", "label": "food"})
        return read(*arguments)

    monkeypatch.setattr(matrices, "of_teacher", read_after_an_answer)
    assert api.every("/predict")[8]["label"] == "food"

    pair.promote()
    pair.follow()

    assert api.every("/predict")[8]["label"] == ROWS[8]["label"] == "sport"


def test_an_index_outlives_a_failover_that_loses_nothing(connect, pair):
    api = connect()
    api.register(ROWS, labelled=6)
    api.get("/select")
    api.label("d9", "food")
    pair.catch_up()
    pair.promote()
    assert connect(background_size=0).get("/corpora/c")["status"] == "ready"


def test_labels_move_to_the_new_primary_with_no_error(connect, pair):
    api = connect()
    api.register(ROWS)
    pair.catch_up()
    pair.promote()
    pair.follow()

    api.label("d0", "sport")

    api.get("/readyz")
    assert labelled(connect(redis_url=pair.primary.url)) == ["d0"]


def test_a_lease_and_a_cache_on_the_same_server_move_too(connect, pair):
    api = connect(cache_url=None)
    api.register(ROWS, labelled=6)
    api.leased("a")
    pair.catch_up()
    pair.promote()
    pair.follow()

    leased = api.leased("b")

    leases = connect(redis_url=pair.primary.url).every("/corpora/c/leases")
    assert {lease["id"] for lease in leases if lease["annotator"] == "b"} == set(leased) != set()


def test_a_replica_is_not_ready_and_acknowledges_not_even_a_repeat(connect, pair):
    api = connect()
    api.register(ROWS)
    api.label("d0", "sport")
    pair.catch_up()
    mistaken = connect(redis_url=pair.replica.url)
    repeat = {"labels": [{"id": "d0", "label": "sport"}]}
    assert "read-only replica" in mistaken.refusal(503, "GET", "/readyz")
    assert "read-only replica" in mistaken.refusal(503, "POST", "/corpora/c/labels", repeat)


def test_a_write_is_acknowledged_only_once_a_replica_has_it(connect, pair):
    api = connect(redis_replicas=1, redis_timeout=2)
    api.register(ROWS)
    api.register([], name="spare")
    api.label("d0", "sport")
    assert labelled(connect(redis_url=pair.replica.url)) == ["d0"]

    pair.cut()
    api = connect(redis_replicas=1, redis_timeout=0.4)
    label = {"labels": [{"id": "d1", "label": "food"}]}
    for method, path, body in [
        ("POST", "/corpora/c/labels", label),
        ("POST", "/corpora/c/labels", label),  # it has landed, but only on the primary
        ("DELETE", "/corpora/spare", None),
        ("GET", "/readyz", None),
    ]:
        assert "NEXTLABEL_REDIS_REPLICAS is 1" in api.refusal(503, method, path, body)

    pair.follow()
    connect(redis_replicas=1).post("/corpora/c/labels", label)
    assert labelled(connect(redis_url=pair.replica.url)) == ["d0", "d1"]
