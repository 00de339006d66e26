"""Redis down, slow, full, unsafe, or holding data from a later release."""

import json
import os
import signal

import pytest

from nextlabel.loop.service import Service
from nextlabel.settings import Settings
from nextlabel.store.cache.derived import Derived
from nextlabel.store.connection import Outage, connect
from nextlabel.store.primary import Primary
from nextlabel.store.records import FORMAT
from tests.support import processes, texts

ROWS = texts.documents(40)
LABELS = {"labels": texts.labels(ROWS[10:])}
NEW = {"documents": [{"text": "new", "label": "a new class"}]}


@pytest.fixture
def api(replica, own_server):
    client = replica(redis_url=own_server.url, redis_timeout=1)
    client.register(ROWS, labelled=6)
    return client


def assert_refused(api, status, *requests):
    for method, path, body in requests:
        response = api.send(method, path, json=body)
        assert (response.status_code, response.json["status"]) == (status, status)
        assert int(response.headers["Retry-After"]) > 0


@pytest.mark.parametrize("fault", ["down", "frozen"])
def test_an_outage_is_a_503_and_needs_no_restart(api, own_server, fault):
    before = api.everything(), api.get("/select")
    own_server.stop() if fault == "down" else os.kill(own_server.pid, signal.SIGSTOP)
    try:
        write = "POST", "/corpora/c/labels", LABELS
        assert_refused(api, 503, write, ("GET", "/select", None), ("GET", "/readyz", None))
        api.get("/healthz")
    finally:
        own_server.start() if fault == "down" else os.kill(own_server.pid, signal.SIGCONT)
    assert (api.everything(), api.get("/select")) == before


def test_a_large_write_has_more_time_than_a_small_one(own_server, monkeypatch):
    # The write must reach the server in one piece. Valkey 9.1 never resumes a client that it
    # paused with a command half read: https://github.com/valkey-io/valkey/pull/4531
    monkeypatch.setattr("nextlabel.store.primary._BYTES_PER_EXTRA_SECOND", 100)
    primary = Primary(connect(own_server.url, timeout=1))
    with own_server.client() as client:
        client.client_pause(2000, all=False)
        primary.execute(("INCR", "writes"), ("SET", "large", bytes(3000)))
        assert client.get("writes") == b"1"

        client.client_pause(60_000, all=False)
        with pytest.raises(Outage):
            primary.execute(("INCR", "writes"))
        client.client_unpause()


def test_an_upload_that_meets_a_pause_is_stored_once(replica, own_server):
    """Valkey 9.1 leaves it waiting, so there it gets through on a second connection."""
    api = replica(redis_url=own_server.url, redis_timeout=3)
    api.register(ROWS)
    long_texts = [{"text": f"text {i} " * 200} for i in range(50)]
    with own_server.client() as client:
        client.client_pause(500, all=False)
    assert api.post("/corpora/c/documents", {"documents": long_texts})["added"] == 50


def test_a_full_redis_refuses_writes_whole_and_still_answers(api, own_server):
    api.register(ROWS, name="spare")
    before = api.everything()
    with own_server.client() as client:
        client.config_set("maxmemory", 1)
        writes = [("labels", LABELS), ("labels/delete", {"ids": ["d0"]}), ("documents", NEW)]
        assert_refused(api, 507, *(("POST", f"/corpora/c/{path}", body) for path, body in writes))
        assert "out of memory" in api.refusal(503, "GET", "/readyz")
        api.get("/readyz", writes=False)
        assert api.everything() == before
        assert len(api.selected(corpus="c", strategy="mgl")) == 10
        api.call("DELETE", "/corpora/spare")
        client.config_set("maxmemory", 0)
    api.post("/corpora/c/labels", LABELS)


def test_a_full_redis_keeps_the_builds_that_it_has(api, replica, own_server):
    api.get("/select")
    api.post("/corpora/c/documents", NEW)
    with own_server.client() as client:
        client.config_set("maxmemory", 1)
    assert_refused(api, 507, ("POST", "/corpora/c/labels", LABELS))
    assert len(replica(redis_url=own_server.url, background_size=0).selected()) == 10


def test_derived_values_give_way_to_labels(api, own_server):
    api.register(texts.noise(20_000), name="large")
    api.get("/select", corpus="large")
    with own_server.client() as client:
        derived = sum(client.memory_usage(key, 0) for key in client.scan_iter("*:derived:*"))
        client.config_set("maxmemory", client.info()["used_memory"] - derived * 9 // 10)
        api.post("/corpora/c/labels", LABELS)
        assert client.keys("*:derived:*") == []


def test_labels_are_taken_while_the_cache_is_down(replica, own_server):
    api = replica(cache_url=own_server.url, background_size=0, rate_limit=1000)
    own_server.stop()
    assert api.register(ROWS)["status"] == "building"
    api.post("/corpora/c/labels", LABELS)
    api.get("/readyz")
    assert_refused(api, 503, ("GET", "/select", None))
    assert "nextlabel_redis_up 0" in api.send("GET", "/metrics").text


@pytest.mark.parametrize(
    ("name", "value", "warning"),
    [
        ("maxmemory-policy", "allkeys-lru", "may evict labels"),
        ("appendonly", "no", "set appendonly yes"),
        ("appendfsync", "everysec", "appendfsync is everysec"),
    ],
)
def test_unsafe_settings_are_warned_of(own_server, caplog, name, value, warning):
    service = Service.connect(Settings(redis_url=own_server.url))
    service.check()
    assert caplog.messages == []
    with own_server.client() as client:
        client.config_set(name, value)
    service.check()
    assert [warning in message for message in caplog.messages] == [True]


@pytest.mark.processes
def test_a_newer_format_is_refused_and_left_alone(api, own_server):
    with own_server.client() as client:
        record = json.dumps({"format": FORMAT + 1, "name": "c", "all else": "changed"}).encode()
        client.set("nextlabel:{c}:corpus", record)
        for method, path, body in [
            ("GET", "", None),
            ("POST", "/labels", LABELS),
            ("DELETE", "", None),
        ]:
            assert f"format {FORMAT + 1}" in api.refusal(409, method, f"/corpora/c{path}", body)
        done = processes.run("serve", port=0, redis_url=own_server.url)
        assert (done.returncode, "Upgrade nextlabel" in done.stderr) == (1, True)
        assert client.get("nextlabel:{c}:corpus") == record


def test_a_corpus_that_is_deleted_while_it_is_read_leaves_no_key(replica, database, monkeypatch):
    reader, admin = replica(), replica()
    admin.register(ROWS, labelled=6)
    put = Derived.put

    def delete_then_put(*arguments):
        if arguments[1].kind.name == "fit":
            admin.call("DELETE", "/corpora/c")
        return put(*arguments)

    monkeypatch.setattr(Derived, "put", delete_then_put)
    reader.send("POST", "/predict", json={"text": "goal"}, params={"propagate": True})
    assert database.keys() == []
