"""A Dask scheduler and two workers beside one machine: the same answers, and what they cost."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks import common
from benchmarks.speed.rig import BATCH, Rig, as_file, paired, peak_mb, rig, timed, tweets
from tests.support.dask import Dask

LABELS, TURNS = 2000, 3
SIZES, GOAL = (100_000, 1_000_000), 100_000_000  # documents: measured, and worked out


def wire_bytes() -> int:
    """All that has crossed the loopback. Redis is on unix sockets, and so is not counted."""
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def batch(on: Rig, strategy: str) -> set[str]:
    return {
        item["id"] for item in on.call("GET", f"/select?strategy={strategy}&n={BATCH}")["items"]
    }


def propagated(on: Rig, rows: list[dict]) -> np.ndarray:
    ids = [row["id"] for row in rows[:: len(rows) // 200]]
    items = on.call("POST", "/predict?propagate=true", {"ids": ids})["items"]
    return np.array([item["probabilities"]["True"] for item in items])


def compare(rows: list[dict], dask: Dask, alone: Rig, spread: Rig) -> tuple[dict, dict]:
    """How the two compare, in words; and what the cluster moves and holds, in MB."""
    found = {}
    sizes = {}
    builds = []
    file = as_file(rows)
    unlabelled = iter(range(LABELS, len(rows), BATCH))
    for on in spread, alone:
        on.create("default")
        on.upload(file)
        builds.append(timed(on.await_build))
        on.replace_api_workers()  # or their peak would be the upload's, which can come in parts
        on.label(rows[:LABELS])
        batch(on, "random")
    found["Build: cluster, one machine"] = "{:.0f} s, {:.0f} s".format(*builds)

    def turn(ask: Callable[[Rig], object]) -> tuple[float, float, int, object, object]:
        """Both get the same 250 labels, and are then asked."""
        start = next(unlabelled)
        answers = []
        for on in spread, alone:
            on.label(rows[start : start + BATCH])
        before = wire_bytes()
        there = timed(lambda: answers.append(ask(spread)))
        sent = wire_bytes() - before
        return there, timed(lambda: answers.append(ask(alone))), sent, *answers

    asks = {f"`{name}`": lambda on, name=name: batch(on, name) for name in ("auto", "bng")}
    for name, ask in (asks | {"Propagation": lambda on: propagated(on, rows)}).items():
        there, here, sent, ours, theirs = zip(*(turn(ask) for _ in range(TURNS)), strict=True)
        found[f"{name}: cluster, one machine"] = f"{median(there):.2f} s, {median(here):.2f} s"
        sizes[f"{name}: on the wire in a round"] = median(sent) / 1e6
        if name in asks:
            alike = min(len(a & b) for a, b in zip(ours, theirs, strict=True))
            found[f"{name}: fewest of {BATCH} picks alike"] = str(alike)
        else:
            found[f"{name}: largest difference"] = f"{abs(np.subtract(ours, theirs)).max():.5f}"

    found["The matrix on each worker"] = ", ".join(f"{held / 1e6:,.0f} MB" for held in dask.held())
    sizes |= {
        "The matrix": sum(dask.held()) / 1e6,
        "Dask's workers: their peaks, added": sum(
            peak_mb([psutil.Process(worker.pid)]) for worker in dask.workers
        ),
        "Dask's scheduler: its peak": peak_mb([psutil.Process(dask.scheduler.pid)]),
        "The job worker: its peak": spread.job_peak_mb,
        "An API worker: its peak in rounds": spread.api_peak_mb(),
        "The main Redis": spread.redis_bytes("truth") / 1e6,
        "The cache": spread.redis_bytes("cache") / 1e6,
    }
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(turn, asks["`auto`"])
        while not any(dask.client.processing().values()):
            time.sleep(0.001)
        dask.workers[0].kill()
        seconds, _, _, ours, theirs = killed.result()
    found["`auto` with a worker killed"] = f"{seconds:.0f} s, {len(ours & theirs)} alike"
    return found, sizes


def projected(small: dict[str, float], large: dict[str, float]) -> str:
    """A straight line through each pair of sizes, out to `GOAL`. A fall is taken as noise."""
    rows = []
    for name, few in small.items():
        slope = max(0, large[name] - few) / (SIZES[1] - SIZES[0])
        at_goal = large[name] + slope * (GOAL - SIZES[1])
        measured = f"{few:,.0f} MB", f"{large[name]:,.0f} MB"
        rows.append([name, *measured, f"{slope * 1e6:,.0f}", f"{at_goal / 1000:,.1f} GB"])
    header = "Documents", *(f"{n:,}" for n in SIZES), "Bytes for each more", f"{GOAL:,}"
    return common.table(header, rows)


def main() -> None:
    rows = tweets(common.arguments(__doc__).parse_args().data, n_classes=2)
    columns = {}
    sizes = {}
    for n in SIZES:
        with (
            TemporaryDirectory() as folder,
            Dask(Path(folder)) as dask,
            rig(workers=1) as alone,
            rig(workers=1, dask_scheduler=dask.address) as spread,
        ):
            columns[f"{n:,}"], sizes[n] = compare(paired(rows, n // len(rows)), dask, alone, spread)
    common.publish("cluster", f"{common.columns(columns)}\n\nMeasured on {common.machine()}.")
    common.publish("projection", projected(*sizes.values()))


if __name__ == "__main__":
    main()
