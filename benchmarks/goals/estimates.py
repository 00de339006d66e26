"""Do the intervals of `/progress` hold the truth? Shares are set beside ppi-python's.

At least half of each corpus is never uploaded. The figures on it are the truth for new texts.
"""

import json
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import common
from benchmarks.accuracy.protocol import NINE
from benchmarks.projects import Project, holds, in_parallel, service, share_of, width

SEEDS = range(12)
BUDGETS = 300, 600, 1000
BATCH = 50
MOST_UPLOADED = 4000
PPI = Path(sys.prefix) / "ppi-python/bin/python", Path(__file__).with_name("ppi_peer.py")


def run(data: Path, name: str, seed: int) -> dict:
    rows = common.read(data, name)
    rng = np.random.default_rng(seed)
    rows = [rows[at] for at in rng.permutation(len(rows))]
    n_uploaded = min(MOST_UPLOADED, len(rows) // 2)
    pool, test = rows[:n_uploaded], rows[n_uploaded:]
    classes = sorted({row["label"] for row in rows})
    with service() as api:
        project = Project(api, pool, seed, classes=classes)
        for _ in range(BUDGETS[seed % len(BUDGETS)] // BATCH):
            project.label_batch(BATCH)
        report, items = project.progress(), project.predict(test)

    truth = np.array([[row["label"] == each for each in classes] for row in test])
    said = np.array([[item["label"] == each for each in classes] for item in items])
    probabilities = np.array([[item["probabilities"][each] for each in classes] for item in items])
    hits = (truth & said).sum(axis=0)
    accuracy = hits.sum() / len(test)
    counts = Counter(row["label"] for row in pool)

    def checked(figure: str, truths: np.ndarray) -> list[bool]:
        pairs = zip(report["classes"], truths, strict=True)
        return [holds(each[figure], value) for each, value in pairs if each[figure]]

    return {
        "accuracy": holds(report["accuracy"], accuracy),
        "error": report["accuracy"]["estimate"] - accuracy,
        "width": width(report["accuracy"]),
        "precision": checked("precision", hits / said.sum(axis=0).clip(min=1)),
        "recall": checked("recall", hits / truth.sum(axis=0)),
        "share": checked("share", np.array([counts[each] / len(pool) for each in classes])),
        "share_width": np.mean([width(each["share"]) for each in report["classes"]]),
        "for_peer": {"truth": truth, "predicted": probabilities, "n": report["audit"]},
    }


def add_peer(runs: list[dict]) -> None:
    """It has the same model's probabilities, and as many random labels as the audit has."""
    with TemporaryDirectory() as folder:
        paths = [f"{folder}/{at}.npz" for at in range(len(runs))]
        for path, each in zip(paths, runs, strict=True):
            np.savez(path, **each["for_peer"])
        found = json.loads(subprocess.check_output([*PPI, *paths]))
    for each, (held, mean_width) in zip(runs, found, strict=True):
        each |= {"peer": held, "peer_width": mean_width}


def accuracy_row(title: str, runs: list[dict]) -> list[object]:
    errors = [100 * each["error"] for each in runs]
    return [
        title,
        share_of([each["accuracy"] for each in runs]),
        common.interval(errors, 1),
        f"{100 * np.mean([each['width'] for each in runs]):.1f}",
        *(coverage(runs, figure) for figure in ("precision", "recall")),
    ]


def share_row(title: str, runs: list[dict]) -> list[object]:
    ours, theirs = (np.array([each[key] for each in runs]) for key in ("share_width", "peer_width"))
    held = f"{np.mean([each['peer'] for each in runs]):.0%}"
    widths = f"{100 * ours.mean():.1f}", f"{100 * theirs.mean():.1f}"
    return [title, coverage(runs, "share"), held, *widths, f"{ours.mean() / theirs.mean():.2f}"]


def coverage(runs: list[dict], figure: str) -> str:
    """Each project counts alike, however many classes it has."""
    return f"{np.mean([np.mean(each[figure]) for each in runs]):.0%}"


def main(data: Path) -> None:
    runs = in_parallel(run, data, list(product(NINE, SEEDS)))
    add_peer(runs)
    groups = {f"`{name}`": runs[at * len(SEEDS) :][: len(SEEDS)] for at, name in enumerate(NINE)}
    groups["**All**"] = runs
    header = ["Corpus", "Accuracy held", "Bias", "Width", "Precision held", "Recall held"]
    common.publish("estimates", common.table(header, [accuracy_row(*x) for x in groups.items()]))
    header = ["Corpus", "Held", "ppi-python held", "Width", "ppi-python's width", "Ratio"]
    common.publish("class-shares", common.table(header, [share_row(*x) for x in groups.items()]))


if __name__ == "__main__":
    main(common.arguments(__doc__).parse_args().data)
