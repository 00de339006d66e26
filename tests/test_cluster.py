"""The same answers from shards on a real Dask cluster as from one machine."""

import copy
import gc
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nextlabel.api import create_app
from nextlabel.cluster import Cluster, Remote
from nextlabel.errors import CannotStart
from nextlabel.learning import Index, Recipe
from nextlabel.learning.index.matrix import Matrix
from nextlabel.learning.selection.strategies import STRATEGIES
from nextlabel.loop.service import Service
from nextlabel.settings import Settings
from tests.support import texts
from tests.support.client import Client
from tests.support.counting_server import CountingServer
from tests.support.dask import Dask
from tests.support.processes import eventually, free_port

pytestmark = [pytest.mark.processes, pytest.mark.xdist_group("cluster")]

ROWS = texts.blurred(1200)
TOLERANCE = 1e-3  # of a probability


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Dask(tmp_path_factory.mktemp("dask")) as dask:
        yield dask


@pytest.fixture
def on_cluster(server, replica, worker):
    """Makes a replica and a job worker that use a cluster for even the smallest corpus."""

    def start(dask):
        settings = {"background_size": 0, "dask_scheduler": dask.address}
        worker(redis_url=server.url, **settings)
        return replica(build_wait=120, **settings)

    return start


@pytest.fixture
def alone(own_server):
    return Client.of_app(create_app(Settings(redis_url=own_server.url, background_size=10**9)))


def predicted(api):
    items = api.every("/predict", limit=10_000, propagate=True)
    return np.array([list(item["probabilities"].values()) for item in items])


def assert_alike(api, alone, strategies=("bng", "auto")):
    assert predicted(api) == pytest.approx(predicted(alone), abs=TOLERANCE)
    for strategy in strategies:
        ours, theirs = (set(each.selected(strategy=strategy, n=20)) for each in (api, alone))
        assert len(ours & theirs) >= 18, strategy


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_answers_match_one_machines_and_each_worker_holds_half(shared, on_cluster, alone, preset):
    api = on_cluster(shared)
    for each in api, alone:
        each.register(ROWS, labelled=90, preset=preset)
        each.post("/corpora/c/words", {"words": [{"word": "goal", "label": "sport"}]})

    assert_alike(api, alone, STRATEGIES)
    new = {"texts": ["guten Morgen", *(row["text"] for row in texts.blurred(1700)[1200:])]}
    ours, theirs = (
        [item["unfamiliar"] for item in each.post("/predict", new)["items"]]
        for each in (api, alone)
    )
    assert ours == theirs
    assert ours[0]
    ours, theirs = (
        each.get("/corpora/c/progress", propagate=True)["classes"] for each in (api, alone)
    )
    assert [c["words"] for c in ours] == [c["words"] for c in theirs]
    first, second = shared.held()
    assert first / (first + second) == pytest.approx(0.5, abs=0.05)

    api.call("DELETE", "/corpora/c")
    eventually(lambda: shared.held() == [0, 0])


def test_a_teachers_answers_reach_their_shards(shared, on_cluster, alone):
    api = on_cluster(shared)
    for each in api, alone:
        each.register(ROWS, labelled=30)
        each.answer(*texts.labels(ROWS[::3]))

    assert_alike(api, alone)
    ours, theirs = (set(each.selected(teacher="m", n=20)) for each in (api, alone))
    assert len(ours & theirs) >= 18
    api.call("DELETE", "/corpora/c")
    eventually(lambda: shared.held() == [0, 0])


def test_workers_embed_each_text_once_and_show_progress(shared, server, replica, worker):
    rows = ROWS[:400] + [{"id": f"copy-{row['id']}", "text": row["text"]} for row in ROWS[:400]]
    with CountingServer() as encoder:
        settings = {"background_size": 0, "dask_scheduler": shared.address}
        settings["embedding_models"] = encoder.models
        api = replica(**settings)
        api.register(rows, labelled=30, embeddings=True)
        seen = set()
        encoder.before_reply = lambda _: seen.add(api.get("/corpora/c")["build"]["progress"])
        worker(redis_url=server.url, **settings)
        eventually(lambda: api.get("/corpora/c")["status"] == "ready")
        assert len(seen) > 2
        assert api.post("/corpora/c/build")["status"] == "building"
        eventually(lambda: api.get("/corpora/c")["status"] == "ready")
        assert api.selected()
    assert encoder.texts["small"] == dict.fromkeys((row["text"] for row in rows), 1)
    api.call("DELETE", "/corpora/c")
    eventually(lambda: shared.held() == [0, 0])


