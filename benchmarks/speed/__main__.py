from concurrent.futures import ProcessPoolExecutor
from statistics import median

from benchmarks import common, speed
from benchmarks.speed import crowd, peers, targets
from benchmarks.speed.rig import Timing, tweets


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def row(timing: Timing) -> list[str]:
    ours = median(timing.ours)
    ratios = timing.ratios
    spread = f" ({min(ratios):.2g} to {max(ratios):.2g})" if len(ratios) > 1 else ""
    return [
        timing.work,
        duration(ours),
        f"{timing.against}: {duration(median(timing.theirs))}",
        f"{median(ratios):.3g}{spread}",
        f"{timing.bar:g}" if timing.is_met else f"{timing.bar:g}, **missed**",
        f"{ours / timing.floor:,.0f}" if timing.floor else "",
    ]


def main() -> None:
    data = common.arguments(speed.__doc__).parse_args().data
    with ProcessPoolExecutor(1) as pool:
        run = targets.Run(data, pool)
        floor = run.peer(peers.graph_pass)
        for preset in targets.STRATEGIES:
            targets.on_tweets(run, preset, floor)
    targets.at_a_million(run)
    teams = {
        "5 seconds a text": crowd.measure(tweets(data, 2), pause=5),
        "No pause": crowd.measure(tweets(data, 2), pause=0),
    }
    header = "Work", "nextlabel", "Against", "Ratio: median (range)", "Target", "Floors"
    note = f"The floor is {duration(floor)}. Measured on {common.machine()}."
    common.publish("speed", f"{common.table(header, map(row, run.timings))}\n\n{note}")
    common.publish(
        "profiles", common.table(["Missed", "Where the time goes"], run.profiles.items())
    )
    common.publish("sizes", common.columns(run.sizes))
    common.publish("crowd", common.columns(teams))


if __name__ == "__main__":
    main()
