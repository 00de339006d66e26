"""A million documents beside 100,000. Both services stay up, so that they can take turns."""

from functools import partial

from benchmarks import common
from benchmarks.speed import memory, profiles, series
from benchmarks.speed.groups import steps
from benchmarks.speed.rig import ROUNDS, Rig, Timing, as_file, in_turns, paired, rig, timed
from benchmarks.speed.run import Run, figure

MOST_MB = 2000


def measure(run: Run) -> list[str]:
    tweets = run.tweets.rows(2)
    with rig(workers=1) as large, rig(workers=1) as small:
        corpora = {large: paired(tweets, 10), small: paired(tweets, 1)}
        files = {on: as_file(rows) for on, rows in corpora.items()}
        uploads, builds = [], []
        for on, file in files.items():
            on.create("default")
            uploads.append([timed(partial(on.upload, file))])
            builds.append([timed(on.await_build)])

        step, small_step = (on.steps(rows) for on, rows in corpora.items())
        seconds = series.in_turns(series.many(step), series.many(small_step))
        series.record(run, Timing("A step", "100,000", *seconds, 2), large, step, requests=2)

        rounds = [on.rounds(rows, "auto") for on, rows in corpora.items()]
        timing = Timing("A round", "100,000", *in_turns(ROUNDS, *rounds), 12)
        sizes = {
            "100,000 pairs": memory.sizes(small, len(corpora[small])),
            "1,000,000 pairs": memory.sizes(large, len(corpora[large])),
        }
        run.record_timing(timing, profiles.of(large, rounds[0]))
        _record_memory(run, large)

        def upload_again() -> None:
            large.create("default")
            large.upload(files[large])

        def profile_a_build() -> str:
            upload_again()
            return profiles.of(large, large.await_build, seconds=0)()

        run.record_timing(Timing("A build", "100,000", *builds, 12), profile_a_build)
        timing = Timing("An upload", "100,000", *uploads, 12)
        run.record_timing(timing, profiles.of(large, upload_again))
    return [
        common.columns(sizes),
        f"{steps.floor_note(run)} The floor of memory is the index and the model, as the cache "
        "holds them.",
    ]


def _record_memory(run: Run, on: Rig) -> None:
    peaks = memory.peaks_mb(on)
    highest = max(peaks.values())
    cells = {
        "Work": "Peak memory of any process",
        "nextlabel": f"{highest:,.0f} MB",
        "Against": f"{MOST_MB:,} MB",
        "Ratio": figure(highest / MOST_MB),
    }
    too_large = " and ".join(process for process, peak in peaks.items() if peak > MOST_MB)
    run.record(
        cells,
        "1",
        is_met=highest <= MOST_MB,
        floors=highest / (on.redis_bytes("cache") / 1e6),
        profile=lambda: f"The peak of {too_large}",
    )
