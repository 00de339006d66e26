"""Each target: what is timed, beside what, and how to do the same again for a profile."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed import bare, peers, profiles
from benchmarks.speed.rig import (
    ROUNDS,
    Connection,
    Rig,
    Timing,
    as_file,
    in_turns,
    paired,
    rig,
    timed,
    tweets,
)

STRATEGIES = {"paper": "bng", "default": "auto"}
ROUND_BARS = {("paper", 2): 0.25, ("paper", 20): 0.5, ("default", 2): 1, ("default", 20): 1}
UPLOAD_BARS = {"paper": 1, "default": 3}


@dataclass
class Run:
    data: Path
    peers: Executor
    timings: list[Timing] = field(default_factory=list)
    profiles: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, dict[str, str]] = field(default_factory=dict)

    def peer(self, function: Callable[..., float], *arguments: object) -> float:
        return self.peers.submit(function, self.data, *arguments).result()

    def record(self, timing: Timing, on: Rig, again: Callable[[], object]) -> None:
        print(timing.work, timing.against, timing.ratios.round(3), flush=True)
        self.timings.append(timing)
        if not timing.is_met and timing.work not in self.profiles:
            self.profiles[timing.work] = profiles.of(on, again)

    def weigh(self, name: str, on: Rig, n_documents: int) -> None:
        self.sizes[name] = {
            "Peak of an API worker": f"{on.api_peak_mb():,.0f} MB",
            "Peak of the job worker": f"{on.job_peak_mb:,.0f} MB",
            "Bytes a document: the main Redis": f"{on.redis_bytes('truth') / n_documents:,.0f}",
            "Bytes a document: the cache": f"{on.redis_bytes('cache') / n_documents:,.0f}",
        }


def on_tweets(run: Run, preset: str, floor: float) -> None:
    rows = tweets(run.data, 2)
    strategy = STRATEGIES[preset]
    with rig() as on:
        for n_classes in 20, 2:
            _round(run, on, preset, n_classes, floor)
        run.weigh(f"100,000 tweets, `{preset}`", on, len(rows))
        _quick_answers(run, on, preset, rows[0]["text"])

        def upload() -> float:
            on.create(preset)
            return timed(lambda: (on.upload(file), on.await_build()))

        file = as_file(rows)
        peer = partial(run.peer, peers.tf_idf)
        times = in_turns(3, upload, peer)
        work = f"Upload to ready, `{preset}`"
        run.record(Timing(work, "scikit-learn's TF-IDF", *times, UPLOAD_BARS[preset]), on, upload)
        _addition(run, on, preset, rows)

        on.load(preset, rows := tweets(run.data, 20))
        few = on.rounds(rows, strategy, 1750)
        few_seconds = median(few() for _ in range(3))
        many = on.rounds(rows, strategy, 49_500)
        work = f"Round, `{preset}`, 50,000 labels"
        seconds = [many() for _ in range(3)]
        run.record(Timing(work, "2,000 labels", seconds, [few_seconds], 25), on, many)


def _round(run: Run, on: Rig, preset: str, n_classes: int, floor: float) -> None:
    on.load(preset, rows := tweets(run.data, n_classes))
    ours = on.rounds(rows, STRATEGIES[preset])
    small_text = partial(run.peer, peers.small_text, n_classes, preset)
    small_text()
    mine, theirs = in_turns(ROUNDS, ours, small_text)
    work = f"Round, `{preset}`, `{STRATEGIES[preset]}`, {n_classes} classes"
    run.record(
        Timing(work, "small-text", mine, theirs, ROUND_BARS[preset, n_classes], floor), on, ours
    )
    if preset == "default":
        badge = [run.peer(peers.badge, n_classes)]
        run.record(Timing(work, "BADGE", mine, badge, 0.05, floor), on, ours)


def _quick_answers(run: Run, on: Rig, preset: str, text: str) -> None:
    requests = {
        "`/predict`, one text": partial(on.call, "POST", "/predict?corpus=c", {"text": text}),
        "`/select` repeated": partial(on.call, "GET", "/select?corpus=c"),
    }

    def typical(request: Callable[[], object]) -> Callable[[], float]:
        return lambda: median(timed(request) for _ in range(200))

    with bare.serving(on.redis("truth").url) as url:
        read = partial(Connection(url), "GET", "/")
        for name, request in requests.items():
            times = in_turns(ROUNDS, typical(request), typical(read))
            run.record(Timing(f"{name}, `{preset}`", "a bare route", *times, 3), on, request)


def _addition(run: Run, on: Rig, preset: str, rows: list[dict]) -> None:
    """Each side ends with a selection, so that no work is put off until after the clock stops."""

    def files() -> Iterator[bytes]:
        for start in range(0, len(rows), 1000):
            yield as_file([r | {"id": f"{r['id']}+"} for r in rows[start : start + 1000]])

    def until_offered(change: Callable[[], object]) -> float:
        select = partial(on.call, "GET", "/select?strategy=random")
        return timed(lambda: (change(), on.await_build(), select()))

    def add() -> float:
        return until_offered(partial(on.upload, next(more)))

    def build() -> float:
        return until_offered(partial(on.call, "POST", "/corpora/c/build"))

    more = files()
    until_offered(list)
    work = f"Adding 1,000 documents, `{preset}`"
    run.record(Timing(work, "a full build", *in_turns(3, add, build), 0.1), on, add)


def at_a_million(run: Run) -> None:
    """Both services stay up, so that their rounds can take turns."""
    with rig(workers=1) as small, rig(workers=1) as large:
        builds = []
        rounds = []
        uploads = []
        sends = []
        for on, times in (large, 10), (small, 1):
            rows = paired(tweets(run.data, 2), times)
            on.create("default")
            sends.append(partial(on.upload, as_file(rows)))
            uploads.append([timed(sends[-1])])
            builds.append([timed(on.await_build)])
            rounds.append(on.rounds(rows, "auto"))
        times = in_turns(ROUNDS, *rounds)
        for on, n in (small, 100_000), (large, 1_000_000):
            run.weigh(f"{n:,} pairs, `default`", on, n)

        def rebuild() -> None:
            large.call("POST", "/corpora/c/build")
            large.await_build()

        run.record(Timing("Round, a million documents", "100,000", *times, 12), large, rounds[0])
        run.record(Timing("Build, a million documents", "100,000", *builds, 12), large, rebuild)
        large.create("default")
        run.record(Timing("Upload, a million documents", "100,000", *uploads, 12), large, sends[0])
