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


def compare(rows: list[dict], dask: Dask, alone: Rig, spread: Rig) -> dict[str, str]:
    found, file, unlabelled = {}, as_file(rows), iter(range(LABELS, len(rows), BATCH))
    builds = []
    for on in spread, alone:
        on.create("default")
        on.upload(file)
        builds.append(timed(on.await_build))
        on.label(rows[:LABELS])
        batch(on, "random")
    found["Build: cluster, one machine"] = "{:.0f} s, {:.0f} s".format(*builds)

    def turn(ask: Callable[[Rig], object]) -> tuple[float, float, int, object, object]:
        """Both get the same 250 labels, and are then asked."""
        start, answers = next(unlabelled), []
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
        found[f"{name}: on the wire"] = f"{median(sent) / 1e6:,.0f} MB"
        if name in asks:
            alike = min(len(a & b) for a, b in zip(ours, theirs, strict=True))
            found[f"{name}: fewest of {BATCH} picks alike"] = str(alike)
        else:
            found[f"{name}: largest difference"] = f"{abs(np.subtract(ours, theirs)).max():.5f}"

    workers, scheduler = (
        peak_mb([psutil.Process(each.pid) for each in group])
        for group in (dask.workers, [dask.scheduler])
    )
    found |= {
        "The matrix on each worker": ", ".join(f"{held / 1e6:,.0f} MB" for held in dask.held()),
        "Peak of a Dask worker, and of the scheduler": f"{workers:,.0f} MB, {scheduler:,.0f} MB",
        "Peak of the job worker": f"{spread.job_peak_mb:,.0f} MB",
        "Redis: the truth, the cache": "{:,.0f} MB, {:,.0f} MB".format(
            *(spread.redis_bytes(name) / 1e6 for name in ("truth", "cache"))
        ),
    }
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(turn, asks["`auto`"])
        while not any(dask.client.processing().values()):
            time.sleep(0.001)
        dask.workers[0].kill()
        seconds, _, _, ours, theirs = killed.result()
    return found | {"`auto` with a worker killed": f"{seconds:.0f} s, {len(ours & theirs)} alike"}


def main() -> None:
    rows, columns = tweets(common.arguments(__doc__).parse_args().data, n_classes=2), {}
    for times in 1, 10:
        with (
            TemporaryDirectory() as folder,
            Dask(Path(folder)) as dask,
            rig(workers=1) as alone,
            rig(workers=1, dask_scheduler=dask.address) as spread,
        ):
            columns[f"{times * len(rows):,}"] = compare(paired(rows, times), dask, alone, spread)
    common.publish("cluster", f"{common.columns(columns)}\n\nMeasured on {common.machine()}.")


if __name__ == "__main__":
    main()
