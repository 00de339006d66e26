"""The time of a round on 100,000 tweets: nextlabel over HTTP, beside small-text in process."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from sklearn.feature_extraction.text import TfidfVectorizer
from small_text import (
    BreakingTies,
    ConfidenceEnhancedLinearSVC,
    PoolBasedActiveLearner,
    SklearnClassifierFactory,
    SklearnDataset,
)

from benchmarks import common
from tests.support.processes import Serving, eventually

SETUPS = ("paper", "bng"), ("default", "auto")
FIRST, BATCH, ROUNDS = 1000, 250, 7  # so that the middle round has 2,000 labels


def tweets(data: Path, n_classes: int) -> list[dict]:
    rows = common.read(data, "tweets_100k")
    if n_classes == 2:
        return [row | {"label": str(row["label"] == "red_heart")} for row in rows]
    return rows


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def our_rounds(
    serving: Serving, rows: list[dict], name: str, preset: str, strategy: str
) -> Iterator[None]:
    api, answers = serving.api, {row["id"]: row["label"] for row in rows}
    api.register(rows, labelled=FIRST, name=name, preset=preset)
    eventually(lambda: api.get(f"/corpora/{name}")["status"] == "ready", 600)
    while True:
        batch = api.selected(corpus=name, strategy=strategy, n=BATCH)
        yield
        labels = [{"id": id_, "label": answers[id_]} for id_ in batch]
        api.post(f"/corpora/{name}/labels", {"labels": labels})


@cache  # in the peer's process, which keeps it from one round to the next
def small_text_rounds(data: Path, n_classes: int) -> Iterator[None]:
    rows = tweets(data, n_classes)
    truth = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    features = TfidfVectorizer().fit_transform(row["text"] for row in rows)
    dataset = SklearnDataset(features, truth, target_labels=np.arange(n_classes))
    factory = SklearnClassifierFactory(ConfidenceEnhancedLinearSVC(), n_classes)
    learner = PoolBasedActiveLearner(factory, BreakingTies(), dataset)
    learner.initialize_data(np.arange(FIRST), truth[:FIRST])
    while True:
        batch = learner.query(BATCH)
        yield
        learner.update(truth[batch])


def small_text_round(data: Path, n_classes: int) -> float:
    return timed(small_text_rounds(data, n_classes).__next__)


def peak_mb(processes: list[psutil.Process]) -> float:
    """The most resident memory that any one of them has had."""
    peaks = []
    for process in processes:
        with suppress(OSError):  # a job's process may have just ended
            peaks += re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return max(map(int, peaks)) * 1024 / 1e6


def compare(
    data: Path, n_classes: int, serving: Serving, preset: str, strategy: str
) -> list[object]:
    rounds = our_rounds(serving, tweets(data, n_classes), f"{preset}-{n_classes}", preset, strategy)
    with ProcessPoolExecutor(1) as peer:
        pairs = [
            (timed(rounds.__next__), peer.submit(small_text_round, data, n_classes).result())
            for _ in range(1 + ROUNDS)
        ]
    ours, theirs = zip(*pairs[1:], strict=True)  # the first pair is the set-up
    ratios = np.divide(ours, theirs)
    spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    seconds = [f"{median(side):.3f} s" for side in (ours, theirs)]
    return [
        f"`{preset}`, `{strategy}`",
        n_classes,
        *seconds,
        spread,
        f"{peak_mb(serving.running('web')):.0f} MB",
    ]


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        serving = Serving(Path(folder) / "log", data_dir=Path(folder) / "data", workers=2)
        try:
            rows = [
                compare(data, n_classes, serving, *setup)
                for setup in SETUPS
                for n_classes in (2, 20)
            ]
        finally:
            serving.stop()
    header = [
        "Preset, strategy",
        "Classes",
        "nextlabel",
        "small-text",
        "Ratio: median (range)",
        "Largest API worker",
    ]
    common.publish("speed", f"{common.table(header, rows)}\n\nMeasured on {common.machine()}.")


if __name__ == "__main__":
    main()
