import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from unittest.mock import Mock

import numpy as np
import pytest

from nextlabel.learning.arrays import Floats
from nextlabel.store.cache import derived, lock
from nextlabel.store.cache.derived import Derived, Kind, Slot
from nextlabel.store.records import Corpus
from tests.support.memory import traced


@dataclass(frozen=True)
class Value:
    numbers: Floats


@dataclass(frozen=True)
class Other:
    odd: Floats
    numbers: Floats


def slot(name="c"):
    return Slot(
        Corpus(name=name, uid=name, created=0, origin="", preset="", settings={}),
        Kind("value", Value),
    )


def making(version, size=10):
    return lambda: (version, Value(np.full((size, 2), version, np.float32).T))


@pytest.fixture
def process(server, database):
    history = Mock(includes=lambda *_: True, is_deleted=lambda _: False)  # see test_failover.py
    return lambda memory=10**6: Derived(server.client(), history, memory)


def test_a_value_is_shared_in_chunks_and_serves_older_versions(process, database, monkeypatch):
    monkeypatch.setattr(derived, "_CHUNK_BYTES", 100)
    made = process().get(slot(), "basis", 3, making(5, size=100))
    assert database.hlen(slot().key) > 8
    assert database.ttl(slot().key) > 0
    assert np.array_equal(process().get(slot(), "basis", 4, pytest.fail).numbers, made.numbers)
    assert process().find(slot(), "basis", 6) is None
    assert process().find(slot(), "other", 1) is None


def test_a_value_that_lacks_a_chunk_is_made_again(process, database):
    process().get(slot(), "", 1, making(1))
    database.hdel(slot().key, *process().stamp(slot()).chunks())
    assert process().get(slot(), "", 1, making(2)).numbers[0, 0] == 2


def test_a_process_remembers_only_what_fits(process, database):
    small = process(memory=1000)
    for name in "abc":
        small.get(slot(name), "", 1, making(1, size=50))
    database.flushall()
    assert [small.find(slot(name), "", 1) is not None for name in "abc"] == [False, True, True]


def test_a_corpus_too_large_to_fit_keeps_all_its_values(process, database):
    small = process(memory=1000)
    other = Slot(slot().corpus, Kind("other", Other))
    small.get(slot(), "", 1, making(1, size=500))
    small.get(other, "", 1, lambda: (1, Other(np.ones(3, np.int8), np.ones(3))))
    database.flushall()
    assert small.find(slot(), "", 1)
    assert small.find(other, "", 1).numbers.flags.aligned


def test_all_that_any_process_has_cached_for_a_corpus_is_forgotten_together(process, database):
    process().get(slot("kept"), "", 1, making(1))
    kept = set(database.keys())
    corpus = slot().corpus
    process().get(slot(), "", 1, making(1))
    process().get(Slot(corpus, Kind("same type", Value)), "", 1, making(2))
    with process().editing(Slot(corpus, Kind("notes", dict))) as notes:
        notes["seen"] = 1
    assert len(database.keys()) == len(kept) + 4

    process().forget_all(corpus)

    assert set(database.keys()) == kept


def test_an_evicted_record_of_what_is_cached_is_made_whole_by_the_next_value(process, database):
    corpus = slot().corpus
    worker = process()
    worker.get(slot(), "", 1, making(1))
    database.delete(*database.keys("*:derived:keys"))
    worker.get(Slot(corpus, Kind("later", Value)), "", 1, making(1))

    process().forget_all(corpus)

    assert database.keys() == []


def test_threads_that_wait_for_a_turn_leave_redis_alone(process, monkeypatch):
    monkeypatch.setattr(lock, "attempt", Mock(wraps=lock.attempt))
    one = process()
    served = []

    def take_turn(who):
        with one.exclusive(slot().corpus, "turn"):
            served.append(who)
            time.sleep(0.02)
            assert served[-1] == who

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(take_turn, range(8)))
    assert lock.attempt.call_count == len(served) == 8


def test_threads_wait_for_one_of_them_to_make_a_value_without_polling(process, monkeypatch):
    monkeypatch.setattr(lock, "attempt", Mock(wraps=lock.attempt))
    one = process()

    def make_slowly():
        time.sleep(0.1)
        return making(1)()

    with ThreadPoolExecutor(8) as pool:
        values = list(pool.map(lambda _: one.get(slot(), "", 1, make_slowly), range(8)))
    assert all(value is values[0] for value in values)
    assert lock.attempt.call_count == 1


def test_the_lock_of_a_dead_holder_expires(process, database):
    database.set(f"{slot().key}:lock", "dead", px=200)
    assert process().get(slot(), "", 1, making(1))


def test_a_living_holder_keeps_its_lock(database, monkeypatch):
    monkeypatch.setattr(lock, "SECONDS", 1)
    with lock.attempt(database, "key") as first:
        database.blpop(["nothing"], 1.3)
        with lock.attempt(database, "key") as second:
            assert (first, second) == (True, False)
    assert not database.exists("key")


def test_a_process_never_holds_a_large_value_twice(process, monkeypatch):
    monkeypatch.setattr(derived, "_CHUNK_BYTES", 50_000)
    first, second = (Value(np.full(10**6, version, np.float32)) for version in (1, 2))
    size = first.numbers.nbytes
    maker, reader = process(), process()
    maker.get(slot("warm-up"), "", 1, making(1))

    def share():
        for version, value in (1, first), (2, second):
            maker.put(slot(), "", version, value)
            assert reader.find(slot(), "", version).numbers[-1] == version

    _, _, peak = traced(share)
    assert size < peak < 1.5 * size  # the reader's one copy
