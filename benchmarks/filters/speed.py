"""What a filter costs on 100,000 tweets, over HTTP.

A search is set beside release 6f7c60f's, which read every text. That release is installed from git
history, and runs in turns with today's code.
"""

import json
from collections.abc import Callable
from datetime import date, timedelta
from statistics import median
from urllib.parse import urlencode

import numpy as np

from benchmarks import common
from benchmarks.speed.rig import (
    Connection,
    Rig,
    Timing,
    in_turns,
    ratio_table,
    released_rig,
    rig,
    timed,
    tweets,
)

TURNS = 15
RARE_WORD = "xylophone"
BROAD = ["channel!=phone", "date>=2026-01-15", "stars>=1"]
NARROW = ["channel=chat", "date=2026-11", "stars>=4"]


def with_meta(rows: list[dict]) -> list[dict]:
    """Three made-up fields, as text, which is how a spreadsheet would bring them."""
    rng = np.random.default_rng(0)
    described = []
    for row in rows:
        day = date(2026, 1, 1) + timedelta(int(rng.integers(365)))
        meta = {
            "channel": rng.choice(["chat", "email", "web", "phone"], p=[0.4, 0.3, 0.25, 0.05]),
            "date": f"{day}T{rng.integers(24):02}:{rng.integers(60):02}",
            "stars": str(rng.integers(1, 6)),
        }
        described.append({"id": row["id"], "text": row["text"], "meta": meta})
    return described


def lease(ours: Rig, answers: dict, n: int, *, labels: bool, **query: object) -> Callable:
    """Times a lease. The one before has been labelled or, without `labels`, released."""
    path = "/select?" + urlencode({"annotator": "a", "n": n, **query}, doseq=True)

    def once() -> float:
        items = []
        seconds = timed(lambda: items.extend(ours.call("POST", path)["items"]))
        assert len(items) == n
        if labels:
            ours.label([answers[item["id"]] for item in items])
        else:
            ours.call("POST", "/corpora/c/leases/delete", {"annotator": "a"})
        return seconds

    return once


def listing(call: Connection, **query: object) -> Callable[[], float]:
    path = "/corpora/c/documents?" + urlencode(query, doseq=True)
    return lambda: timed(lambda: call("GET", path))


def lease_timings(ours: Rig, rows: list[dict]) -> list[Timing]:
    answers = {row["id"]: row for row in rows}
    ours.label(rows[:1000])
    filters = {"three broad conditions": {"where": BROAD}, "three narrow ones": {"where": NARROW}}
    filters["`q=love`"] = {"q": "love"}
    timings = []
    for labels, when in (False, "with no new label"), (True, "after new labels"):
        sides = [lease(ours, answers, 10, labels=labels, **q) for q in [{}, *filters.values()]]
        in_turns(1, *sides)
        plain, *filtered = in_turns(TURNS, *sides)
        for name, seconds in zip(filters, filtered, strict=True):
            timings.append(Timing(f"A lease {when}: {name}", "No filter", seconds, plain, 1.2))
    return timings


def listing_timings(ours: Connection, released: Connection) -> tuple[list[Timing], str]:
    """Also a sentence on the first use of each, which reads the documents."""
    queries = {
        "A search for a rare word": {"q": RARE_WORD},
        "A search for a common word": {"q": "love"},
        "A page with three narrow conditions": {"where": NARROW},
        "A page with a condition that nothing meets": {"where": "stars>5"},
    }
    scan = listing(released, q=RARE_WORD)
    first_search = listing(ours, q=RARE_WORD)()
    first_filter = listing(ours, where=[*NARROW, "stars>5"])()
    scans, *seconds = in_turns(TURNS, scan, *(listing(ours, **q) for q in queries.values()))
    timings = [
        Timing(name, "The scan", each, scans, 0.2)
        for name, each in zip(queries, seconds, strict=True)
    ]
    first = (
        f"The very first search took {first_search / median(scans):.1f} times the scan, and the "
        f"first use of all three fields {first_filter / median(scans):.1f} times."
    )
    return timings, first


def main() -> None:
    rows = tweets(common.arguments(__doc__).parse_args().data, 20)
    file = "\n".join(map(json.dumps, with_meta(rows))).encode()
    with rig() as ours:
        with released_rig(workers=1) as release:
            for each in release, ours:
                each.create("default")
                each.upload(file)
                each.await_build()
            listings, first = listing_timings(ours.call, release.call)
        timings = lease_timings(ours, rows) + listings
    text = f"{ratio_table(timings)}\n\n{first} Measured on {common.machine()}."
    common.publish("filter-speed", text)


if __name__ == "__main__":
    main()
