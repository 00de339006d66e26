"""The `classify` goal, in whole projects through the service: when does it say `stop`?

The corpora's own labels answer for the annotator.
"""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import common
from benchmarks.accuracy.encoders import subset
from benchmarks.accuracy.protocol import NINE
from benchmarks.projects import Project, in_parallel, service
from benchmarks.teachers.data import SIX
from nextlabel.learning.goals.base import MIN_GAIN
from nextlabel.learning.quality.simulation import split

APART = ["offensive", "id_hate", "zh_shopping", "amazon_books"]  # had no part in choosing the rule
REVIEWS = "adhd beta_blockers estrogens kitchenham ppi triptans".split()
SEEDS = range(3)
BATCH, BETWEEN_LOOKS = 100, 200
MOST_LABELS, MOST_WITH_A_TEACHER, MOST_WHEN_RARE = 3000, 2000, 1000
PICTURED = "agnews"


class Run(NamedTuple):
    accuracies: dict[int, float]  # the true ones, by the number of labels
    reports: dict[int, dict]  # up to the first `stop`
    stopped_at: int  # or the last number of labels

    @property
    def saved(self) -> int:
        return max(self.accuracies) - self.stopped_at

    @property
    def last_accuracy(self) -> float:
        return self.accuracies[max(self.accuracies)]

    @property
    def given_up(self) -> float:
        return self.last_accuracy - self.accuracies[self.stopped_at]


def run_to_the_end(data: Path, name: str, seed: int, has_teacher: bool) -> Run:
    """A fifth of the corpus is never uploaded, and the accuracy on it is the truth."""
    rows = subset(data, name) if has_teacher else common.read(data, name)
    test, pool = ([rows[at] for at in part] for part in split(len(rows), seed))
    most = MOST_WITH_A_TEACHER if has_teacher else MOST_LABELS
    accuracies, reports, stopped_at = {}, {}, most
    with service() as api:
        project = Project(api, pool, seed)
        if has_teacher:
            project.teach(common.read(data / "teachers", name))
        for labels in range(BATCH, most + 1, BATCH):
            project.label_batch(BATCH)
            if labels % BETWEEN_LOOKS:
                continue
            if labels < stopped_at:
                reports[labels] = project.progress()
                if reports[labels]["stopping"]["advice"] == "stop":
                    stopped_at = labels
            if labels in (stopped_at, most) or name == PICTURED:
                accuracies[labels] = project.accuracy(test)
    return Run(accuracies, reports, stopped_at)


def runs_of(data: Path, names: list[str], *, has_teacher: bool) -> dict[str, list[Run]]:
    jobs = [(name, seed, has_teacher) for name in names for seed in SEEDS]
    runs = iter(in_parallel(run_to_the_end, data, jobs))
    return {f"`{name}`": [next(runs) for _ in SEEDS] for name in names}


def stopping_table(groups: dict[str, dict[str, list[Run]]]) -> str:
    def row(title: str, runs: list[Run]) -> list[object]:
        given_up = [100 * run.given_up for run in runs]
        return [
            title,
            f"{sum(run.saved > 0 for run in runs)} of {len(runs)}",
            f"{np.mean([run.saved for run in runs]):,.0f}",
            f"{100 * np.mean([run.last_accuracy for run in runs]):.1f}",
            common.interval(given_up, 1),
            f"{max(given_up):.1f}".replace("-", "−"),
        ]

    rows = []
    for title, by_corpus in groups.items():
        rows += [row(*each) for each in by_corpus.items()]
        rows.append(row(f"**{title}**", [run for runs in by_corpus.values() for run in runs]))
    header = ["Corpus", "Stopped early", "Labels saved", "Last accuracy", "Given up", "At worst"]
    return common.table(header, rows)


def suggested(report: dict) -> str | None:
    return (report["goal"]["suggested"] or {}).get("kind")


def draw(run: Run) -> None:
    figure, (above, below) = plt.subplots(2, figsize=(8, 5), sharex=True, layout="constrained")
    above.plot(list(run.accuracies), [100 * each for each in run.accuracies.values()], "o-")
    above.set_ylabel("True accuracy (%)")
    gains = [100 * report["goal"]["doubling_gain"] for report in run.reports.values()]
    below.plot(list(run.reports), gains, "o-")
    below.axhline(100 * MIN_GAIN, color="grey", linestyle=":", label="min_gain")
    below.set(xlabel="Labels", ylabel="doubling_gain (points)", xlim=0, ylim=0)
    for axis in above, below:
        axis.axvline(run.stopped_at, color="tab:green", label="The first stop")
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(alpha=0.25)
    below.legend()
    figure.savefig(common.IMAGES / "classify-stop.png", dpi=80)


def stopping(data: Path) -> None:
    nine, apart = (runs_of(data, names, has_teacher=False) for names in (NINE, APART))
    common.publish("stopping", stopping_table({"The nine": nine, "The four": apart}))
    runs = [run for each in (nine | apart).values() for run in each]
    kinds = Counter(suggested(report) for run in runs for report in run.reports.values())
    counted = f"Of {kinds.total()} reports, {kinds['find']} suggested `find`"
    common.publish("false-alarms", f"{counted} and {kinds['detect']} suggested `detect`.")
    draw(nine[f"`{PICTURED}`"][0])


def teachers(data: Path) -> None:
    runs = runs_of(data, SIX, has_teacher=True)
    common.publish("stopping-with-a-teacher", stopping_table({"All": runs}))


def rare_class_reports(data: Path, name: str, strategy: str, is_leased: bool) -> list[dict]:
    """From one document of each class, with a report after each 100 labels from 200 on."""
    rows = common.read(data, name)
    (_, n_common), (rare, _) = Counter(row["label"] for row in rows).most_common()
    if name == "offensive":  # thinned to 8%
        ids = [row["id"] for row in rows if row["label"] == rare]
        dropped = set(ids[n_common * 8 // 92 :])
        rows = [row for row in rows if row["id"] not in dropped]
    options = {"strategy": strategy} | ({"target": rare} if strategy == "relevant" else {})
    reports = []
    with service() as api:
        project = Project(api, rows, seed=0)
        project.label(list({label: id_ for id_, label in project.answers.items()}.values()))
        for labels in range(25, min(MOST_WHEN_RARE + 1, len(rows) - 2), 25):
            project.label_batch(25, is_leased=is_leased, **options)
            if labels >= 200 and labels % 100 == 0:
                reports.append(project.progress())
    return reports


def rare_classes(data: Path) -> None:
    piles = {
        "The six reviews": [f"screening_{name}" for name in REVIEWS],
        "`sms_spam`": ["sms_spam"],
        "`offensive` at 8%": ["offensive"],
    }
    ways = {
        "`relevant`": ("relevant", True),
        "`auto`": ("auto", True),
        "`auto`, with no audit": ("auto", False),
    }
    rows = []
    for title, names in piles.items():
        for how, way in ways.items():
            found = in_parallel(rare_class_reports, data, [(name, *way) for name in names])
            reports = [report for each in found for report in each]
            stops = sum(report["stopping"]["advice"] == "stop" for report in reports)
            kinds = Counter(map(suggested, reports))
            counts = len(reports), stops, kinds["find"], kinds["detect"]
            rows.append([title, how, *counts])
    header = ["Corpus", "Strategy", "Reports", "`stop`", "Suggested `find`", "Suggested `detect`"]
    common.publish("rare-classes", common.table(header, rows))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stopping, teachers, rare_classes)}
    parser = common.arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    for part in [args.only] if args.only else parts:
        parts[part](args.data)
