"""Do the intervals of `/progress` hold the truth when leases have filters?

Each corpus is two of Amazon's domains, `a` and `b`. A quarter of the labels of `b` are flipped, so
an audit that leans to either part is far off. Reviews that are never uploaded give the truth.
"""

from itertools import product
from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.projects import Project, holds, in_parallel, service, share_of

PAIRS = ("amazon_kitchen", "amazon_books"), ("amazon_electronics", "amazon_dvd")
SEEDS = range(10)
SIZES = {"a": 1000, "b": 2000}
BATCH, FLIPPED = 100, 0.25
PLANS = {  # the part that each batch is from
    "No filter": [None] * 8,
    "Only `a`": ["a"] * 8,
    "No filter, then `a`": [None] * 3 + ["a"] * 5,
    "All of `a`, then no filter": ["a"] * 10 + [None] * 3,
    "`a` and `b` in turns": ["a", "b"] * 4,
}


def split(data: Path, pair: tuple[str, str], seed: int) -> tuple[list[dict], dict[str, list[dict]]]:
    """The corpus, and for each part its test texts."""
    rng = np.random.default_rng(seed)
    corpus, tests = [], {}
    for (part, size), name in zip(SIZES.items(), pair, strict=True):
        rows = common.read(data, name)
        first, second = sorted({row["label"] for row in rows})
        rows = [rows[at] for at in rng.permutation(len(rows))[: size + 2500]]
        for row in rows:
            row |= {"id": f"{part}{row['id']}", "meta": {"part": part}}
            if part == "b" and rng.random() < FLIPPED:
                row["label"] = first if row["label"] == second else second
        corpus += rows[:size]
        tests[part] = rows[size:]
    return corpus, tests


def run(data: Path, plan: str, pair: tuple[str, str], seed: int) -> dict:
    """Each figure as reported, and its truth."""
    corpus, tests = split(data, pair, seed)
    with service() as api:
        project = Project(api, corpus, seed)
        for part in PLANS[plan]:
            project.label_batch(BATCH, where=f"part={part}" if part else "")
        whole, of_a = project.progress(), api.get("/corpora/c/progress", where="part=a")
        truths = {part: project.accuracy(rows) for part, rows in tests.items()}
    first = whole["classes"][0]
    return {
        "corpus": (
            whole["accuracy"],
            np.average(list(truths.values()), weights=list(SIZES.values())),
        ),
        "a": (of_a["accuracy"], truths["a"]),
        "share": (first["share"], np.mean([row["label"] == first["name"] for row in corpus])),
        "gap": truths["a"] - truths["b"],
    }


def cells(results: list[dict], figure: str) -> list[str]:
    given = [result[figure] for result in results if result[figure][0]]
    if len(given) < 2:
        return [f"Null in {len(results) - len(given)} of {len(results)}", "–"]
    errors = [100 * (interval["estimate"] - truth) for interval, truth in given]
    return [share_of([holds(*pair) for pair in given]), common.interval(errors, 1)]


def main() -> None:
    data = common.arguments(__doc__).parse_args().data
    jobs = list(product(PLANS, PAIRS, SEEDS))
    results = in_parallel(run, data, jobs)
    rows = []
    for plan in PLANS:
        own = [result for job, result in zip(jobs, results, strict=True) if job[0] == plan]
        rows.append([plan, *cells(own, "corpus"), *cells(own, "a"), *cells(own, "share")])
    header = ["Leases", "The corpus's accuracy held", "Its error", "That of `a` held", "Its error"]
    header += ["A class's share held", "Its error"]
    gap = 100 * np.mean([result["gap"] for result in results])
    note = f"The model was on average {gap:.0f} points more accurate on `a` than on `b`."
    common.publish("filter-audit", f"{common.table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
