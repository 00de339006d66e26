"""Twenty annotators, each posting one label and leasing one more document, again and again."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

import numpy as np

from benchmarks import common
from benchmarks.speed import profiles
from benchmarks.speed.rig import FIRST, RELEASE, Connection, Rig, released_rig, rig, timed
from benchmarks.speed.run import Run, duration, figure

ANNOTATORS, SECONDS = 20, 25
PAUSE = 5  # seconds that an unhurried annotator takes over a text, on average


@dataclass
class Shift:
    """The seconds that each request took, and the requests that failed."""

    labels: list[float] = field(default_factory=list)
    leases: list[float] = field(default_factory=list)
    probes: list[float] = field(default_factory=list)
    errors: list[Exception] = field(default_factory=list)
    seconds: float = 0

    @property
    def labels_a_second(self) -> float:
        return len(self.labels) / self.seconds

    @property
    def lease_p99(self) -> float:
        return np.percentile(self.leases, 99)

    def details(self) -> dict[str, str]:
        def spread(seconds: list[float]) -> str:
            return ", ".join(map(duration, np.percentile(seconds, [50, 99])))

        return {
            "Labels": f"{len(self.labels):,}",
            "Errors": str(len(self.errors)),
            "A label: p50, p99": spread(self.labels),
            "The next document: p50, p99": spread(self.leases),
            "`/readyz`: p50, p99": spread(self.probes),
        }


def measure(run: Run) -> list[str]:
    rows = run.tweets.rows(2)
    with _ready(released_rig(), rows) as on:
        before = _work(on, rows, SECONDS)
    with _ready(rig(), rows) as on:
        unhurried = _work(on, rows, SECONDS, PAUSE)
        now = _work(on, rows, SECONDS)
        _record(run, now, before, on, rows)
    shifts = {f"{PAUSE} seconds a text": unhurried, "No pause": now, f"No pause, {RELEASE}": before}
    return [
        common.columns({title: shift.details() for title, shift in shifts.items()}),
        "The floor is two requests to a bare route for a label, and one for a lease. Such a "
        f"request takes {duration(run.request_floor)}.",
    ]


def _record(run: Run, now: Shift, before: Shift, on: Rig, rows: list[dict]) -> None:
    profile = profiles.of(on, lambda: _work(on, rows, profiles.SECONDS))
    ratio = now.labels_a_second / before.labels_a_second
    cells = {
        "Work": "Labels a second, with no pause",
        "nextlabel": figure(now.labels_a_second),
        "Against": f"{RELEASE}: {figure(before.labels_a_second)}",
        "Ratio": figure(ratio),
    }
    floors = 1 / now.labels_a_second / (2 * run.request_floor)
    run.record(cells, "At least 5", is_met=ratio >= 5, floors=floors, profile=profile)

    ratio = now.lease_p99 / before.lease_p99
    cells = {
        "Work": "The next document's p99, with no pause",
        "nextlabel": duration(now.lease_p99),
        "Against": f"{RELEASE}: {duration(before.lease_p99)}",
        "Ratio": figure(ratio),
    }
    floors = now.lease_p99 / run.request_floor
    run.record(cells, "0.2", is_met=ratio <= 0.2, floors=floors, profile=profile)


@contextmanager
def _ready(starting: AbstractContextManager[Rig], rows: list[dict]) -> Iterator[Rig]:
    with starting as on:
        on.load("default", rows)
        on.label(rows[:FIRST])
        # Requests that come at once go to both workers, so that both have the index.
        with ThreadPoolExecutor(ANNOTATORS) as pool:
            paths = [f"/select?n=1&seed={seed}" for seed in range(ANNOTATORS)]
            list(pool.map(lambda path: Connection(on.serving.url)("GET", path), paths))
        yield on


def _work(on: Rig, rows: list[dict], seconds: float, pause: float = 0) -> Shift:
    answers = {row["id"]: row["label"] for row in rows}
    shift = Shift()
    began = time.monotonic()
    end = began + seconds

    def ask(call: Connection, waits: list[float], *request: object) -> dict:
        reply = {}
        try:
            waits.append(timed(lambda: reply.update(call(*request))))
        except (RuntimeError, OSError) as error:
            shift.errors.append(error)
        return reply

    def annotate(who: int) -> None:
        call = Connection(on.serving.url)
        rng = random.Random(who)
        lease = f"/select?n=1&annotator={who}"
        time.sleep(rng.uniform(0, pause))
        while time.monotonic() < end:
            for item in ask(call, shift.leases, "POST", lease).get("items", []):
                time.sleep(rng.uniform(0, 2 * pause))
                label = {"id": item["id"], "label": answers[item["id"]], "annotator": who}
                ask(call, shift.labels, "POST", "/corpora/c/labels", {"labels": [label]})

    with ThreadPoolExecutor(ANNOTATORS) as pool:
        team = pool.map(annotate, range(ANNOTATORS))
        while time.monotonic() < end:
            ask(Connection(on.serving.url), shift.probes, "GET", "/readyz")
            time.sleep(0.1)
        list(team)
    shift.seconds = time.monotonic() - began
    return shift
