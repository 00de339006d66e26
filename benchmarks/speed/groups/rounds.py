"""250 labels and the next 250 documents: beside small-text and BADGE, and with many labels."""

from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.speed import peers, profiles
from benchmarks.speed.rig import BATCH, ROUNDS, Rig, Timing, in_turns, rig
from benchmarks.speed.run import Run, duration

STRATEGIES = {"default": "auto", "paper": "bng"}
BARS = {"default": 0.35, "paper": 0.15}


def measure(run: Run) -> list[str]:
    floor = run.peer(peers.graph_pass)
    with rig(workers=1) as on:
        for preset, strategy in STRATEGIES.items():
            _beside_peers(run, on, preset, 2, floor)
            usual = _beside_peers(run, on, preset, 20, floor)

            on.load(preset, rows := run.tweets.rows(20))
            one_round = on.rounds(rows, strategy, run.tweets.scaled(49_500))
            seconds = [one_round() for _ in range(3)]
            work = f"`{preset}`, `{strategy}`, 20 classes, 50,000 labels"
            timing = Timing(work, "2,000 labels", seconds, [usual], 25)
            run.record_timing(timing, profiles.of(on, one_round), floor)
    return [f"The floor is one product of the corpus's graph and a vector: {duration(floor)}."]


def _beside_peers(run: Run, on: Rig, preset: str, n_classes: int, floor: float) -> float:
    """The seconds of our median round."""

    def afresh() -> Callable[[], float]:
        on.load(preset, rows := run.tweets.rows(n_classes))
        return on.rounds(rows, STRATEGIES[preset])

    def profile() -> str:
        """Of the same rounds again, since later ones would have more labels to fit."""
        again = afresh()
        return profiles.of(on, lambda: in_turns(ROUNDS, again), seconds=0)()

    work = f"`{preset}`, `{STRATEGIES[preset]}`, {n_classes} classes"
    small_text = partial(run.peer, peers.small_text, n_classes, BATCH, work)
    small_text()
    ours, theirs = in_turns(ROUNDS, afresh(), small_text)
    run.record_timing(Timing(work, "small-text", ours, theirs, BARS[preset]), profile, floor)
    if preset == "default":
        badge = [run.peer(peers.badge, n_classes)]
        run.record_timing(Timing(work, "BADGE", ours, badge, 0.05), profile, floor)
    return median(ours)
