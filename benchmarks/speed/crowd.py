"""Twenty annotators, each posting one label and leasing one more document, again and again."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import accumulate

import numpy as np

from benchmarks.speed.rig import FIRST, Connection, Rig, rig, timed

ANNOTATORS, SECONDS = 20, 45


def measure(rows: list[dict], pause: float) -> dict[str, str]:
    """Each annotator takes `pause` seconds over a text, on average."""
    with rig(log_level="debug") as on:
        on.load("default", rows)
        on.label(rows[:FIRST])
        for _ in range(10):  # so that both workers have the index
            Connection(on.serving.url)("GET", "/select")
        return _crowd(on, {row["id"]: row["label"] for row in rows}, pause)


def _crowd(on: Rig, answers: dict[str, str], pause: float) -> dict[str, str]:
    waits: dict[str, list[float]] = {"A label": [], "The next document": [], "`/readyz`": []}
    errors = []
    end = time.monotonic() + SECONDS
    logged = len(on.serving.log.read_text())

    def ask(call: Connection, kind: str, *request: object) -> dict:
        reply = {}
        try:
            waits[kind].append(timed(lambda: reply.update(call(*request))))
        except (RuntimeError, OSError) as error:
            errors.append(error)
        return reply

    def annotate(who: int) -> None:
        call = Connection(on.serving.url)
        rng = random.Random(who)
        lease = f"/select?n=1&annotator={who}"
        time.sleep(rng.uniform(0, pause))
        while time.monotonic() < end:
            for item in ask(call, "The next document", "POST", lease).get("items", []):
                time.sleep(rng.uniform(0, 2 * pause))
                label = {"id": item["id"], "label": answers[item["id"]], "annotator": who}
                ask(call, "A label", "POST", "/corpora/c/labels", {"labels": [label]})

    with ThreadPoolExecutor(ANNOTATORS) as pool:
        team = pool.map(annotate, range(ANNOTATORS))
        while time.monotonic() < end:
            ask(Connection(on.serving.url), "`/readyz`", "GET", "/readyz")
            time.sleep(0.1)
        list(team)
    fits = _fits(on.serving.log.read_text()[logged:])
    changes = sorted([(start, 1) for start, _ in fits] + [(stop, -1) for _, stop in fits])
    return {
        "Labels": f"{len(waits['A label']):,}",
        "Errors": str(len(errors)),
        "Fits, and the most at once": f"{len(fits)}, {max(accumulate(by for _, by in changes))}",
        **{
            f"{kind}: p50, p99": "{:,.0f} ms, {:,.0f} ms".format(
                *1000 * np.percentile(each, [50, 99])
            )
            for kind, each in waits.items()
        },
    }


def _fits(log: str) -> list[tuple[float, float]]:
    """When each began and ended."""
    entries = [json.loads(line) for line in log.splitlines() if "Fitted a model" in line]
    ends = [datetime.fromisoformat(entry["time"]).timestamp() for entry in entries]
    return [(end - e["milliseconds"] / 1000, end) for e, end in zip(entries, ends, strict=True)]