def test_one_at_a_time_with_an_encoder_a_teacher_and_a_filter(
    shared, server, own_server, replica, worker
):
    rows = [row | {"meta": {"third": i % 3}} for i, row in enumerate(texts.blurred(2100))]
    with CountingServer() as encoder:
        common = {"embedding_models": encoder.models, "background_size": 0}
        clustered = common | {"dask_scheduler": shared.address}
        single = common | {"redis_url": own_server.url}
        worker(redis_url=server.url, **clustered)
        worker(**single)
        api, alone = (replica(build_wait=120, **settings) for settings in (clustered, single))
        for each in api, alone:
            each.register(rows, labelled=66, embeddings=True, settings={"audit_share": 0})
            each.answer(*texts.labels(rows[::4]))

        for where in [{}] * 4 + [{"where": "third=1"}] * 6:  # which passes a set point, at 72
            ours, theirs = (each.work(rows, 1, **where)[0] for each in (api, alone))
            assert (ours["id"], ours["suggested_label"]) == (
                theirs["id"],
                theirs["suggested_label"],
            )
            assert ours["confidence"] == pytest.approx(theirs["confidence"], abs=TOLERANCE)
        assert min(shared.held()) > 0
        assert replica(**clustered).get("/select", n=3) == api.get("/select", n=3)
    api.call("DELETE", "/corpora/c")
    eventually(lambda: shared.held() == [0, 0])


def made_by(dask, worker):
    """A matrix of four shards, which are all on this worker."""
    whole = Index.build([row["text"] for row in ROWS], Recipe.of("paper")).matrix
    parts = dask.client.map(copy.deepcopy, whole.shards.parts * 4, workers=worker, pure=False)
    dask.client.gather(parts)
    return Matrix(Remote(parts), whole.sizes * 4)


def test_shards_are_shared_out_even_if_their_worker_is_busy(tmp_path, request):
    gc.disable()  # dropping them must not wait for it
    request.addfinalizer(gc.enable)
    with Dask(tmp_path) as dask:
        cluster = Cluster(dask.address)
        one = min(dask.client.nthreads())
        matrix = made_by(dask, one)
        half = sum(dask.held()) // 2
        # Dask takes a task from a busy worker only if one of that name has been slow.
        dask.client.submit(time.sleep, 0.5, key="copy-0").result()
        busy = dask.client.submit(time.sleep, 4, workers=one)
        eventually(lambda: any(dask.client.processing().values()) or busy.done())

        cluster.keep("uid", 1, "digest", matrix)
        del matrix

        eventually(lambda: dask.held() == [half, half])
        cluster.drop("uid")
        eventually(lambda: dask.held() == [0, 0])


def test_shards_are_kept_if_a_worker_dies_while_they_are_shared_out(tmp_path):
    with Dask(tmp_path, n_workers=1) as dask, ThreadPoolExecutor(1) as pool:
        cluster = Cluster(dask.address)
        matrix = made_by(dask, None)
        dask.start_worker()
        dask.client.wait_for_workers(2, 120)

        dask.workers[1].send_signal(signal.SIGSTOP)
        kept = pool.submit(cluster.keep, "uid", 1, "digest", matrix)
        eventually(lambda: any(dask.client.processing().values()))
        dask.workers[1].kill()
        kept.result()

        assert cluster.fetch("uid", 1, "digest").shards.collect(len) == matrix.shards.collect(len)


def test_a_build_with_no_new_documents_gives_a_new_worker_its_share(tmp_path, on_cluster):
    with Dask(tmp_path, n_workers=1) as dask:
        api = on_cluster(dask)
        api.register(ROWS, labelled=90)
        before = predicted(api)
        eventually(lambda: api.get("/corpora/c")["status"] == "ready")
        dask.start_worker()
        dask.client.wait_for_workers(2, 120)
        assert min(dask.held()) == 0

        api.call("POST", "/corpora/c/build", status=[200, 202])

        def is_even():
            held = dask.held()
            return min(held) > 0.45 * sum(held)

        eventually(is_even)
        assert predicted(api) == pytest.approx(before, abs=TOLERANCE)


def test_later_builds_replace_earlier_ones(shared, on_cluster, alone, monkeypatch):
    monkeypatch.setattr("nextlabel.store.edit._FEWEST_DOCUMENTS", 100)
    api = on_cluster(shared)
    changes = [
        (lambda each: each.register(ROWS[:1150], labelled=90), 1),
        (lambda each: each.post("/corpora/c/documents", {"documents": ROWS[1150:1151]}), 2),
        (lambda each: each.post("/corpora/c/documents", {"documents": ROWS[1151:1160]}), 2),
        (lambda each: each.post("/corpora/c/documents/delete", {"ids": ["d100"]}), 1),
    ]
    for change, n_layers in changes:
        change(api), change(alone)
        eventually(lambda: api.get("/corpora/c")["status"] == "ready")
        assert_alike(api, alone)
        eventually(lambda n=n_layers: len(shared.client.list_datasets()) == n)
    api.call("DELETE", "/corpora/c")


