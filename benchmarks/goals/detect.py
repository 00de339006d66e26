"""The `detect` goal: the F1 that it reaches, and whether its intervals and certificates hold."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import common
from benchmarks.projects import Project, holds, in_parallel, service, share_of, width

LABELS, BATCH, RARE_SHARE = 600, 50, 0.08
F1_SEEDS, INTERVAL_SEEDS = range(100, 120), range(200, 234)
# Whether each corpus is thinned, and the precisions that are asked of it.
CORPORA = {
    "offensive": (True, (0.25, 0.4)),
    "id_hate": (True, (0.5, 0.7)),
    "sms_spam": (False, (0.9, 0.95)),
}
RATES = "precision", "recall", "f1"


class Split(NamedTuple):
    pool: list[dict]
    test: list[dict]
    name: str  # of the rare class
    weights: np.ndarray  # (test,), which give that class its share

    @staticmethod
    def of(data: Path, corpus: str, seed: int, uploaded_share: float) -> "Split":
        """Only the pool is thinned. The test keeps the other examples, to make it more exact."""
        rows = common.read(data, corpus)
        rows = [rows[at] for at in np.random.default_rng(seed).permutation(len(rows))]
        names, counts = np.unique([row["label"] for row in rows], return_counts=True)
        name = str(names[counts.argmin()])
        is_rare = np.array([row["label"] == name for row in rows])
        odds = RARE_SHARE / (1 - RARE_SHARE) if CORPORA[corpus][0] else counts.min() / counts.max()
        n_common = int(uploaded_share * counts.max())
        is_uploaded = np.where(
            is_rare, is_rare.cumsum() <= odds * n_common, (~is_rare).cumsum() <= n_common
        )
        rare_in_test = is_rare[~is_uploaded]
        weight = odds * (~rare_in_test).sum() / rare_in_test.sum()
        pool, test = ([rows[at] for at in np.flatnonzero(x)] for x in (is_uploaded, ~is_uploaded))
        # Thinning kept the first of the rare class, so the pool is shuffled again.
        pool = [pool[at] for at in np.random.default_rng(seed).permutation(len(pool))]
        return Split(pool, test, name, np.where(rare_in_test, weight, 1))

    def rates(self, items: list[dict]) -> dict[str, float]:
        """The true figures of these predictions."""
        is_flagged = np.array([item["label"] == self.name for item in items])
        is_rare = np.array([row["label"] == self.name for row in self.test])
        hits, flagged, rare = (
            self.weights @ x for x in (is_flagged & is_rare, is_flagged, is_rare)
        )
        figures = hits / max(flagged, 1e-9), hits / rare, 2 * hits / (flagged + rare)
        return dict(zip(RATES, figures, strict=True))


def reached(data: Path, corpus: str, seed: int, kind: str) -> dict[str, float]:
    split = Split.of(data, corpus, seed, 0.8)
    goal = {"kind": kind, "class": split.name} if kind == "detect" else {"kind": kind}
    with service() as api:
        project = Project(api, split.pool, seed, goal=goal)
        for _ in range(LABELS // BATCH):
            project.label_batch(BATCH)
        return split.rates(project.predict(split.test))


def f1(data: Path) -> None:
    kinds = "classify", "detect"
    runs = iter(in_parallel(reached, data, list(product(CORPORA, F1_SEEDS, kinds))))
    rows = []
    for corpus in CORPORA:
        pairs = [[next(runs) for _ in kinds] for _ in F1_SEEDS]
        for kind, own in zip(kinds, zip(*pairs, strict=True), strict=True):
            figures = (common.interval([100 * run[rate] for run in own], 1) for rate in RATES)
            rows.append([f"`{corpus}`", f"`{kind}`", *figures])
    common.publish("detect-f1", common.table(["Corpus", "Goal", "Precision", "Recall", "F1"], rows))


def reported(data: Path, corpus: str, seed: int) -> dict:
    """The goal's figures and the truth, by the labels so far and the precision that is wanted."""
    split = Split.of(data, corpus, seed, 0.5)
    goal = {"kind": "detect", "class": split.name}
    looks = {}
    with service() as api:
        project = Project(api, split.pool, seed, goal=goal)
        for labels in range(BATCH, LABELS + 1, BATCH):
            project.label_batch(BATCH)
            levels = {LABELS // 2: CORPORA[corpus][1], LABELS: (*CORPORA[corpus][1], None)}
            for level in levels.get(labels, ()):
                api.patch(goal=goal | ({"precision": level} if level else {}))
                report = project.progress()
                is_needed = report["goal"]["certified"] or not level
                truth = split.rates(project.predict(split.test)) if is_needed else None
                looks[labels, level] = report["goal"], truth
    (share,) = (each["share"] for each in report["classes"] if each["name"] == split.name)
    is_rare = [row["label"] == split.name for row in split.pool]
    return {"looks": looks, "share": holds(share, np.mean(is_rare))}


def interval_row(title: str, runs: list[dict]) -> list[object]:
    cells = []
    for rate in RATES:
        pairs = [run["looks"][LABELS, None] for run in runs]
        known = [(goal[rate], truth[rate]) for goal, truth in pairs if goal[rate]]
        mean_width = 100 * np.mean([width(interval) for interval, _ in known])
        cells += [share_of([holds(*pair) for pair in known]), f"{mean_width:.0f}"]
    return [title, *cells, share_of([run["share"] for run in runs])]


def certificate_row(title: str, cases: list[tuple[dict, float]]) -> list[object]:
    """Each case is a project's looks and a wanted precision."""
    firsts, kept, has_forecast, foretold = [], [], [], {True: [], False: []}
    for looks, level in cases:
        early, late = looks[LABELS // 2, level], looks[LABELS, level]
        if first := next((look for look in (early, late) if look[0]["certified"]), None):
            firsts.append(first[1]["recall"])
            kept.append(first[1]["precision"] >= level)
        if not early[0]["certified"]:
            has_forecast.append(early[0]["more_labels"] is not None)
            is_near = (early[0]["more_labels"] or np.inf) <= LABELS // 2
            foretold[is_near].append(late[0]["certified"])
    recall = f"{100 * np.mean(firsts):.0f}" if firsts else "–"
    forecasts = share_of(has_forecast), share_of(foretold[True]), share_of(foretold[False])
    return [title, f"{len(kept)} of {len(cases)}", share_of(kept), recall, *forecasts]


def draw(goal: dict, truth: dict[str, float]) -> None:
    figure, axis = plt.subplots(figsize=(7, 4), layout="constrained")
    points = [point for point in goal["curve"] if point["precision"]]
    recalls = [100 * point["recall"]["estimate"] for point in points]
    low, estimate, high = (
        [100 * point["precision"][end] for point in points] for end in ("low", "estimate", "high")
    )
    axis.fill_between(recalls, low, high, alpha=0.15, label="90% interval of the precision")
    axis.plot(recalls, estimate, "o-", markersize=3, label="goal.curve")
    axis.axhline(100 * goal["wanted"], color="grey", linestyle=":", label="The wanted precision")
    chosen = (100 * goal[rate]["estimate"] for rate in ("recall", "precision"))
    axis.plot(*chosen, "o", markersize=9, color="tab:green", label="The certified threshold")
    actual = 100 * truth["recall"], 100 * truth["precision"]
    axis.plot(*actual, "x", markersize=9, color="black", label="Its figures on new texts")
    axis.set(xlabel="Recall (%)", ylabel="Precision (%)", xlim=(0, 100), ylim=(0, 102))
    axis.spines[["top", "right"]].set_visible(False)
    axis.grid(alpha=0.25)
    axis.legend(loc="lower left")
    figure.savefig(common.IMAGES / "detect-curve.png", dpi=90)


def intervals(data: Path) -> None:
    runs = iter(in_parallel(reported, data, list(product(CORPORA, INTERVAL_SEEDS))))
    by_corpus = {corpus: [next(runs) for _ in INTERVAL_SEEDS] for corpus in CORPORA}
    rows = [interval_row(f"`{corpus}`", own) for corpus, own in by_corpus.items()]
    rows.append(interval_row("**All**", [run for own in by_corpus.values() for run in own]))
    header = ["Corpus", "Precision held", "Width", "Recall held", "Width", "F1 held", "Width"]
    common.publish("detect-intervals", common.table([*header, "Share held"], rows))

    cases = {
        f"`{corpus}`, {level:.0%}": [(run["looks"], level) for run in own]
        for corpus, own in by_corpus.items()
        for level in CORPORA[corpus][1]
    }
    cases["**All**"] = [case for some in cases.values() for case in some]
    header = ["Wanted", "Certified", "It held", "Recall"]
    header += ["Had a forecast", "Foretold, and came", "Not, but came"]
    rows = [certificate_row(*each) for each in cases.items()]
    common.publish("detect-certificates", common.table(header, rows))
    looks = (run["looks"][LABELS, CORPORA["id_hate"][1][0]] for run in by_corpus["id_hate"])
    draw(*next(look for look in looks if look[0]["certified"]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (f1, intervals)}
    parser = common.arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    for part in [args.only] if args.only else parts:
        parts[part](args.data)
