"""One label and one lease: beside small-text, and with twenty times the labels."""

from functools import partial

from benchmarks.speed import peers, series
from benchmarks.speed.rig import Rig, Timing, rig
from benchmarks.speed.run import Run, duration


def beside_small_text(run: Run, on: Rig, n_classes: int, work: str, bar: float) -> None:
    step = on.steps(run.tweets.rows(n_classes))
    small_text = partial(run.peer, peers.small_text, n_classes, 1, work)
    small_text()
    seconds = series.in_turns(series.many(step), series.once(small_text))
    series.record(run, Timing(work, "small-text", *seconds, bar), on, step, requests=2)


def floor_note(run: Run) -> str:
    return f"A step's floor is two requests to a bare route: {duration(2 * run.request_floor)}."


def measure(run: Run) -> list[str]:
    with rig(workers=1) as few, rig(workers=1) as many:
        for n_classes in 2, 20:
            rows = run.tweets.rows(n_classes)
            for on in few, many:
                on.load("default", rows)
            beside_small_text(run, many, n_classes, f"{n_classes} classes", 0.1)

            step = many.steps(rows, run.tweets.scaled(20_000))
            seconds = series.in_turns(series.many(step), series.many(few.steps(rows)))
            timing = Timing(f"{n_classes} classes, 20,000 labels", "1,000 labels", *seconds, 2)
            series.record(run, timing, many, step, requests=2)
    return [floor_note(run)]