def test_it_outlasts_a_worker_killed_in_mid_round_and_then_the_scheduler(
    tmp_path, on_cluster, alone
):
    with Dask(tmp_path) as dask, ThreadPoolExecutor(1) as pool:
        api = on_cluster(dask)
        for each in api, alone:
            each.register(ROWS, labelled=90)
        assert_alike(api, alone)
        whole = sum(dask.held())

        # Stopped, the worker cannot finish its part, so the kill is sure to come in mid-round.
        dask.workers[0].send_signal(signal.SIGSTOP)
        batch = pool.submit(api.selected, n=20, seed=1)
        eventually(lambda: any(dask.client.processing().values()))
        assert not batch.done()
        dask.workers[0].kill()
        assert len(set(batch.result()) & set(alone.selected(n=20, seed=1))) >= 18
        assert_alike(api, alone)
        assert dask.held() == [whole]

        dask.workers[1].kill()
        assert "no workers" in api.refusal(503, "GET", "/select", seed=2)
        dask.start_worker()
        eventually(lambda: dask.held() == [whole])
        dask.scheduler.kill()
        assert "Dask scheduler" in api.refusal(503, "GET", "/select", seed=2)
        for each in api, alone:
            each.post("/corpora/c/labels", {"labels": texts.labels(ROWS[90:99])})
        dask.start_scheduler()
        dask.start_worker()
        eventually(lambda: api.get("/corpora/c")["status"] == "ready")
        assert_alike(api, alone)


def test_with_no_scheduler_small_corpora_work_and_large_ones_are_taken(replica):
    api = replica(background_size=10_000, dask_scheduler=f"tcp://127.0.0.1:{free_port()}")
    api.register(ROWS[:20], labelled=6, name="small")
    assert api.selected(corpus="small")
    assert api.register(ROWS)["status"] == "building"

    for name in "small", "c":  # neither has shards to share out
        version = api.get(f"/corpora/{name}")["version"]
        assert api.call("POST", f"/corpora/{name}/build", status=[200, 202])["version"] == version


def test_the_setting_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "nextlabel.cluster", None)
    with pytest.raises(CannotStart, match="`cluster` extra"):
        Service.connect(Settings(redis_url="redis://localhost", dask_scheduler="tcp://localhost"))


def test_shards_that_could_not_be_made_again_are_built_again(tmp_path, own_server, worker):
    with Dask(tmp_path, n_workers=1) as dask:
        settings = {"background_size": 0, "dask_scheduler": dask.address}
        worker(redis_url=own_server.url, **settings)
        spread = Client.of_app(create_app(Settings(redis_url=own_server.url, **settings)))
        spread.register(ROWS, labelled=90)
        eventually(lambda: spread.get("/corpora/c")["status"] == "ready")
        before = predicted(spread)

        own_server.stop()
        dask.workers[0].kill()
        dask.start_worker()
        eventually(lambda: "erred" in dask.states())
        own_server.start()
        assert "cannot read" in spread.refusal(503, "GET", "/select")
        eventually(lambda: spread.get("/corpora/c")["status"] == "ready")
        assert predicted(spread) == pytest.approx(before, abs=TOLERANCE)


def test_a_build_fails_with_the_cause_if_the_workers_cannot_reach_redis(
    shared, own_server, worker, tmp_path
):
    # A relative path leads to the socket from the job worker's folder, and not from Dask's.
    (tmp_path / "near.sock").symlink_to(own_server.url.removeprefix("unix://"))
    settings = {"background_size": 0, "dask_scheduler": shared.address}
    worker(redis_url="unix:///proc/self/cwd/near.sock", **settings)
    api = Client.of_app(create_app(Settings(redis_url=own_server.url, **settings)))
    api.register(ROWS)
    assert "cannot read" in eventually(lambda: api.get("/corpora/c")["build"]["error"])


def test_a_text_without_spaces_is_explained_as_on_one_machine(shared, on_cluster, alone):
    phrases = {"sport": "足球比赛", "food": "新鲜米饭", "space": "火箭", "money": "银行"}
    rows = [row | {"text": f"{row['text']} 今天{phrases[row['label']]}"} for row in ROWS]
    api = on_cluster(shared)
    found = []
    for each in api, alone:
        each.register(rows, labelled=90)
        (item,) = each.post("/predict", {"text": "今天火箭"}, explain=True)["items"]
        found.append([word["word"] for word in item["words"]])
    assert found[0] == found[1]
    assert found[0][0] == "火箭"
