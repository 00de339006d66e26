"""ppi-python's intervals for the shares of classes. It runs in an environment of its own.

Each argument is a NumPy archive: `truth` and `predicted`, both texts × classes, and `n`, the number
of labels. Standard output has, for each, how often an interval held the truth and their mean width.
"""

import json
import sys

import numpy as np
from ppi_py import ppi_mean_ci

SAMPLES = 400


def measure(truth: np.ndarray, predicted: np.ndarray, n: int) -> tuple[float, float]:
    rng = np.random.default_rng(0)
    held, widths = [], []
    for column in np.arange(SAMPLES) % truth.shape[1]:
        labelled, others = np.split(rng.permutation(len(truth)), [n])
        sample = 1.0 * truth[labelled, column], predicted[labelled, column]
        (low,), (high,) = ppi_mean_ci(*sample, predicted[others, column], alpha=0.1)
        held.append(low <= truth[:, column].mean() <= high)
        widths.append(high - low)
    return np.mean(held), np.mean(widths)


if __name__ == "__main__":
    json.dump([measure(**np.load(path)) for path in sys.argv[1:]], sys.stdout)
