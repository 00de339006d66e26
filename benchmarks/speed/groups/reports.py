"""Each report, when it is the first request after one more label, beside a round."""

from functools import partial

from benchmarks.speed import series
from benchmarks.speed.rig import BATCH, Annotator, Rig, Timing, rig, timed
from benchmarks.speed.run import Run, duration

REPORTS = {
    "`/progress`": "/corpora/c/progress",
    "`/review`": "/corpora/c/review",
    "The status page": "/?corpus=c",
}
LEASED_BATCHES, ROUNDS = 5, 3  # which end at 2,000 labels
TURNS = 9  # so that each series passes two checkpoints


def measure(run: Run) -> list[str]:
    with rig(workers=1) as on:
        for n_classes in 2, 20:
            on.load("default", rows := run.tweets.rows(n_classes))
            annotator = Annotator(on.call, rows)
            for _ in range(LEASED_BATCHES):  # so that there is an audit to report on
                annotator.lease(BATCH)
                annotator.label()
            one_round = on.rounds(rows, "auto", first=0)
            rounds = [one_round() for _ in range(ROUNDS)]

            for name, path in REPORTS.items():
                step = partial(_after_a_label, on, annotator, path)
                step()
                [seconds] = series.in_turns(series.many(step), turns=TURNS)
                timing = Timing(f"{name}, {n_classes} classes", "a round", seconds, rounds, 2)
                series.record(run, timing, on, step, requests=1)
    return [f"The floor is one request to a bare route: {duration(run.request_floor)}."]


def _after_a_label(on: Rig, annotator: Annotator, path: str) -> float:
    annotator.lease()
    annotator.label()
    return timed(lambda: on.call("GET", path))
