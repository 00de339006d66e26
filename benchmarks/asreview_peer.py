"""ASReview's default model, screening a pile. It runs in an environment of its own.

Standard input is a JSON list of tasks. Each has `texts`, `relevant` (0 or 1 for each), `batch`,
`starts`, the first positions of each run, and a `recall` or null. Standard output has the runs of
each task: the `order` of reading, up to the last find, and the `stop`, which is how many were read
when buscarpy's test supported that recall.
"""

import json
import sys

import numpy as np
import pandas as pd
from asreview import ActiveLearningCycle
from asreview.models.models import get_ai_config
from buscarpy import calculate_h0


def stop(task: dict, start: list[int], order: list[int]) -> int:
    """The test is made after each batch, at 90% confidence."""
    n = len(task["texts"])
    labels = np.zeros(n, int)
    labels[: len(order)] = np.array(task["relevant"])[order]
    sizes = range(len(start), n, task["batch"])
    return next((at for at in sizes if calculate_h0(labels[:at], n, task["recall"]) < 0.1), n)


def screen(task: dict) -> list[dict]:
    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    features = cycle.transform(pd.DataFrame({"title": "", "abstract": task["texts"]}))
    relevant = np.array(task["relevant"])
    runs = []
    for start in task["starts"]:
        seen = list(start)
        while relevant[seen].sum() < relevant.sum():
            rest = np.setdiff1d(np.arange(len(relevant)), seen)
            ranking = cycle.fit(features[seen], relevant[seen]).rank(features[rest])
            seen += rest[ranking[: task["batch"]]].tolist()
        runs.append({"order": seen, "stop": task["recall"] and stop(task, start, seen)})
    return runs


if __name__ == "__main__":
    json.dump([screen(task) for task in json.load(sys.stdin)], sys.stdout)
