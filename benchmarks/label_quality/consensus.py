"""The consensus, beside a majority vote."""

from itertools import product
from pathlib import Path
from statistics import mode

import numpy as np

from benchmarks import common
from benchmarks.label_quality.noise import sample, with_slips
from benchmarks.projects import service

TEAM = 0.95, 0.9, 0.8, 0.65, 0.55  # how often each annotator is right


def decisions(data: Path, name: str, votes: int, seed: int) -> tuple[float, float]:
    """The share of 400 shared documents that the consensus gets right, and that a majority does."""
    rng = np.random.default_rng(seed)
    texts, truth = (each[:400] for each in sample(data, name, 2000, rng))
    said = [with_slips(truth, skill, rng).tolist() for skill in TEAM]
    cast = [
        {who: said[who][at] for who in rng.permutation(5)[:votes].tolist()} for at in range(400)
    ]
    labels = [
        {"id": at, "annotator": who, "label": label}
        for at, each in enumerate(cast)
        for who, label in each.items()
    ]
    with service() as api:
        api.register([{"id": at, "text": text} for at, text in enumerate(texts)])
        api.post("/corpora/c/labels", {"labels": labels})
        ours = [int(document["label"]) for document in api.every("/corpora/c/documents")]
    return np.mean(truth == ours), np.mean(truth == [mode(each.values()) for each in cast])


def consensus(data: Path) -> None:
    rows = []
    for name, votes in product(["mr", "trec6", "banking77"], [2, 3, 5]):
        ours, majority = 100 * np.array([decisions(data, name, votes, s) for s in range(10)]).T
        lead = common.interval(ours - majority, 1)
        rows.append([name, votes, f"{ours.mean():.1f}", f"{majority.mean():.1f}", lead])
    header = ["Corpus", "Votes a document", "Consensus", "Majority", "Lead"]
    common.publish("consensus", common.table(header, rows))
