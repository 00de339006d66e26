"""ASReview's default model, screening a pile. It runs in an environment of its own.

Standard input is JSON: `texts`, `relevant` (0 or 1 for each), `batch`, and `starts`, the first
positions of each run. Standard output is each run's order of reading.
"""

import json
import sys

import numpy as np
import pandas as pd
from asreview import ActiveLearningCycle
from asreview.models.models import get_ai_config


def main() -> None:
    task = json.load(sys.stdin)
    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    features = cycle.transform(pd.DataFrame({"title": "", "abstract": task["texts"]}))
    relevant = np.array(task["relevant"])
    orders = []
    for seen in task["starts"]:
        while relevant[seen].sum() < relevant.sum():
            rest = np.setdiff1d(np.arange(len(relevant)), seen)
            ranking = cycle.fit(features[seen], relevant[seen]).rank(features[rest])
            seen += rest[ranking[: task["batch"]]].tolist()
        orders.append(seen)
    json.dump(orders, sys.stdout)


if __name__ == "__main__":
    main()
