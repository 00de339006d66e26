"""The quickest requests, uploads and additions, under each preset."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks import common
from benchmarks.speed import bare, memory, peers, profiles
from benchmarks.speed.groups.rounds import STRATEGIES
from benchmarks.speed.rig import (
    ROUNDS,
    Connection,
    Rig,
    Timing,
    as_file,
    in_turns,
    rig,
    timed,
    typical,
)
from benchmarks.speed.run import Run

UPLOAD_BARS = {"default": 3, "paper": 1}


def measure(run: Run) -> list[str]:
    rows = run.tweets.rows(2)
    sizes = {}
    for preset, strategy in STRATEGIES.items():
        with rig() as on:
            _upload(run, on, preset, rows)
            on.rounds(rows, strategy, 1750)()
            sizes[f"100,000 tweets, `{preset}`"] = memory.sizes(on, len(rows))
            _quick_answers(run, on, preset, rows[0]["text"])
            _addition(run, on, preset, rows)
    return [common.columns(sizes)]


def _upload(run: Run, on: Rig, preset: str, rows: list[dict]) -> None:
    def upload() -> float:
        on.create(preset)
        return timed(lambda: (on.upload(file), on.await_build()))

    file = as_file(rows)
    seconds = in_turns(3, upload, partial(run.peer, peers.tf_idf))
    timing = Timing(f"Upload to ready, `{preset}`", "TF-IDF", *seconds, UPLOAD_BARS[preset])
    run.record_timing(timing, profiles.of(on, upload))


def _quick_answers(run: Run, on: Rig, preset: str, text: str) -> None:
    requests = {
        "`/predict`, one text": partial(on.call, "POST", "/predict?corpus=c", {"text": text}),
        "`/select` repeated": partial(on.call, "GET", "/select?corpus=c"),
    }
    with bare.serving(on.redis("truth").url) as url:
        read = partial(Connection(url), "GET", "/")
        for name, request in requests.items():
            seconds = in_turns(ROUNDS, partial(typical, request), partial(typical, read))
            timing = Timing(f"{name}, `{preset}`", "a bare route", *seconds, 3)
            run.record_timing(timing, profiles.of(on, request))


def _addition(run: Run, on: Rig, preset: str, rows: list[dict]) -> None:
    """Each side ends with a selection, so that no work is put off until after the clock stops."""

    def files() -> Iterator[bytes]:
        size = run.tweets.scaled(1000)
        for start in range(0, len(rows), size):
            yield as_file(row | {"id": f"{row['id']}+"} for row in rows[start : start + size])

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
    timing = Timing(work, "a full build", *in_turns(3, add, build), 0.1)
    run.record_timing(timing, profiles.of(on, add))
