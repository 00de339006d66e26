"""Long runs against real processes. The tests run them, and `make bench-endurance` reports them."""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count, cycle

import psutil
import requests

from nextlabel.store.embedded import Server
from tests.support import texts
from tests.support.processes import Serving, alive, eventually
from tests.support.replication import Pair

WRITERS = 8
WRITES_BETWEEN = 25  # acknowledged requests, from one fault to the next
VICTIMS = "API worker", "job worker", "Redis"


def kills(folder, n_kills, n_failovers, waits_for=1):
    """Eight writers on two API replicas, while each kind of process is killed in turn.

    Redis has a replica that writes wait for. Failovers are spread evenly among the kills.
    Each request casts three votes under a name of its own. Half of those that fail are sent again.
    """
    rows = texts.noise(3000)
    stop = threading.Event()
    sent = {}
    acknowledged = set()
    statuses = []

    def post(api, path, body):
        try:
            statuses.append(status := api.send("POST", path, json=body).status_code)
        except requests.RequestException:
            statuses.append(status := "no reply")
        if status != 200:
            time.sleep(0.05)
        return status == 200

    def write(writer):
        rng = random.Random(writer)
        for step in count():
            if stop.is_set():
                return
            who = f"{writer}.{step}"
            api = rng.choice(replicas).api
            labels = [{"id": r["id"], "label": rng.choice("xyz")} for r in rng.sample(rows, 3)]
            sent[who] = {(each["id"], who, each["label"]) for each in labels}
            body = {"labels": [each | {"annotator": who} for each in labels]}
            while not (is_done := post(api, "/corpora/c/labels", body)) and rng.random() < 0.5:
                pass
            if is_done:
                acknowledged.add(who)
            if step % 20 == 0:  # so that the job workers are always building
                post(api, "/corpora/c/documents", {"documents": [{"text": f"w1 w2 {who}"}]})

    def kill(victim, replica):
        if victim == "Redis":
            doomed = [psutil.Process(pair.primary.pid)]
        elif victim == "API worker":
            doomed = eventually(lambda: replica.running("web")[1:2])
        else:
            doomed = eventually(lambda: found if (found := replica.running("jobs"))[1:] else None)
        for process in doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(map(alive, doomed)))
        if victim == "Redis":
            pair.start(pair.primary)

    def fail_over(is_planned):
        """The replica falls behind first, so the old primary has writes that the new one lacks."""
        old = pair.primary
        pair.cut()
        time.sleep(0.3)
        if not is_planned:
            os.kill(old.pid, signal.SIGKILL)
            eventually(lambda: not old.is_running())
        pair.promote()
        if not is_planned:
            pair.start(old)
        pair.follow()

    def let_writers_work():
        target = len(acknowledged) + WRITES_BETWEEN
        time.sleep(0.5)  # `serve` gives up on a child that dies four times in ten seconds
        for each in replicas:
            assert each.process.poll() is None, each.log.read_text()[-2000:]
        eventually(lambda: len(acknowledged) > target)

    with ExitStack() as stack:
        pair = stack.enter_context(Pair(folder / "truth"))
        cache = Server(folder / "cache", durable=False)
        cache.start()
        stack.callback(cache.stop)
        settings = {"redis_url": pair.url, "cache_url": cache.url, "background_size": 0}
        settings["redis_replicas"] = waits_for
        replicas = []
        for name in "ab":
            replicas.append(Serving(folder / f"{name}.log", **settings))
            stack.callback(replicas[-1].stop)
        api = replicas[0].api
        api.register(rows, classes=list("xyz"))

        with ThreadPoolExecutor(WRITERS) as pool:
            writers = [pool.submit(write, writer) for writer in range(WRITERS)]
            try:
                turns = zip(range(1, n_kills + 1), cycle(VICTIMS), cycle(replicas))
                for number, victim, replica in turns:
                    let_writers_work()
                    kill(victim, replica)
                    failovers, rest = divmod(number, n_kills // n_failovers)
                    if not rest:
                        let_writers_work()
                        fail_over(is_planned=failovers % 2)
                let_writers_work()
            finally:
                stop.set()
            for writer in writers:
                writer.result()

        eventually(lambda: api.send("GET", "/corpora/c").json().get("status") == "ready", 180)
        assert api.selected()
        votes = api.every("/corpora/c/labels", limit=10_000)
    stored = Counter((vote["id"], vote["annotator"], vote["label"]) for vote in votes)
    landed = {who: len(cast & stored.keys()) for who, cast in sent.items()}
    return {
        "Labels acknowledged": 3 * len(acknowledged),
        "Requests that got a 503 or no reply": statuses.count(503) + statuses.count("no reply"),
        "Requests that got any other error": sum(s not in (200, 503, "no reply") for s in statuses),
        "Acknowledged labels lost": sum(3 - landed[who] for who in acknowledged),
        "Labels stored twice, or never sent": stored.total() - sum(landed.values()),
        "Requests half written": sum(0 < found < 3 for found in landed.values()),
    }


def growth(folder, rounds=1000, warm_up=200):
    """Bytes gained over `rounds` of one label each, with documents and rounds coming and going."""
    serving = Serving(folder / "log", data_dir=folder / "data")
    truth, cache = (Server(folder / "data" / name, durable=False) for name in ("truth", "cache"))

    def sizes():
        with truth.client() as first, cache.client() as second:
            stored = [
                sum(c.memory_usage(key, samples=0) for key in c.scan_iter())
                for c in (first, second)
            ]
        return *stored, serving.running("web")[1].memory_info().rss

    try:
        api = serving.api
        rng = random.Random(0)
        api.register(texts.noise(2000), classes=list("xyz"), preset="paper")
        for step in range(warm_up + rounds):
            if step == warm_up:
                before = sizes()
            api.label(api.selected(n=1, strategy=("bng", "mgl")[step % 2])[0], rng.choice("xyz"))
            api.probabilities("w1 w2", propagate=True)
            if step % 10 == 0:
                api.post("/corpora/c/rounds")
            if step % 50 == 0:
                api.post("/corpora/c/documents", {"documents": [{"id": step, "text": "w1 w2"}]})
                api.post("/corpora/c/documents/delete", {"ids": [step]})
        gained = [now - then for now, then in zip(sizes(), before, strict=True)]
        return dict(zip(["The main Redis", "The cache", "The worker"], gained, strict=True))
    finally:
        serving.stop()
