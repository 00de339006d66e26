"""Accuracy when each label is followed by a lease of one document, beside batches of 25."""

from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.projects import Project, in_parallel, service
from nextlabel.learning.quality.simulation import split

CORPORA = ["trec6", "mr", "agnews", "offensive", "zh_waimai", "banking77"]
BATCH = 25
LOOKS = 100, 500  # labels


def accuracies(data: Path, name: str, seed: int, batch: int) -> list[float]:
    """In percent, at each of `LOOKS`, on a fifth of the corpus that is never uploaded."""
    rows = common.read(data, name)
    test, pool = ([rows[at] for at in part] for part in split(len(rows), seed))
    found = []
    with service() as api:
        # Each corpus draws an audit of its own, which would only add noise to the pairs.
        project = Project(api, pool, seed, settings={"audit_share": 0})
        for labels in range(batch, max(LOOKS) + 1, batch):
            project.label_batch(batch)
            if labels in LOOKS:
                found.append(100 * project.accuracy(test))
    return found


def row(title: str, runs: np.ndarray) -> list[str]:
    """`runs` is (seeds, one at a time or in batches, looks)."""
    cells = [title]
    for singly, in_batches in runs.transpose(2, 1, 0):
        gain = common.interval(singly - in_batches, digits=1)
        cells += [f"{in_batches.mean():.1f}", f"{singly.mean():.1f}", gain]
    return cells


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    seeds = range(arguments.seeds)
    jobs = [(name, seed, batch) for name in CORPORA for seed in seeds for batch in (1, BATCH)]
    results = in_parallel(accuracies, arguments.data, jobs)
    runs = np.reshape(results, (len(CORPORA), len(seeds), 2, len(LOOKS)))

    header = ["Corpus"]
    for labels in LOOKS:
        header += [f"{labels} labels: batches of {BATCH}", "One at a time", "Difference"]
    rows = [row(f"`{name}`", each) for name, each in zip(CORPORA, runs, strict=True)]
    rows.append(row("**All**", np.concatenate(runs)))
    note = f"Each corpus has {len(seeds)} seeds."
    common.publish("one-at-a-time", f"{common.table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
