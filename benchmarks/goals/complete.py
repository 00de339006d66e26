"""The `complete` goal: does the export reach its accuracy, and how much must people label?"""

import json
from itertools import product
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import common
from benchmarks.accuracy.encoders import subset
from benchmarks.projects import Project, holds, in_parallel, service, share_of
from benchmarks.teachers.data import SIX

SEEDS = range(300, 309)
WANTED = 0.95
SMALLEST_BATCH, LARGEST_BATCH = 50, 300
PICTURED = "agnews"


class Look(NamedTuple):
    goal: dict
    truth: float  # the accuracy of the export


def run(data: Path, name: str, has_teacher: bool, seed: int) -> list[Look]:
    """Each batch is half of what `more_labels` forecasts, as a lead might lease them."""
    rows = subset(data, name)
    rows = [rows[at] for at in np.random.default_rng(seed).permutation(len(rows))]
    looks = []
    with service() as api:
        project = Project(api, rows, seed, goal={"kind": "complete", "accuracy": WANTED})
        if has_teacher:
            project.teach(common.read(data / "teachers", name))
        batch = SMALLEST_BATCH
        while True:
            project.label_batch(batch)
            report = project.progress()
            if report["goal"]["accuracy"]:
                looks.append(Look(report["goal"], accuracy_of_export(project)))
                batch = np.clip(report["goal"]["more_labels"] // 2, SMALLEST_BATCH, LARGEST_BATCH)
            if report["stopping"]["advice"] == "stop":
                return looks


def accuracy_of_export(project: Project) -> float:
    lines = project.api.download("/corpora/c/export", format="jsonl").splitlines()
    column = {"human": "label", "model": "predicted_label"}
    exported = map(json.loads, lines)
    return np.mean([row[column[row["source"]]] == project.answers[row["id"]] for row in exported])


def by_people(look: Look) -> float:
    return 100 * look.goal["by_people"] / (look.goal["by_people"] + look.goal["by_model"])


def row(title: str, runs: list[list[Look]]) -> list[object]:
    lasts = [looks[-1] for looks in runs]
    held = [np.mean([holds(x.goal["accuracy"], x.truth) for x in looks]) for looks in runs]
    return [
        title,
        share_of([look.truth >= WANTED for look in lasts]),
        f"{100 * np.mean([look.truth for look in lasts]):.1f}",
        common.interval([by_people(look) for look in lasts], 1),
        f"{np.mean(held):.0%}",
    ]


def draw(alone: list[Look], taught: list[Look]) -> None:
    figure, axis = plt.subplots(figsize=(7, 4), layout="constrained")
    for looks, title in (alone, "People and the model"), (taught, "With a teacher"):
        shares = [by_people(look) for look in looks]
        low, estimate, high = (
            [100 * look.goal["accuracy"][end] for look in looks]
            for end in ("low", "estimate", "high")
        )
        (line,) = axis.plot(shares, estimate, "o-", markersize=3, label=title)
        axis.fill_between(shares, low, high, color=line.get_color(), alpha=0.15)
        axis.plot(shares, [100 * look.truth for look in looks], "x", color=line.get_color())
    axis.plot([], [], "x", color="grey", label="The true accuracy")
    axis.axhline(100 * WANTED, color="grey", linestyle=":", label="The goal")
    axis.set(xlabel="Labelled by people (%)", ylabel="Right in the whole corpus (%)", xlim=0)
    axis.spines[["top", "right"]].set_visible(False)
    axis.grid(alpha=0.25)
    axis.legend(loc="lower right")
    figure.savefig(common.IMAGES / "complete-curve.png", dpi=90)


def main(data: Path) -> None:
    cases = list(product(SIX, (False, True)))
    runs = iter(in_parallel(run, data, [(*case, seed) for case in cases for seed in SEEDS]))
    found = {case: [next(runs) for _ in SEEDS] for case in cases}
    rows = []
    for has_teacher, suffix in (False, ""), (True, ", with a teacher"):
        rows += [row(f"`{name}`{suffix}", found[name, has_teacher]) for name in SIX]
        every = [looks for name in SIX for looks in found[name, has_teacher]]
        rows.append(row(f"**All{suffix}**", every))
    header = ["Corpus", "Reached 95%", "Accuracy", "Labelled by people (%)", "Intervals that held"]
    common.publish("complete", common.table(header, rows))
    draw(found[PICTURED, False][0], found[PICTURED, True][0])


if __name__ == "__main__":
    main(common.arguments(__doc__).parse_args().data)
