"""Long series of single labels, in which most steps are quick and a few do the work of many."""

import time
from collections.abc import Callable
from statistics import mean, median

import numpy as np

from benchmarks.speed import profiles
from benchmarks.speed.rig import Rig, Timing
from benchmarks.speed.run import Run, duration, figure

TURNS, STEPS_A_TURN = 20, 15
MOST_SECONDS = 40  # after which no further turn begins

Side = Callable[[], list[float]]


def many(step: Callable[[], float]) -> Side:
    return lambda: [step() for _ in range(STEPS_A_TURN)]


def once(step: Callable[[], float]) -> Side:
    """For a peer whose steps are all alike."""
    return lambda: [step()]


def in_turns(*sides: Side, turns: int = TURNS) -> list[list[float]]:
    """The seconds of every step of each side."""
    seconds: list[list[float]] = [[] for _ in sides]
    end = time.monotonic() + MOST_SECONDS
    for _ in range(turns):
        for side, so_far in zip(sides, seconds, strict=True):
            so_far += side()
        if time.monotonic() > end:
            break
    return seconds


def record(run: Run, timing: Timing, on: Rig, step: Callable[[], object], requests: int) -> None:
    """The target is judged on the medians. The floor is so many `requests` to a bare route."""
    ours, theirs = timing.ours, timing.theirs
    ratio = median(ours) / median(theirs)
    cells = {
        "Work": timing.work,
        "nextlabel": duration(median(ours)),
        "Against": f"{timing.against}: {duration(median(theirs))}",
        "Ratio": figure(ratio),
        "Steps": str(len(ours)),
        "Mean": duration(mean(ours)),
        "Ratio of means": figure(mean(ours) / mean(theirs)),
        "p99, slowest": f"{duration(np.percentile(ours, 99))}, {duration(max(ours))}",
    }
    run.record(
        cells,
        f"{timing.bar:g}",
        is_met=ratio <= timing.bar,
        floors=median(ours) / (requests * run.request_floor),
        profile=profiles.of(on, step),
    )
